//! A stored procedure's transform, and parameters.

use dpf_model::{
    Action, Definition, Process, Scalar, Step,
    steps::{Argument, ArgumentSettings, Filter, FilterStrategy, ProcedureStep, Scope},
};
use roxmltree::Node;

use super::{Increment, Transform, object, xml};
use crate::import::{
    Fidelity::{Changed, Unfinished},
    draft::Draft,
    passwords::{self, Language},
};

fn parameter_name<'a>(node: Node<'a, '_>) -> &'a str {
    xml::attribute(node, "name").unwrap_or_default().trim_start_matches('@')
}

fn holds_secret(node: Node<'_, '_>) -> bool {
    let value = node.attribute("value").filter(|value| !value.is_empty());
    value.is_some_and(|value| {
        passwords::is_secret_name(parameter_name(node)) || passwords::remove(value, Language::Command).1 > 0
    })
}

/// An element's text, less the parameters and settings that hold a password.
pub(super) fn without_secrets(node: Node<'_, '_>) -> String {
    let (file, mut text, mut copied) = (node.document().input_text(), String::new(), node.range().start);
    for secret in node.descendants().filter(|inner| holds_secret(*inner)).map(|inner| inner.range()) {
        if secret.start >= copied {
            text += &file[copied..secret.start];
            text += "<!-- password removed -->";
            copied = secret.end;
        }
    }
    text + &file[copied..node.range().end]
}

/// Always text, which the server reads as the parameter's type, so that 00742 keeps its zeros.
fn value(draft: &mut Draft, step: Option<&str>, parameter: Node<'_, '_>) -> Option<Scalar> {
    if holds_secret(parameter) {
        let name = parameter_name(parameter);
        draft.note(Unfinished, step, format!("The value of `{name}` is left out, since a catalog holds no passwords."));
        return None;
    }
    parameter.attribute("value").map(|text| Scalar::Text(text.to_owned()))
}

pub(super) fn add_process_parameters(draft: &mut Draft, etl: Node<'_, '_>) {
    for parameter in xml::listed(etl, "parameters", "parameter") {
        let name = parameter_name(parameter).to_owned();
        let Some(value) = value(draft, None, parameter) else { continue };
        let alone = Process { name: name.clone(), parameters: [(name, value)].into(), ..Process::default() };
        match Definition::Process(alone.clone()).problems().last() {
            Some(problem) => draft.note(Unfinished, None, format!("{}.", problem.message)),
            None => draft.process.parameters.extend(alone.parameters),
        }
    }
}

impl Transform<'_> {
    pub(super) async fn procedure(&mut self, node: Node<'_, '_>, is_last: bool) -> Result<Step, String> {
        if xml::child(self.node, "destination").is_some() {
            return Err("It loads a procedure's result into a table. Use a `sql` step that does so.".to_owned());
        }
        let procedure = object(node, "schemaName", "procedureName")?;
        let mut settings = ProcedureStep { procedure, filter: self.filter()?, ..ProcedureStep::default() };
        for parameter in xml::children(node, "parameter") {
            settings.parameters.insert(parameter_name(parameter).to_owned(), self.argument(parameter));
        }
        if let Some(db) = &mut self.db
            && let Err(error) = db.procedure(&settings.procedure).await
        {
            self.note(Changed, format!("{error}."));
        }
        if let Some(Filter { table, .. }) = &settings.filter {
            self.note(Changed, "LabKey's place in the source is not in the file, so the first run starts at the beginning. Set it first under Saved values.");
            if !is_last {
                self.note(Changed, format!("When {table} has nothing new, the later steps are skipped too."));
            }
        }
        let transaction = xml::flag(node, "useTransaction").unwrap_or(true);
        Ok(Step { transaction, ..Step::new(self.name, Action::Procedure(settings)) })
    }

    fn argument(&mut self, parameter: Node<'_, '_>) -> Argument {
        let value = value(self.draft, Some(self.name), parameter);
        let is_global = xml::attribute(parameter, "scope").is_some_and(|scope| scope.eq_ignore_ascii_case("global"));
        let no_work_value = parameter.attribute("noWorkValue");
        if let Some(text) = no_work_value.filter(|text| text.contains("${")) {
            self.note(
                Unfinished,
                format!("Its `noWorkValue` is {text}, and here a gate compares only with a fixed value."),
            );
        }
        let overrides = xml::flag(parameter, "override") == Some(true);
        if overrides && value.is_none() {
            self.note(
                Changed,
                format!("`{}` has `override` and no value, so its saved value is used.", parameter_name(parameter)),
            );
        }
        let settings = ArgumentSettings {
            overrides: overrides && value.is_some(),
            value,
            scope: if is_global { Scope::Global } else { Scope::Local },
            no_work_value: no_work_value.map(|text| Scalar::Text(text.to_owned())),
        };
        match settings {
            ArgumentSettings { value: Some(value), overrides: false, scope: Scope::Local, no_work_value: None } => {
                Argument::Value(value)
            }
            settings => Argument::Settings(settings),
        }
    }

    /// Without a source, a procedure keeps its own place in the filter parameters.
    fn filter(&self) -> Result<Option<Filter>, String> {
        Ok(match (self.increment, xml::child(self.node, "source")) {
            (Increment::Since(column), Some(source)) => Some(Filter {
                strategy: FilterStrategy::ModifiedSince,
                table: object(source, "schemaName", "queryName")?,
                column: xml::attribute(source, "timestampColumnName").unwrap_or(column).to_owned(),
            }),
            (Increment::Run(filter), _) => Some(Filter {
                strategy: FilterStrategy::Run,
                table: object(filter, "runTableSchema", "runTable")?,
                column: xml::attribute(filter, "pkColumnName")
                    .ok_or("<incrementalFilter> has no `pkColumnName`.")?
                    .to_owned(),
            }),
            (Increment::All | Increment::Since(_), _) => None,
        })
    }
}
