//! The JSON Schema of the definition file, for editors. It comes from the types that read the file.

use schemars::{
    Schema,
    generate::SchemaSettings,
    json_schema,
    transform::{RecursiveTransform, Transform},
};
use serde_json::{Map, Value, json};

use crate::Kind;

/// In draft 7, which TOML editors read. The text ends with a line end.
pub fn json_schema() -> String {
    let mut generator = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true).into_generator();
    let mut sections = Map::new();
    for kind in Kind::ALL {
        let mut section = kind.schema(&mut generator);
        section.insert("required".to_owned(), json!(required_keys(*kind)));
        if let Some(step) = section.pointer_mut("/properties/step/items") {
            close_step_kinds(step);
        }
        let section = if *kind == Kind::Smtp { section.into() } else { json!({ "type": "array", "items": section }) };
        sections.insert(kind.section().to_owned(), section);
    }
    let mut schema = json_schema!({
        "$schema": generator.settings().meta_schema,
        "title": "DPF definition file",
        "type": "object",
        "properties": sections,
        "additionalProperties": false,
    });
    RecursiveTransform(forget_null).transform(&mut schema);
    format!("{:#}\n", schema.as_value())
}

/// Every key has a default, for forms; validation is what knows that one cannot stay empty.
fn required_keys(kind: Kind) -> Vec<String> {
    let missing = kind.blank().problems().into_iter().filter(|problem| problem.message.ends_with("is required"));
    missing.map(|problem| problem.path).collect()
}

/// A step has the shared keys and those of its `kind`, and no other. With a condition for each kind,
/// an editor names the wrong key, where with `oneOf` it could only say that no kind fits.
fn close_step_kinds(step: &mut Value) {
    let Some(Value::Array(kinds)) = step.as_object_mut().and_then(|step| step.shift_remove("oneOf")) else { return };
    let shared: Vec<String> = step["properties"].as_object().into_iter().flat_map(Map::keys).cloned().collect();
    let names: Vec<Value> = kinds.iter().map(|kind| kind["properties"]["kind"]["const"].clone()).collect();
    let conditions = kinds.into_iter().zip(&names).map(|(mut kind, name)| {
        shared.iter().for_each(|key| kind["properties"][key] = json!({}));
        kind["additionalProperties"] = json!(false);
        json!({ "if": { "properties": { "kind": { "const": name } }, "required": ["kind"] }, "then": kind })
    });
    step["allOf"] = conditions.collect();
    step["properties"]["kind"] = json!({ "type": "string", "enum": names });
    step["required"] = json!(["name", "kind"]);
}

/// TOML has no null: a key without a value is left out.
fn forget_null(schema: &mut Schema) {
    let Some(keywords) = schema.as_object_mut() else { return };
    keywords.retain(|keyword, value| keyword != "default" || !value.is_null());
    for (keyword, null) in [("type", json!("null")), ("enum", Value::Null), ("anyOf", json!({ "type": "null" }))] {
        if let Some(Value::Array(choices)) = keywords.get_mut(keyword) {
            choices.retain(|choice| *choice != null);
        }
    }
    if let Some(types) = keywords.get_mut("type")
        && let Some([only]) = types.as_array().map(Vec::as_slice)
    {
        *types = only.clone();
    }
    // Rust's own names for whole numbers, which strict validators refuse.
    keywords.shift_remove("format");
}
