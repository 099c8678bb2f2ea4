//! Reports each element and attribute that the import does not read.

use std::collections::BTreeSet;

use roxmltree::Node;

use super::xml;
use crate::import::{
    Fidelity::{self, Changed, Exact, Unfinished},
    draft::Draft,
};

const MOST_NOTES: usize = 50;

/// Each element that is read, with its attributes and the children that are. A child with `*` may repeat.
const READ: &[(&str, &[&str], &[&str])] = &[
    ("etl", &[], &["name", "description", "transforms", "incrementalFilter", "schedule", "parameters"]),
    ("transforms", &[], &["transform*"]),
    ("transform", &["id", "type"], &["description", "source", "destination", "procedure"]),
    ("source", &["schemaName", "queryName", "timestampColumnName", "runColumnName"], &["sourceColumns"]),
    ("sourceColumns", &[], &["column*"]),
    ("destination", &["schemaName", "queryName", "targetOption", "type"], &["alternateKeys"]),
    ("alternateKeys", &[], &["column*"]),
    ("column", &["name"], &[]),
    ("procedure", &["schemaName", "procedureName", "useTransaction"], &["parameter*"]),
    ("parameters", &[], &["parameter*"]),
    ("parameter", &["name", "value", "override", "scope", "noWorkValue"], &[]),
    (
        "incrementalFilter",
        &["className", "timestampColumnName", "runTableSchema", "runTable", "pkColumnName", "fkColumnName"],
        &[],
    ),
    ("schedule", &[], &["poll", "cron"]),
    ("poll", &["interval"], &[]),
    ("cron", &["expression"], &[]),
];

/// What leaving it out means. Anything unknown might change the data.
fn consequence(name: &str) -> (Fidelity, &'static str) {
    match name {
        "bulkLoad" | "siteScope" | "loadReferencedFiles" | "saveState" => (Exact, "It matters only inside LabKey"),
        "standalone" => (Exact, "Any process can be run by itself"),
        "allowMultipleQueuing" => (Exact, "A process runs once at a time, and has no queue"),
        "batchSize" | "batchColumn" | "useTransaction" => (Exact, "The transfer is one transaction"),
        "sourceTimeout" => (Changed, "Give the step a `timeout`"),
        "transactSourceSchema" | "transactDestinationSchema" => (Changed, "Each step commits by itself"),
        "deletedRowsSource" => {
            (Unfinished, "No row would be deleted. Set `delete_missing` on the merge, or add a step that deletes")
        }
        "sourceFilters" | "columnTransforms" | "constants" => {
            (Unfinished, "Write a view that does the same, and read from that")
        }
        _ => (Unfinished, "Make sure that nothing depends on it"),
    }
}

/// For a transform, all of it; for the root, all but its transforms.
pub(super) fn report(draft: &mut Draft, step: Option<&str>, top: Node<'_, '_>) {
    let (mut found, mut waiting) = (BTreeSet::new(), vec![top]);
    while let Some(node) = waiting.pop() {
        let name = xml::name(node);
        let (attributes, children) = READ
            .iter()
            .find(|(own, ..)| *own == name)
            .map_or((&[][..], &[][..]), |(_, attributes, children)| (*attributes, *children));
        for attribute in node.attributes().filter(|own| own.namespace().is_none() && !attributes.contains(&own.name()))
        {
            found.insert((consequence(attribute.name()), format!("`{}` of <{name}>", attribute.name())));
        }
        let mut seen = BTreeSet::new();
        for child in node.children().filter(Node::is_element) {
            let own = xml::name(child);
            let may_repeat = children.iter().any(|known| known.strip_suffix('*') == Some(own));
            if may_repeat || (children.contains(&own) && seen.insert(own)) {
                waiting.extend((own != "transform").then_some(child));
            } else {
                let which = if seen.contains(own) { "A second " } else { "" };
                found.insert((consequence(own), format!("{which}<{own}> in <{name}>")));
            }
        }
    }
    let more = found.len().saturating_sub(MOST_NOTES);
    for ((fidelity, advice), what) in found.into_iter().rev().take(MOST_NOTES) {
        draft.note(fidelity, step, format!("{what} is left out. {advice}."));
    }
    if more > 0 {
        draft.note(Changed, step, format!("{more} more elements or attributes are left out."));
    }
}
