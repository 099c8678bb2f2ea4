//! Reads addresses as mail programs show them. This is not RFC 5322: Outlook leaves `Last, First` unquoted.

use dpf_model::name_key;

/// A quote or bracket that does not close within this many characters is an ordinary character.
const LONGEST_ENCLOSURE: usize = 600;
/// After this many of those in one entry, the search for closing brackets stops, so that time stays linear.
const MOST_UNCLOSED: u8 = 4;
const LABELS: [&str; 10] = ["to", "cc", "bcc", "from", "an", "von", "à", "para", "required", "optional"];

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Mailbox {
    pub line: u32,
    pub text: String,
    pub name: String,
    /// As written, so perhaps malformed. Empty when there is none.
    pub address: String,
    /// Only a space parts the name from the address, as it would in a mistyped address.
    pub is_loose: bool,
}

pub(super) fn parse(text: &str) -> Vec<Mailbox> {
    let (mut found, mut open_name) = (Vec::<Mailbox>::new(), false);
    let text = text.replace("\r\n", "\n").replace(is_invisible, "");
    for (line, number) in text.split(['\n', '\r']).zip(1..) {
        let mut rest = without_bullet(without_label(line.trim()));
        let mut is_wrapped = std::mem::take(&mut open_name) && rest.starts_with('<');
        while !rest.is_empty() {
            let (piece, after) = rest.split_at(piece_end(rest));
            // A long list wraps between a name and its address.
            match found.pop_if(|_| std::mem::take(&mut is_wrapped)) {
                Some(name) => interpret(&format!("{} {piece}", name.text), name.line, &mut found),
                None => interpret(piece.trim(), number, &mut found),
            }
            open_name = after.is_empty() && found.last().is_some_and(|last| last.address.is_empty());
            rest = after.trim_start_matches(|c: char| c.is_whitespace() || ";,；".contains(c));
        }
    }
    found
}

/// Zero-width and direction marks, which come along when text is copied from a web page.
pub(super) fn is_invisible(c: char) -> bool {
    matches!(c, '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}' | '\u{feff}')
}

fn without_label(line: &str) -> &str {
    let labelled = line.split_once(':').filter(|(label, _)| LABELS.contains(&name_key(label.trim()).as_str()));
    labelled.map_or(line, |(_, rest)| rest.trim_start())
}

fn without_bullet(line: &str) -> &str {
    let is_number = |mark: &str| mark.strip_suffix(['.', ')']).is_some_and(|digits| digits.parse::<u32>().is_ok());
    let marked = line.split_once([' ', '\t']).filter(|(mark, _)| matches!(*mark, "-" | "*" | "•") || is_number(mark));
    marked.map_or(line, |(_, rest)| rest.trim_start())
}

/// The length of the quotes or brackets that `text` starts with.
fn enclosure(text: &str) -> Option<usize> {
    let mut characters = text.char_indices().take(LONGEST_ENCLOSURE);
    let open = characters.next()?.1;
    let close = [('"', '"'), ('“', '”'), ('<', '>'), ('(', ')'), ('[', ']')].into_iter().find(|pair| pair.0 == open)?.1;
    let (is_quote, mut depth) = (matches!(open, '"' | '“'), 1);
    while let Some((at, c)) = characters.next() {
        match c {
            '\\' if is_quote => _ = characters.next(),
            ';' if !is_quote => return None,
            _ if c == close && depth == 1 => return Some(at + c.len_utf8()),
            _ if c == close => depth -= 1,
            _ if c == open => depth += 1,
            _ => {}
        }
    }
    None
}

/// The length of a quoted name at the start. A stray quote must not swallow the people up to the next one.
fn quoted_name(text: &str) -> Option<usize> {
    let end = enclosure(text).filter(|_| text.starts_with(['"', '“']))?;
    let holds_people = text[..end].contains('@') && text[..end].contains(';');
    (!holds_people || text[end..].trim_start().starts_with('<')).then_some(end)
}

