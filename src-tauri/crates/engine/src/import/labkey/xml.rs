//! Reading an ETL file.

use std::path::{Path, PathBuf};

use roxmltree::{Document, Node};

use crate::{ApiError, Result, definitions::Source};

const FILE_BYTES: u64 = 1 << 20;
const NESTING: usize = 32;
const TRANSFORMS: usize = 1_000;

/// The file itself, or a folder's XML files in name order.
pub(super) fn files_at(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let listed = path.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> = listed.map_err(|error| ApiError::file("read", path, &error))?;
    files.retain(|file| file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("xml")));
    files.sort();
    if files.is_empty() { Err(ApiError::invalid(format!("{} holds no XML file", path.display()))) } else { Ok(files) }
}

pub(super) fn read(path: &Path) -> Result<Source> {
    if path.metadata().is_ok_and(|file| file.len() > FILE_BYTES) {
        return Err(ApiError::invalid(format!(
            "{}: An ETL file can have at most {} MB",
            path.display(),
            FILE_BYTES >> 20
        )));
    }
    Source::read(path)
}

/// A DTD is refused, and with it every entity.
pub(super) fn parse(source: &Source) -> Result<Document<'_>> {
    let refuse = |cause: String| ApiError::invalid(format!("{}: {cause}", source.name));
    let document = Document::parse(source.text.trim_start())
        .map_err(|error| refuse(format!("This cannot be read as XML: {error}")))?;
    if document.descendants().any(|node| node.is_element() && node.ancestors().nth(NESTING + 1).is_some()) {
        return Err(refuse(format!("Elements can nest at most {NESTING} deep")));
    }
    if listed(document.root_element(), "transforms", "transform").count() > TRANSFORMS {
        return Err(refuse(format!("An ETL file can have at most {TRANSFORMS} transforms")));
    }
    match name(document.root_element()) {
        "etl" => Ok(document),
        other => Err(refuse(format!("This is not a LabKey ETL file: its root is <{other}>, not <etl>"))),
    }
}

pub(super) fn name<'a>(node: Node<'a, '_>) -> &'a str {
    node.tag_name().name()
}

pub(super) fn children<'a, 'b>(node: Node<'a, 'b>, wanted: &'static str) -> impl Iterator<Item = Node<'a, 'b>> {
    node.children().filter(move |child| child.is_element() && name(*child) == wanted)
}

pub(super) fn child<'a, 'b>(node: Node<'a, 'b>, wanted: &'static str) -> Option<Node<'a, 'b>> {
    children(node, wanted).next()
}

/// The elements named `item` in the list named `list`.
pub(super) fn listed<'a, 'b>(
    node: Node<'a, 'b>,
    list: &'static str,
    item: &'static str,
) -> impl Iterator<Item = Node<'a, 'b>> {
    children(node, list).flat_map(move |list| children(list, item))
}

/// On one line, however it was laid out.
pub(super) fn text(node: Option<Node<'_, '_>>) -> String {
    let pieces = node.iter().flat_map(Node::children).filter(Node::is_text).filter_map(|piece| piece.text());
    pieces.collect::<String>().split_whitespace().collect::<Vec<_>>().join(" ")
}

/// An empty one counts as missing.
pub(super) fn attribute<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    node.attribute(name).map(str::trim).filter(|value| !value.is_empty())
}

pub(super) fn flag(node: Node<'_, '_>, name: &str) -> Option<bool> {
    attribute(node, name).map(|value| value == "1" || value.eq_ignore_ascii_case("true"))
}
