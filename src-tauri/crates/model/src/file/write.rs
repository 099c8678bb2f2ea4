use std::fmt::Write;

use serde_json::{Map, Value};

use crate::{Definition, Kind};

/// Lists that read better as sections of their own than inline.
const SECTION_LISTS: &[&str] = &["step", "email", "sheet"];
/// Keys that say what a section is, written even when they hold the default.
const ALWAYS_WRITTEN: &[&str] = &["kind", "on"];

/// Writes definitions in the order given, leaving out defaults. Reading the text gives them back.
pub fn to_toml<'a>(definitions: impl IntoIterator<Item = &'a Definition>) -> String {
    let mut text = String::new();
    for definition in definitions {
        let kind = definition.kind();
        let value = definition.to_json();
        let defaults = kind.decode(&skeleton(&value)).map_or(Value::Null, |blank| blank.to_json());
        write_section(&mut text, kind.section(), kind != Kind::Smtp, &value, &defaults);
    }
    text
}

fn fields(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

fn section_list<'a>(key: &str, value: &'a Value) -> Option<&'a Vec<Value>> {
    value.as_array().filter(|_| SECTION_LISTS.contains(&key))
}

/// The same sections with no settings in them: decoding it shows each one's defaults.
fn skeleton(value: &Value) -> Value {
    let kept = fields(value).filter_map(|(key, field)| match section_list(key, field) {
        Some(items) => Some((key.clone(), items.iter().map(skeleton).collect())),
        None => (key == "kind").then(|| (key.clone(), field.clone())),
    });
    Value::Object(kept.collect::<Map<_, _>>())
}

fn write_section(text: &mut String, header: &str, repeats: bool, value: &Value, defaults: &Value) {
    let gap = if text.is_empty() { "" } else { "\n" };
    let _ = if repeats { writeln!(text, "{gap}[[{header}]]") } else { writeln!(text, "{gap}[{header}]") };
    for (key, field) in fields(value).filter(|(key, field)| section_list(key, field).is_none()) {
        if (defaults[key] != *field || ALWAYS_WRITTEN.contains(&key.as_str()))
            && let Some(field) = to_toml_value(field)
        {
            let _ = writeln!(text, "{key} = {field}");
        }
    }
    for (key, field) in fields(value) {
        for (index, item) in section_list(key, field).into_iter().flatten().enumerate() {
            write_section(text, &format!("{header}.{key}"), true, item, &defaults[key][index]);
        }
    }
}

/// TOML has no null: a field without a value is left out.
fn to_toml_value(value: &Value) -> Option<toml::Value> {
    Some(match value {
        Value::Null => return None,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => number.as_i64().map(Into::into).or_else(|| number.as_f64().map(Into::into))?,
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => toml::Value::Array(items.iter().filter_map(to_toml_value).collect()),
        Value::Object(map) => {
            toml::Value::Table(map.iter().filter_map(|(key, item)| Some((key.clone(), to_toml_value(item)?))).collect())
        }
    })
}
