//! Calls a step's procedure with the arguments that the engine would give it.

use dpf_db::{Dialect, Direction, ProcedureParameter};
use dpf_model::steps::{ProcedureStep, Scope, parameter_key};

use super::{Refusal, Writer};
use crate::tsql::spelling::{quote, text};

const NEEDS_SAVED_VALUES: &str = "and only dpf saves values between runs";

impl Writer<'_> {
    pub(super) fn call(&mut self, settings: &ProcedureStep) -> Result<(), Refusal> {
        if settings.filter.is_some() {
            return Err(format!("has a filter, {NEEDS_SAVED_VALUES}"));
        }
        let survey = self.survey;
        let connection = survey.place(&self.runnable.process, self.step).map(|(key, _)| key).unwrap_or_default();
        let procedure = survey.procedures.get(&(connection, settings.procedure.clone()));
        let procedure = procedure.ok_or_else(|| format!("calls {}, which does not exist", settings.procedure))?;
        let is_known =
            |name: &str| procedure.parameters.iter().any(|own| parameter_key(&own.name) == parameter_key(name));
        if let Some(name) = settings.parameters.keys().find(|name| !is_known(name)) {
            return Err(format!("gives `{name}`, which is not a parameter of {}", procedure.name));
        }

        let (mut passed, mut afterwards) = (Vec::new(), Vec::new());
        for (index, parameter) in procedure.parameters.iter().enumerate() {
            let (name, variable) = (&parameter.name, format!("@dpf_{}_{}", self.number, index + 1));
            let is_output = parameter.direction != Direction::In;
            if is_output {
                afterwards.push(match role(name).as_str() {
                    "rowsinserted" => format!("set @dpf_inserted = {variable};"),
                    "rowsmodified" => format!("set @dpf_updated = {variable};"),
                    "rowsdeleted" => format!("set @dpf_deleted = {variable};"),
                    "returnmsg" => format!("if {variable} <> N'' print {variable};"),
                    "returncode" | "returnstatus" => {
                        format!("if @dpf_code = 0 set @dpf_code = coalesce({variable}, 0);")
                    }
                    _ => return Err(format!("gets the output `{name}`, {NEEDS_SAVED_VALUES}")),
                });
            }
            let Some(value) = self.argument(settings, parameter)? else { continue };
            self.declarations.push(format!("declare {variable} {};", parameter.type_name));
            self.say(format!("set {variable} = {value};"));
            passed.push(format!(" @{name} = {variable}{}", if is_output { " output" } else { "" }));
        }
        let place = if self.is_home { String::new() } else { format!("{}.", quote(self.database)) };
        self.say(format!("exec @dpf_code = {place}{}{};", procedure.name.quoted(Dialect::Mssql), passed.join(",")));
        afterwards.iter().for_each(|statement| self.say(statement));
        let message = text(&format!("{} returned ", procedure.name));
        self.say(format!(
            "select @dpf_raised = case when @dpf_code <> 0 then N'' end, @dpf_text = concat({message}, @dpf_code);"
        ));
        self.say("if @dpf_code <> 0 raiserror(N'%s', 16, 1, @dpf_text);");
        Ok(())
    }

    /// `None` leaves the parameter to its default.
    fn argument(&self, settings: &ProcedureStep, parameter: &ProcedureParameter) -> Result<Option<String>, Refusal> {
        let (name, key) = (&parameter.name, parameter_key(&parameter.name));
        let own = settings.settings(&key);
        if own.scope == Scope::Global && !own.overrides {
            return Err(format!("shares `{name}` with other steps, {NEEDS_SAVED_VALUES}"));
        }
        let mut of_process = self.runnable.process.parameters.iter();
        let given = own
            .value
            .as_ref()
            .or_else(|| of_process.find(|(name, _)| parameter_key(name) == key).map(|(_, value)| value));
        Ok(Some(match (role(name).as_str(), given) {
            ("processstepnum", _) => self.number.to_string(),
            ("runoutsideofprocess", _) => "'N'".to_owned(),
            ("rowsinserted" | "rowsmodified" | "rowsdeleted", _) | ("filterrunid", None) => "-1".to_owned(),
            (_, Some(value)) => converted(&value.to_string(), parameter)?,
            ("transformrunid" | "processlogid", None) => "@dpf_run".to_owned(),
            ("processid", None) => self.runnable.id.to_string(),
            ("containerid", None) => text(&self.survey.catalog_key),
            ("returnmsg" | "returncode" | "returnstatus" | "filterstarttimestamp" | "filterendtimestamp", None) => {
                "null".to_owned()
            }
            _ if parameter.default.is_some() => return Ok(None),
            ("debug", None) => "0".to_owned(),
            _ => return Err(format!("gives no value for `{name}`, which has no default")),
        }))
    }
}

/// How the engine recognises the parameters that it fills itself.
fn role(name: &str) -> String {
    parameter_key(name).replace('_', "")
}

fn converted(value: &str, parameter: &ProcedureParameter) -> Result<String, Refusal> {
    let ProcedureParameter { name, type_name, .. } = parameter;
    if parameter.max_characters.is_some_and(|limit| value.encode_utf16().count() > limit as usize) {
        return Err(format!("gives `{name}` a value that is too long for {type_name}"));
    }
    Ok(match type_name.as_str() {
        // Read directly, 2027-01-02 would be the first of February under a British login.
        "datetime" | "smalldatetime" => format!("cast({} as datetime2)", text(value)),
        _ if type_name.contains("binary") => format!("convert({type_name}, {}, 1)", text(value)),
        _ => text(value),
    })
}
