//! A Windows command line as a program and its arguments.

use std::sync::LazyLock;

use regex::Regex;

use crate::text;

/// What only cmd.exe can do: its own commands, scripts that it finds a program for, variables, pipes and redirection.
static NEEDS_SHELL: LazyLock<Regex> = LazyLock::new(|| {
    let own = r"call|cd|chdir|cmd(?:\.exe)?|copy|del|dir|echo|erase|exit|for|if|md|mkdir|mklink|move|pushd|rd|rem|ren|rename|rmdir|set|start|type";
    let script = r#"(?:"[^"]*|[^\s"]*)\.(?:vbs|js|wsf|py|pl)\b"#;
    let symbol = r#"(?:"[^"]*"|[^"])*?[&|<>^]"#;
    text::pattern(&format!(r"(?i)^(?:[@(]|(?:{own})(?:[\s/]|$)|{script}|{symbol})|%\w+%"))
});
/// Windows finds a program whose path has spaces even without quotes.
static UNQUOTED_PATH: LazyLock<Regex> = LazyLock::new(|| {
    text::pattern(r#"(?i)^((?:[a-z]:|\\)\\(?:[^"/:.\\]|[^"/:\s]\\|\.\w+\\)*?[^"/:\\]*?\.(?:exe|com|bat|cmd))(?:\s|$)"#)
});

pub(super) fn program_and_arguments(line: &str) -> (String, Vec<String>) {
    let line = line.trim();
    if NEEDS_SHELL.is_match(line) {
        // With /s, cmd.exe takes off the outer quotes and reads the rest as it was written.
        return ("cmd.exe".to_owned(), ["/d", "/s", "/c", &format!("\"{line}\"")].map(str::to_owned).into());
    }
    if let Some(path) = UNQUOTED_PATH.captures(line).and_then(|found| found.get(1)) {
        return (path.as_str().to_owned(), split(&line[path.end()..]));
    }
    let mut words = split(line).into_iter();
    (words.next().unwrap_or_default(), words.collect())
}

/// As Microsoft's C runtime does: backslashes are special only before a quote.
pub(super) fn split(line: &str) -> Vec<String> {
    let (mut words, mut word, mut is_quoted) = (Vec::new(), None::<String>, false);
    let mut characters = line.chars().peekable();
    while let Some(character) = characters.next() {
        if character.is_ascii_whitespace() && !is_quoted {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match character {
            '\\' => {
                let count = 1 + std::iter::from_fn(|| characters.next_if_eq(&'\\')).count();
                let before_quote = characters.peek() == Some(&'"');
                word.push_str(&"\\".repeat(if before_quote { count / 2 } else { count }));
                word.extend(characters.next_if(|_| before_quote && count % 2 == 1));
            }
            '"' if is_quoted && characters.next_if_eq(&'"').is_some() => word.push('"'),
            '"' => is_quoted = !is_quoted,
            other => word.push(other),
        }
    }
    words.extend(word);
    words
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn the_program_is_found_and_a_shell_is_used_only_when_needed() {
        for (line, expected) in [
            (r#"sqlcmd -Q "select 'a|b' where 1 > 0" -b"#, "sqlcmd·-Q·select 'a|b' where 1 > 0·-b"),
            (r#""C:\Program Files\x.exe" D:\in\ "" a\\\"b"#, r#"C:\Program Files\x.exe·D:\in\··a\"b"#),
            (r"C:\Program Files\v1.2\load it.exe -f D:\b.bat", r"C:\Program Files\v1.2\load it.exe·-f·D:\b.bat"),
            (r"C:\tools\run D:\b.bat", r"C:\tools\run·D:\b.bat"),
            (r"copyfiles.exe a", "copyfiles.exe·a"),
            (r#"DEL "D:\old files\*.csv""#, r#"cmd.exe·/d·/s·/c·"DEL "D:\old files\*.csv"""#),
            ("load.exe > %TEMP%\\log", r#"cmd.exe·/d·/s·/c·"load.exe > %TEMP%\log""#),
        ] {
            let (program, arguments) = program_and_arguments(line);
            assert_eq!([vec![program], arguments].concat().join("·"), expected);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(11), ..ProptestConfig::default() })]

        #[test]
        fn quoted_words_come_back(words in vec(r#"[aé \\"]{0,6}"#, 0..5)) {
            let (before_quote, at_end) = (text::pattern(r#"(\\*)""#), text::pattern(r"(\\+)$"));
            let quote = |word: &String| format!("\"{}\"", at_end.replace(&before_quote.replace_all(word, r#"$1$1\""#), "$1$1"));
            prop_assert_eq!(split(&words.iter().map(quote).collect::<Vec<_>>().join(" ")), words);
        }
    }
}
