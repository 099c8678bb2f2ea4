//! Test cases' results in the JUnit XML that CI servers read.

use std::{io, path::Path};

use dpf_engine::bench::cases::CaseResult;
use quick_xml::{Writer, events::BytesText};

use crate::{commands::test::failure_text, output::printable};

pub fn write(path: &Path, results: &[CaseResult]) -> io::Result<()> {
    let count = |is: fn(&CaseResult) -> bool| results.iter().filter(|result| is(result)).count().to_string();
    let totals = [
        ("name", "dpf".to_owned()),
        ("tests", count(|_| true)),
        ("failures", count(|result| !result.mismatches.is_empty())),
        ("errors", count(|result| result.error.is_some())),
    ];
    let totals = || totals.iter().map(|(name, value)| (*name, value.as_str()));
    let mut xml = Writer::new_with_indent(b"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n".to_vec(), ' ', 2);
    xml.create_element("testsuites").with_attributes(totals()).write_inner_content(|xml| {
        let cases = |xml: &mut Writer<_>| results.iter().try_for_each(|result| write_case(xml, result));
        xml.create_element("testsuite").with_attributes(totals()).write_inner_content(cases).map(drop)
    })?;
    std::fs::write(path, xml.into_inner())
}

fn write_case(xml: &mut Writer<Vec<u8>>, result: &CaseResult) -> io::Result<()> {
    let (class, seconds) =
        (format!("{}.{}", result.process, result.step), (f64::from(result.milliseconds) / 1000.0).to_string());
    let case = xml.create_element("testcase").with_attributes([
        ("name", result.name.as_str()),
        ("classname", &class),
        ("time", &seconds),
    ]);
    if result.passed {
        return case.write_empty().map(drop);
    }
    // XML cannot hold most control characters, even escaped.
    let text = printable(&failure_text(result));
    let message = text.split_whitespace().take(40).collect::<Vec<_>>().join(" ");
    case.write_inner_content(|xml| {
        let element = xml.create_element(if result.error.is_some() { "error" } else { "failure" });
        element.with_attribute(("message", message.as_str())).write_text_content(BytesText::new(&text)).map(drop)
    })
    .map(drop)
}
