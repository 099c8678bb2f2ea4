//! Finds the passwords that people leave in job steps, by the words and switches around them.

use std::{collections::HashSet, ops::Range, sync::LazyLock};

use dpf_db::{
    Dialect,
    script::{TokenKind, tokenize},
};
use regex::Regex;

use crate::text;

const REMOVED: &str = "<password removed>";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Language {
    Sql,
    /// A command line, a script or prose.
    Command,
}

/// The end of a name whose value is secret.
const NAME: &str = "(?i:password|passwd|pwd|passphrase|secret|api_?key|accountkey|accesskey)[0-9]*";
/// A value in any kind of quotes, also inside other quotes. In each pattern, the groups are the secrets.
const QUOTED: &str = r#"(?:N?''([^']+)''|N?'((?:[^']|'')+)'|"?\\"(.+?)\\"|"([^"\r\n]+)")"#;
const BARE: &str = r#"([^\s"']+)"#;

/// In SQL's own code, where an unquoted value is a column or a variable.
static IN_CODE: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let literal = "N?'(?:[^']|'')*'";
    [
        format!(r"{NAME}\]?(?i:\s+(?:as\s+)?(?:n?(?:var)?char\s*\(\s*\w+\s*\)|sysname))?\s*=\s*(?:{QUOTED}|(0x\w+))"),
        format!(r"(?i)openrowset\s*\(\s*{literal}\s*,\s*{literal}\s*;\s*{literal}\s*;\s*{QUOTED}"),
        format!(r"(?i)sp_addlinkedsrvlogin\]?\s+(?:(?:{literal}|\w+)\s*,\s*){{4}}{QUOTED}"),
        format!(r"(?i)sp_addlogin\]?\s+{literal}\s*,\s*{QUOTED}"),
        format!(r"(?i)sp_password\]?\s+(?:null|{QUOTED})\s*,\s*{QUOTED}"),
        format!(r"(?i)cryptbypassphrase\s*\(\s*{QUOTED}"),
    ]
    .iter()
    .map(|source| text::pattern(source))
    .collect()
});

