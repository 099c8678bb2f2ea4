use std::{fmt, path::Path};

use serde_json::{Map, Value};
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

use super::DecodeError;
use crate::{Action, Definition, Kind, Problem, Step, did_you_mean, steps::SqlStep};

/// The largest whole number that the window's JavaScript holds exactly.
const LARGEST_EXACT: u64 = 1 << 53;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileProblem {
    pub file: String,
    pub line: usize,
    pub message: String,
}

impl fmt::Display for FileProblem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}: {}", self.file, self.line, self.message)
    }
}

#[derive(Debug, Clone)]
pub struct Entry {
    /// Where it stands in the file, such as `process.2`.
    pub path: String,
    pub definition: Definition,
}

/// A parsed file that can still say on which line any field stands.
pub struct DefinitionFile<'a> {
    name: &'a str,
    text: &'a str,
    root: Spanned<DeValue<'a>>,
    pub entries: Vec<Entry>,
}

impl<'a> DefinitionFile<'a> {
    /// `folder` is what relative paths start from.
    pub fn parse(name: &'a str, text: &'a str, folder: &Path) -> Result<Self, Vec<FileProblem>> {
        let table = DeTable::parse(text).map_err(|error| {
            // The parser's own rendering would quote the line, which may hold a password.
            let line = line_at(text, error.span().map_or(0, |span| span.start));
            vec![FileProblem { file: name.to_owned(), line, message: format!("Not valid TOML: {}", error.message()) }]
        })?;
        let root = Spanned::new(table.span(), DeValue::Table(table.into_inner()));
        let mut file = Self { name, text, root, entries: Vec::new() };
        let mut problems = Vec::new();
        for (kind, path, value) in sections(to_json(file.root.get_ref()), &mut problems) {
            match kind.decode(&value) {
                Ok(mut definition) => {
                    definition.part_mut().resolve_paths(folder);
                    file.entries.push(Entry { path, definition });
                }
                Err(error) => {
                    let problem = explain(&error, &value);
                    problems.push(Problem { path: format!("{path}.{}", problem.path), ..problem });
                }
            }
        }
        if problems.is_empty() { Ok(file) } else { Err(problems.iter().map(|problem| file.locate(problem)).collect()) }
    }

    /// Finds the line of a problem's field, or of the nearest thing around it that the file has.
    pub fn locate(&self, problem: &Problem) -> FileProblem {
        let (mut node, mut offset) = (&self.root, 0);
        for key in problem.path.split('.') {
            let child = match node.get_ref() {
                DeValue::Table(table) => table.get_key_value(key).map(|(key, value)| (key.span().start, value)),
                DeValue::Array(items) => {
                    key.parse().ok().and_then(|index: usize| items.get(index)).map(|item| (item.span().start, item))
                }
                _ => None,
            };
            let Some(child) = child else { break };
            (offset, node) = child;
        }
        FileProblem { file: self.name.to_owned(), line: line_at(self.text, offset), message: problem.message.clone() }
    }
}

fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count()
}

fn sections(root: Value, problems: &mut Vec<Problem>) -> Vec<(Kind, String, Value)> {
    let mut found = Vec::new();
    let Value::Object(root) = root else { return found };
    for (section, value) in root {
        let mut refuse = |message| problems.push(Problem { path: section.clone(), message });
        match (Kind::ALL.iter().copied().find(|kind| kind.section() == section), value) {
            (Some(Kind::Smtp), value @ Value::Object(_)) => found.push((Kind::Smtp, section, value)),
            (Some(Kind::Smtp), _) => refuse("Write this section as [smtp]".to_owned()),
            (Some(kind), Value::Array(items)) => {
                let numbered = items.into_iter().enumerate();
                found.extend(numbered.map(|(index, item)| (kind, format!("{section}.{index}"), item)));
            }
            (Some(_), _) => refuse(format!("Write this section as [[{section}]], with double brackets")),
            (None, _) => {
                let hint = did_you_mean(&section, Kind::ALL.iter().map(|kind| kind.section()));
                refuse(format!("Unknown section `{section}`{hint}"));
            }
        }
    }
    found
}