/// Where the first entry of a line ends. A comma ends one only after its address.
fn piece_end(text: &str) -> usize {
    let (mut at, mut unclosed) = (quoted_name(text).unwrap_or(0), 0);
    let mut has_address = at > 0 && text[..at].contains('@') && text[at..].starts_with(',');
    while let Some(c) = text[at..].chars().next() {
        let mut length = c.len_utf8();
        match c {
            ';' | '；' => return at,
            ',' | '\t' if has_address => return at,
            '@' => has_address |= !text[..at].ends_with(' '),
            '<' | '(' | '[' if unclosed < MOST_UNCLOSED => {
                length = enclosure(&text[at..]).unwrap_or(length);
                unclosed += u8::from(length == 1);
                let holds_address = text[at..at + length].contains('@');
                if c == '<' && holds_address && !text[at + length..].trim_start().starts_with('(') {
                    return at + length;
                }
                has_address |= holds_address;
            }
            _ => {}
        }
        at += length;
    }
    at
}

fn interpret(piece: &str, line: u32, found: &mut Vec<Mailbox>) {
    let mut add = |name: &str, address: &str, is_loose| {
        // Outlook shows "Name (address)", or the address itself, as a name.
        let name = name.strip_suffix(&format!("({address})")).unwrap_or(name).trim();
        let name = if name_key(name) == name_key(address) { "" } else { name };
        found.push(Mailbox {
            line,
            text: piece.to_owned(),
            name: name.to_owned(),
            address: address.to_owned(),
            is_loose,
        });
    };
    if piece.is_empty() {
        return;
    }
    let (quoted, rest) = piece.split_at(quoted_name(piece).unwrap_or(0));
    let has_quoted_name = !quoted.is_empty() && rest.contains('@');
    let (quoted, rest) = if has_quoted_name { (unquote(quoted), rest) } else { (String::new(), piece) };
    let name_with = |more: &str| match tidy(more) {
        more if more.is_empty() || quoted.is_empty() => format!("{quoted}{more}"),
        more => format!("{quoted} {more}"),
    };

    let bracket = rest.find('@').and_then(|_| rest.split_once('<')).filter(|(_, inside)| inside.contains('@'));
    if let Some((before, inside)) = bracket {
        let (address, after) = inside.split_once(['<', '>']).unwrap_or((inside, ""));
        let (address, after) = if address.contains('@') { (address, after) } else { (inside, "") };
        let name = if before.trim().is_empty() && after.trim_start().starts_with('(') { after } else { before };
        return add(&name_with(name), bare(address), false);
    }
    let is_address = |word: &&str| word.contains('@') && word.len() > 1;
    let (addresses, words): (Vec<&str>, Vec<&str>) = rest.split_whitespace().partition(is_address);
    match addresses.as_slice() {
        [] => add(&name_with(rest), "", false),
        [address] => {
            let name = words.join(" ");
            let is_marked = address.starts_with(['(', '['])
                || name.starts_with('(')
                || name.ends_with([',', ':', '-'])
                || rest.contains('\t');
            add(&name_with(&name), bare(address), !name.is_empty() && !is_marked);
        }
        _ => {
            addresses.iter().for_each(|address| interpret(address, line, found));
            let others = format!("{quoted} {}", words.join(" "));
            if !others.trim().is_empty() {
                found.push(Mailbox { line, text: others.trim().to_owned(), ..Mailbox::default() });
            }
        }
    }
}

fn bare(address: &str) -> &str {
    let address =
        address.trim_matches(|c: char| c.is_whitespace() || "\"“”‘’()[]<>,".contains(c)).trim_end_matches('.');
    let address = address.strip_prefix('\'').and_then(|inner| inner.strip_suffix('\'')).unwrap_or(address);
    match address.split_once(':') {
        Some((scheme, rest)) if matches!(name_key(scheme).as_str(), "mailto" | "smtp") => rest,
        _ => address,
    }
}

