use std::fmt::Write;

use super::{Mssql, introspection::DeclaredType};
use crate::{
    CallArgument, DbError, Dialect, Direction, Procedure, ProcedureCall, ProcedureParameter, RETURN_CODE_COLUMN,
    Result, Value, params,
    script::{Token, TokenKind, tokenize},
};

const PARAMETERS: &str = "
    select name, is_output, coalesce(type_name(system_type_id), type_name(user_type_id)), max_length, precision, scale
    from sys.all_parameters where object_id = ? and parameter_id > 0 order by parameter_id";

impl Mssql {
    pub(super) async fn describe_procedure(&mut self, name: &str) -> Result<Procedure> {
        let (id, name) = self.find(["P", "P"], "procedure", name).await?;
        let source: Option<String> = self.db().one("select object_definition(cast(? as int))", &params![id]).await?;
        let rows: Vec<(String, bool, DeclaredType)> = self.db().all(PARAMETERS, &params![id]).await?;
        let parameters = rows.into_iter().map(|(name, is_output, declared)| {
            let (name, default) = declaration(source.as_deref().unwrap_or_default(), &name).unwrap_or((&name, None));
            ProcedureParameter {
                name: name.trim_start_matches('@').to_owned(),
                type_name: declared.spelling(),
                direction: if is_output { Direction::InOut } else { Direction::In },
                // Without the source, an input is left out and the server says if it was needed.
                default: default.or(source.is_none().then_some("unknown")).map(str::to_owned),
                max_characters: declared.max_characters(),
            }
        });
        Ok(Procedure { name, parameters: parameters.collect(), function_result: None, source })
    }
}

/// A parameter's own spelling and its default, which SQL Server keeps nowhere but in the source.
fn declaration<'a>(source: &'a str, name: &str) -> Option<(&'a str, Option<&'a str>)> {
    let mut tokens =
        tokenize(source, Dialect::Mssql).skip_while(|token| !(token.kind == TokenKind::Variable && token.is(name)));
    let spelling = tokens.next()?.text;
    let mut depth = 0;
    // Skips the optional AS before the type, or else the type's first word.
    let own = tokens.skip(1).take_while(|token| {
        depth += i32::from(token.is("(")) - i32::from(token.is(")"));
        depth > 0 || (depth == 0 && !token.is_any(&[",", "as", "with", "for", "out", "output", "readonly"]))
    });
    let default: Vec<Token<'_>> = own.skip_while(|token| !token.is("=")).skip(1).collect();
    Some((spelling, default.first().zip(default.last()).map(|(first, last)| &source[first.start..last.end()])))
}

fn converted(text: &str, type_name: &str) -> String {
    match type_name {
        // Read directly, 2027-01-02 would be the first of February under a British login.
        "datetime" | "smalldatetime" => format!("cast({text} as datetime2)"),
        _ if type_name.contains("binary") => format!("convert({type_name}, {text}, 1)"),
        _ => text.to_owned(),
    }
}

/// Variables carry the values in and out: over RPC, tiberius would give outputs the type of the value sent.
pub(super) fn call_script(procedure: &Procedure, arguments: &[CallArgument]) -> Result<ProcedureCall> {
    let mut sql = "declare @dpf_code int;".to_owned();
    let (mut passed, mut outputs, mut values) = (Vec::new(), String::new(), Vec::new());
    for (index, (parameter, argument)) in procedure.parameters.iter().zip(arguments).enumerate() {
        let ProcedureParameter { name, type_name, .. } = parameter;
        let is_output = parameter.direction != Direction::In;
        let initial = match argument {
            CallArgument::Default if !is_output => continue,
            // An output must be passed, and NULL in place of its default could make the procedure load nothing.
            CallArgument::Default if procedure.source.is_none() => {
                let cause = format!(
                    "The default of @{name} cannot be read. Give it a value, or grant VIEW DEFINITION on the procedure"
                );
                return Err(DbError::invalid(cause));
            }
            CallArgument::Default => parameter.default.clone().unwrap_or_else(|| "null".to_owned()),
            CallArgument::Given(None) => "null".to_owned(),
            CallArgument::Given(Some(text)) => {
                if parameter.max_characters.is_some_and(|limit| text.encode_utf16().count() > limit as usize) {
                    return Err(DbError::invalid(format!("`{text}` is too long for @{name}, which is {type_name}")));
                }
                values.push((format!("dpf_text_{index}"), Value::Text(text.clone())));
                converted(&format!("@dpf_text_{index}"), type_name)
            }
        };
        let variable = format!("@dpf_value_{index}");
        let _ = write!(sql, " declare {variable} {type_name} = {initial};");
        passed.push(format!("@{name} = {variable}{}", if is_output { " output" } else { "" }));
        if is_output {
            let exact = if type_name == "money" { format!("cast({variable} as decimal(19,4))") } else { variable };
            let _ = write!(outputs, ", {exact} as {}", Dialect::Mssql.quote(name));
        }
    }
    let name = procedure.name.quoted(Dialect::Mssql);
    let _ = write!(sql, " exec @dpf_code = {name} {};", passed.join(", "));
    let _ = write!(sql, " select @dpf_code as {RETURN_CODE_COLUMN}{outputs};");
    Ok(ProcedureCall { sql, values })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn defaults_are_read_from_the_source() {
        let source = "-- @B int = 9\ncreate proc p (@A as decimal(9, 2) = -1.5 out, @B int, @C nchar(4) = N'a, b') as set @B = 1";
        assert_eq!(declaration(source, "@a"), Some(("@A", Some("-1.5"))));
        assert_eq!(declaration(source, "@b"), Some(("@B", None)));
        assert_eq!(declaration(source, "@c"), Some(("@C", Some("N'a, b'"))));
    }
}
