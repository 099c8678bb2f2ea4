//! LabKey's ETL files as processes.

mod procedure;
mod rest;
mod schedule;
mod transfer;
mod xml;

use std::path::PathBuf;

use dpf_db::{Connection, ObjectName};
use dpf_model::Step;
use roxmltree::Node;

use super::{
    Destination, Fidelity, ImportItem,
    draft::Draft,
    passwords::{self, Language},
};
use crate::Result;

/// Which of a source's rows a run takes.
#[derive(Clone, Copy)]
enum Increment<'a> {
    All,
    /// Those whose time in this column is new.
    Since(&'a str),
    /// Those of a new row in a table of runs. It holds the <incrementalFilter>.
    Run(Node<'a, 'a>),
}

/// One <transform> on its way to a step.
struct Transform<'a> {
    draft: &'a mut Draft,
    /// `None` when the connection cannot be reached.
    db: Option<&'a mut (dyn Connection + 'static)>,
    node: Node<'a, 'a>,
    name: &'a str,
    increment: Increment<'a>,
}

pub(super) async fn read(destination: &mut Destination, files: &[PathBuf]) -> Result<Vec<ImportItem>> {
    let files = files.iter().map(|path| xml::files_at(path)).collect::<Result<Vec<_>>>()?.concat();
    let sources = files.iter().map(|file| xml::read(file)).collect::<Result<Vec<_>>>()?;
    let documents = sources.iter().map(xml::parse).collect::<Result<Vec<_>>>()?;
    let mut db = match destination.database.connect().await {
        Ok(db) => Some(db),
        Err(error) => {
            destination.notes.push(format!("Tables and procedures were not looked up. {error}"));
            None
        }
    };
    let mut items = Vec::new();
    for (file, document) in files.iter().zip(&documents) {
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        items.push(convert(destination, &mut db, document.root_element(), &stem).await);
    }
    if let Some(db) = db {
        db.close().await;
    }
    Ok(items)
}

async fn convert(
    destination: &mut Destination,
    db: &mut Option<Box<dyn Connection>>,
    etl: Node<'_, '_>,
    stem: &str,
) -> ImportItem {
    let name = xml::text(xml::child(etl, "name"));
    let description = xml::text(xml::child(etl, "description"));
    let mut draft = Draft::new(destination, if name.is_empty() { stem } else { &name }, &description);
    let increment = increment(&mut draft, etl);
    procedure::add_process_parameters(&mut draft, etl);
    let transforms: Vec<_> = xml::listed(etl, "transforms", "transform").collect();
    for (index, node) in transforms.iter().copied().enumerate() {
        let name = draft.step_names.claim(xml::attribute(node, "id").unwrap_or("step"));
        let mut transform = Transform { draft: &mut draft, db: db.as_deref_mut(), node, name: &name, increment };
        let step = match transform.convert(index + 1 == transforms.len()).await {
            Ok(step) => {
                rest::report(&mut draft, Some(&name), node);
                step
            }
            Err(reason) => Step::new(&name, draft.placeholder(&name, &reason, &procedure::without_secrets(node))),
        };
        let description = passwords::remove(&xml::text(xml::child(node, "description")), Language::Command).0;
        draft.process.steps.push(Step { description, ..step });
    }
    if let Some(node) = xml::child(etl, "schedule") {
        schedule::add(&mut draft, destination, node);
    }
    rest::report(&mut draft, None, etl);
    draft.finish(destination, transforms.len())
}

fn increment<'a>(draft: &mut Draft, etl: Node<'a, 'a>) -> Increment<'a> {
    let Some(filter) = xml::child(etl, "incrementalFilter") else { return Increment::All };
    let class = xml::attribute(filter, "className").unwrap_or_default();
    match class.rsplit('.').next() {
        Some("SelectAllFilterStrategy") => Increment::All,
        Some("ModifiedSinceFilterStrategy") => {
            Increment::Since(xml::attribute(filter, "timestampColumnName").unwrap_or("modified"))
        }
        Some("RunFilterStrategy") => Increment::Run(filter),
        _ => {
            draft.note(
                Fidelity::Unfinished,
                None,
                format!("The incremental filter `{class}` is unknown, so every row would be read."),
            );
            Increment::All
        }
    }
}

/// The table or procedure that an element names in these two attributes.
fn object(node: Node<'_, '_>, schema: &str, name: &str) -> Result<String, String> {
    let missing = || format!("<{}> has no `{name}`.", xml::name(node));
    let name = xml::attribute(node, name).ok_or_else(missing)?.to_owned();
    Ok(ObjectName { schema: xml::attribute(node, schema).map(str::to_owned), name }.to_string())
}

impl Transform<'_> {
    fn note(&mut self, fidelity: Fidelity, message: impl AsRef<str>) {
        self.draft.note(fidelity, Some(self.name), message);
    }

    /// An error says why it has no counterpart.
    async fn convert(&mut self, is_last: bool) -> Result<Step, String> {
        if let Some(task) = xml::child(self.node, "taskref") {
            return Err(match xml::attribute(task, "ref").unwrap_or_default() {
                class if class.ends_with(".QueueJobTask") => {
                    "It queues another ETL. Import that one, and run it with a `process` step.".to_owned()
                }
                class => format!("It runs the Java class {class} inside LabKey."),
            });
        }
        if let Some(remote) = xml::child(self.node, "source").and_then(|source| xml::attribute(source, "remoteSource"))
        {
            return Err(format!(
                "It reads from the LabKey server `{remote}`. Use a `merge` step with a `source_connection` to that server's database."
            ));
        }
        let kind = xml::attribute(self.node, "type").unwrap_or("TransformTask");
        match (xml::child(self.node, "procedure"), kind.rsplit('.').next()) {
            (Some(procedure), _) => self.procedure(procedure, is_last).await,
            (None, Some("TransformTask" | "SimpleQueryTransformStep")) => self.transfer().await,
            (None, _) => Err(format!("It is a transform of the type {kind}, which has no counterpart here.")),
        }
    }
}