fn unquote(quoted: &str) -> String {
    let mut inner = quoted.chars();
    inner.next();
    inner.next_back();
    let mut name = String::new();
    while let Some(c) = inner.next() {
        name.extend(if c == '\\' { inner.next() } else { Some(c) });
    }
    // Outlook puts single quotes round someone from outside, and double quotes round those.
    name.strip_prefix('\'').and_then(|name| name.strip_suffix('\'')).unwrap_or(&name).trim().to_owned()
}

fn tidy(name: &str) -> String {
    let name = name.trim_matches(|c: char| c.is_whitespace() || ",:-•".contains(c));
    let unwrapped = [('\'', '\''), ('(', ')'), ('"', '"')].into_iter().find_map(|(open, close)| {
        name.strip_prefix(open)?.strip_suffix(close).filter(|inner| open != '(' || !inner.contains(')'))
    });
    unwrapped.unwrap_or(name).split_whitespace().collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

    use super::*;

    fn pairs(text: &str) -> Vec<(String, String)> {
        parse(text).into_iter().map(|mailbox| (mailbox.name, mailbox.address)).collect()
    }

    #[test]
    fn it_reads_the_forms_that_mail_programs_show() {
        let forms = [
            "Desk, Payroll <p@example.com>",
            "To: \"Desk, Payroll\" <p@example.com>,",
            "“Desk, Payroll” <p@example.com>",
            "'Desk, Payroll' <p@example.com>",
            "\"'Desk, Payroll'\" <p@example.com>",
            "Desk, Payroll [mailto:p@example.com]",
            "Desk, Payroll <p@example.com<mailto:p@example.com>>",
            "Desk, Payroll (p@example.com)",
            "Desk, Payroll (p@example.com) <p@example.com>",
            "p@example.com (Desk, Payroll)",
            "Desk,\u{a0}Payroll\r\n <p@example.com\u{200b}>",
            "Desk, Payroll\tp@example.com",
            "12. Desk, Payroll - p@example.com",
        ];
        for form in forms {
            assert_eq!(pairs(form), [("Desk, Payroll".to_owned(), "p@example.com".to_owned())], "{form}");
        }
    }

    #[test]
    fn a_stray_quote_or_bracket_hides_no_one() {
        for text in [
            "\"A <a@example.com>; \"B\" <b@example.com>",
            "A <a@example.com; B <b@example.com>",
            "a@example.com b@example.com",
        ] {
            let addresses: Vec<String> = parse(text).into_iter().map(|mailbox| mailbox.address).collect();
            assert_eq!(addresses, ["a@example.com", "b@example.com"], "{text}");
        }
    }

    fn any_person() -> impl Strategy<Value = (String, String, String)> {
        let plain = "[A-Zé][a-z']{0,4}[a-z](,? [A-Z][a-z]{1,4})?( \\(IT, EU\\))?".prop_map(|name| (name.clone(), name));
        let quoted = r#"[A-Z][a ;,<>"\\(]{0,6}[a-z]"#
            .prop_map(|name| (format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\"")), name));
        let named = (prop_oneof![plain, quoted], "[a-z][a-z'+_]{0,4}@example\\.(com|org)");
        (named, any::<bool>()).prop_map(|(((written, name), address), has_name)| match has_name {
            true => (format!("{written} <{address}>"), name, address),
            false => (address.clone(), String::new(), address),
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), ..ProptestConfig::default() })]

        #[test]
        fn a_list_reads_back_whatever_parts_it(people in vec((any_person(), select(&["; ", ";", ", ", "\n", ";\r\n"][..])), 0..6)) {
            let text: String = people.iter().map(|((written, ..), separator)| format!("{written}{separator}")).collect();
            let expected: Vec<(String, String)> = people.into_iter().map(|((_, name, address), _)| (name, address)).collect();
            prop_assert_eq!(pairs(&text), expected);
        }

        #[test]
        fn no_text_is_dropped_without_an_entry(text in r#"[xé@ ;,<>()\["“”'\\\t\n:]{0,40}"#) {
            let reported: usize = parse(&text).iter().map(|mailbox| mailbox.text.matches('x').count()).sum();
            prop_assert!(reported >= text.matches('x').count());
        }
    }
}