/// In command lines, and in SQL's strings and comments. Each counts only where the text also matches its first part.
static IN_TEXT: LazyLock<Vec<(Regex, Regex)>> = LazyLock::new(|| {
    let tool = |names: &str| format!(r"(?i)(?:^|[^\w-])(?:{names})\b");
    let value = format!("(?:{QUOTED}|{BARE})");
    [
        (String::new(), format!(r#"(?:^|[;"'])\s*{NAME}\s*=\s*(?:\{{([^}}]+)\}}|([^;"'\\\r\n][^;"'\r\n]*);)"#)),
        (
            String::new(),
            format!(r#"(?:{NAME}|(?i:token|\bsig))\s*=\s*(?:{QUOTED}|\{{([^}}]+)\}}|([^\s;"']*[^\s;"'\\]))"#),
        ),
        (String::new(), format!(r#"(?:{NAME}|(?i:token))\\?"?\s*:\s*{value}"#)),
        (String::new(), format!(r"(?:^|\s)[-/]+(?:[\w-]*(?:{NAME}|(?i:token))|(?i:pass|pw|de|decrypt))[ \t:]+{value}")),
        // dtexec's /SET and /Par: a path, a semicolon and a value.
        (String::new(), format!(r#"(?i:/set|/par\w*)\s+(?:"(?:\\"|[^"])*?|[^\s";]*){NAME}(?:\\"|[^\s;=])*;{value}"#)),
        (String::new(), r"://[^\s/:@]+:([^\s/]+)@".to_owned()),
        (
            String::new(),
            format!(r"(?i)(?:\bbearer|authorization\W+basic|convertto-securestring(?:\s+-\w+)*)\s+{value}"),
        ),
        (String::new(), format!(r"(?i)\|?{QUOTED}\s*\|\s*convertto-securestring")),
        (tool("sqlcmd|osql|isql|bcp|dtexec|dtutil"), format!(r#"(?:^|[\s'"])[-/]P[ \t]+{value}"#)),
        (tool("dtexec|psexec|sshpass"), format!(r"\s[-/]p[ \t]+{value}")),
        (
            tool("sqlcmd|osql|isql|bcp"),
            format!(r#"(?:^|[\s'"])[-/]P(?:(?i:assword|ath|assthru|roperty|attern|arent)\b|{value})"#),
        ),
        (tool("mysql|mysqldump|7z|7za|rar"), format!(r"\s-p{value}")),
        (tool("curl"), r#"\s(?:-u|--user)\s+["']?[^\s:]+:([^\s"']+)"#.to_owned()),
        (tool("sqlplus|sqlldr|expdp|impdp"), r"[\s=]\w+/([^\s@]+)@".to_owned()),
        (tool(r"net\s+use"), r#"(?i)/u(?:ser)?:\S+[ \t]+([^\s/&|'][^\s']*)"#.to_owned()),
        (tool(r"net\s+use"), r"(?i)\\\\\S+[ \t]+([^\s/]\S*)[ \t]+/u".to_owned()),
    ]
    .iter()
    .map(|(condition, source)| (text::pattern(condition), text::pattern(source)))
    .collect()
});

static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"(\$\w+)\s*="));
static WHOLE_NAME: LazyLock<Regex> = LazyLock::new(|| text::pattern(&format!("{NAME}$")));
/// A variable of the environment, or the seam between two strings, as in `'Pwd=' + @secret + ';'`.
static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| text::pattern(r"^(?:%\w+%|(?i:\$env:)\w+|\s*\+\s*[@$][^+]+(?:\+(?s:.*))?)$"));

pub(super) fn is_secret_name(name: &str) -> bool {
    WHOLE_NAME.is_match(name)
}

fn groups<'a>(pattern: &'a Regex, text: &'a str, within: Range<usize>) -> impl Iterator<Item = Range<usize>> + 'a {
    let offset = within.start;
    let found =
        pattern.captures_iter(&text[within]).flat_map(|found| found.iter().skip(1).flatten().collect::<Vec<_>>());
    found.map(move |group| offset + group.start()..offset + group.end())
}

/// SQL's strings, without their quotes, and its comments.
fn texts_in(sql: &str) -> Vec<Range<usize>> {
    let (mut found, mut end) = (Vec::new(), 0);
    for token in tokenize(sql, Dialect::Mssql) {
        found.push(end..token.start);
        end = token.end();
        if token.kind == TokenKind::Quoted {
            found.push(token.start + 1..end - usize::from(token.text[1..].ends_with(['\'', '"'])));
        }
    }
    found.push(end..sql.len());
    found.retain(|range| !sql[range.clone()].trim().is_empty());
    found
}

/// In order, and not overlapping.
fn find(text: &str, language: Language) -> Vec<Range<usize>> {
    let whole = 0..text.len();
    let places = if language == Language::Sql { texts_in(text) } else { vec![whole.clone()] };
    let mut found: Vec<_> = IN_CODE.iter().flat_map(|pattern| groups(pattern, text, whole.clone())).collect();
    for (_, pattern) in IN_TEXT.iter().filter(|(condition, _)| condition.is_match(text)) {
        found.extend(places.iter().flat_map(|place| groups(pattern, text, place.clone())));
    }
    // PowerShell's `-Password $secure` names a variable, if the script sets it.
    let variables: HashSet<&str> = groups(&ASSIGNMENT, text, whole).map(|range| &text[range]).collect();
    found.retain(|range| !REFERENCE.is_match(&text[range.clone()]) && !variables.contains(&text[range.clone()]));
    found.sort_by_key(|range| range.start);
    found.dedup_by(|later, earlier| {
        let overlaps = later.start <= earlier.end;
        earlier.end = if overlaps { earlier.end.max(later.end) } else { earlier.end };
        overlaps
    });
    found
}

/// Puts a stand-in for each password, and says how many there were.
pub(super) fn replace(text: &str, language: Language, mut stand_in: impl FnMut() -> String) -> (String, usize) {
    let (found, mut result, mut copied) = (find(text, language), String::new(), 0);
    for range in &found {
        result += &text[copied..range.start];
        result += &stand_in();
        copied = range.end;
    }
    (result + &text[copied..], found.len())
}

pub(super) fn remove(text: &str, language: Language) -> (String, usize) {
    replace(text, language, || REMOVED.to_owned())
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    /// `§` marks each password.
    const COMMANDS: &[&str] = &[
        "sqlcmd -S db -U etl -P § -Q \"select 1\"",
        "\"C:\\Tools\\SQLCMD.EXE\" -Uetl -P§ -i load.sql",
        "bcp dw.dbo.t out t.dat /U etl /P \"§\" -c",
        r#"/FILE "\"D:\load.dtsx\"" /DECRYPT § /REPORTING E"#,
        r#"dtexec /SQL load /De "§" /U etl /P § /Par "\"Region\"";EU"#,
        r#"/CONNECTION dw;"\"Data Source=db;User ID=etl;Password=§;Persist Security Info=True\"" /X86"#,
        r#"/CONNECTION dw;"\"Data Source=db;Password=§\"" /X86"#,
        r#"/Par "\"CM.ERP DB.Password\"";"\"§\"" /Par "\"Region\"";EU"#,
        r"/SET \Package.Variables[User::FtpPwd].Value;§ /X86",
        "load.exe \"Driver=x;PWD={§};\" --api-token § --db-password=§",
        "Invoke-Sqlcmd -Username etl -Password '§' -Path x",
        "$secure = ConvertTo-SecureString '§' -AsPlainText\nConnect-Thing -Password $secure",
        "$smtpPassword = \"§\"",
        "winscp.com /command \"open sftp://etl:§@files.example.com/\"",
        "curl -u etl:§ -H \"Authorization: Bearer §\" https://example.com",
        r"net use \\files\drop § /user:corp\etl",
        r"net use Z: \\files\drop /user:corp\etl § /persistent:no",
        "7z a out.7z -p§ data",
        "sqlcmd -U etl -P %SQL_PASSWORD% -Q go",
        "xcopy /P a b && mkdir -p c",
    ];
    const SCRIPTS: &[&str] = &[
        "select * from openrowset('MSOLEDBSQL', 'Server=erp;Uid=etl;Pwd=§', 'select 1')",
        "select * from openrowset('SQLOLEDB', 'erp';'etl';'§', 'select 1')",
        "exec xp_cmdshell 'bcp t out t.dat -U etl -P §'",
        "set @line = 'bcp ' + @table + ' out x -U etl -P § -c'",
        "alter login etl with password = N'§', check_policy = off",
        "exec ('open master key decryption by password = ''§''')",
        "declare @pwd varchar(20) = '§' -- old password: §",
        "exec sp_addlinkedsrvlogin 'erp', 'false', null, 'etl', '§'",
        "exec sp_addlinkedsrvlogin @rmtsrvname = 'erp', @rmtpassword = '§'",
        "update u set password=s.password, pwd = @pwd from u, s where password_state = 'old' and u.pwd = '' or x = 'y'",
        "set @text = 'Server=erp;Pwd=' + @pwd + ';'",
    ];

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(11), cases: 32, ..ProptestConfig::default() })]

        #[test]
        fn each_password_goes_and_nothing_else_does(password in "[a-zA-Z0-9$@#][a-zA-Z0-9!#$*+._é-]{7,12}") {
            for (samples, language) in [(COMMANDS, Language::Command), (SCRIPTS, Language::Sql)] {
                for sample in samples {
                    prop_assert_eq!(&replace(&sample.replace('§', &password), language, || "§".to_owned()).0, sample);
                }
            }
        }

        #[test]
        fn no_text_is_cut_inside_a_character(text in "(pwd=|-P |sqlcmd |['\"\\[é;]|/\\*|--|\n){0,12}") {
            for language in [Language::Sql, Language::Command] {
                let (result, count) = remove(&text, language);
                prop_assert_eq!(result.matches(REMOVED).count(), count);
            }
        }
    }

    #[test]
    fn a_password_may_hold_spaces_and_quotes() {
        assert_eq!(
            remove("Uid=a;Password = two words;Db=x", Language::Command).0,
            "Uid=a;Password = <password removed>;Db=x"
        );
        assert_eq!(remove("with password = 'it''s me'", Language::Sql).0, "with password = '<password removed>'");
    }
}