fn to_json(value: &DeValue<'_>) -> Value {
    match value {
        DeValue::String(text) => text.as_ref().into(),
        DeValue::Boolean(flag) => (*flag).into(),
        DeValue::Datetime(time) => time.to_string().into(),
        DeValue::Integer(integer) => match i64::from_str_radix(integer.as_str(), integer.radix()) {
            Ok(number) if number.unsigned_abs() <= LARGEST_EXACT => number.into(),
            _ => integer.to_string().into(),
        },
        DeValue::Float(float) => {
            let is_exact = float.as_str().trim_start_matches(['-', '0', '.']).len() <= 16;
            let number = float.as_str().parse().ok().filter(|_| is_exact).and_then(serde_json::Number::from_f64);
            number.map_or_else(|| float.as_str().into(), Value::Number)
        }
        DeValue::Array(items) => items.iter().map(|item| to_json(item.get_ref())).collect(),
        DeValue::Table(table) => Value::Object(
            table.iter().map(|(key, item)| (key.get_ref().to_string(), to_json(item.get_ref()))).collect(),
        ),
    }
}

fn dotted(error: &DecodeError) -> Vec<String> {
    error.path().iter().map(|segment| segment.to_string().trim_matches(['[', ']']).to_owned()).collect()
}

/// Turns serde's error into the user's words, at the key that caused it.
fn explain(error: &DecodeError, definition: &Value) -> Problem {
    let mut path = dotted(error);
    let mut message = error.inner().to_string();
    let mut shared_keys = Map::new();
    if matches!(path.as_slice(), [key, _] if key == "step")
        && let Some(Value::Object(step)) = definition.pointer(&format!("/{}", path.join("/")))
    {
        if let Value::Object(keys) = serde_json::json!(Step::new("", Action::Sql(SqlStep::default()))) {
            shared_keys = keys;
            shared_keys.remove("sql");
        }
        let own = step.iter().filter(|(key, _)| !shared_keys.contains_key(*key)).map(|(k, v)| (k.clone(), v.clone()));
        let kind = step.get("kind").and_then(Value::as_str).unwrap_or_default();
        match Action::diagnose(kind, &Value::Object(own.collect())) {
            Some(inner) => {
                path.extend(dotted(&inner));
                message = inner.inner().to_string();
            }
            None => path.push("kind".to_owned()),
        }
    }
    let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
    let key = path.last().map_or("", String::as_str);
    let message = match quoted.split_first() {
        Some((&"password", _)) => {
            "Passwords do not belong in definitions. Use the keychain or a DPF_PASSWORD_ variable".to_owned()
        }
        Some((wrong, known)) if message.starts_with("unknown field") => {
            let known = known.iter().copied().chain(shared_keys.keys().map(String::as_str));
            format!("Unknown key `{wrong}`{}", did_you_mean(wrong, known))
        }
        Some((wrong, known)) if message.starts_with("unknown variant") => {
            format!("`{wrong}` is not one of: {}", known.join(", "))
        }
        Some((missing, _)) if message.starts_with("missing field") => format!("`{missing}` is required"),
        _ => format!("`{key}`: {}", in_plain_words(&message)),
    };
    Problem { path: path.join("."), message }
}

fn in_plain_words(message: &str) -> String {
    let words = [
        ("expected u16", "expected a whole number from 0 to 65535"),
        ("expected u32", "expected a whole number, not negative"),
        ("expected i32", "expected a whole number"),
        ("expected a sequence", "expected a list in [brackets]"),
        ("expected a boolean", "expected true or false"),
        ("expected a string", "expected text in quotes"),
        ("invalid type: ", "found "),
        ("invalid value: ", "found "),
    ];
    words.into_iter().fold(message.to_owned(), |text, (serde, plain)| text.replace(serde, plain))
}
