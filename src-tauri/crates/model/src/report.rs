use std::{collections::HashSet, fmt, path::Path, str::FromStr};

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{
    Audience, Kind, Part, Problems, Process, Scalar, Visit,
    definition::{drop_blank, resolve_path, visit_within},
    email::check_template,
    limits, name_key, parse_duration,
};

/// Excel's own limit.
pub const SHEET_NAME_CHARACTERS: usize = 31;
pub const MOST_SHEETS: usize = 200;
/// The files of one run of a split report.
pub const MOST_FILES: usize = 5_000;
/// Leaves room in a file name for a split value and a date.
const CODE_BYTES: usize = 64;

/// What a report's subject or body may use, and what each means.
pub const REPORT_VARIABLES: &[(&str, &str)] = &[
    ("report", "The report's name"),
    ("code", "The report's code"),
    ("value", "The value that this file is for, in a split report"),
    ("file", "The file's name"),
    ("rows", "How many rows the file holds"),
    ("date", "The day on which it was written, in UTC"),
    ("environment", "The catalog's environment"),
    ("parameters", "The parameters of its queries, such as parameters.region"),
];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReportFormat {
    #[default]
    Xlsx,
    Csv,
}

impl ReportFormat {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Xlsx => "xlsx",
            Self::Csv => "csv",
        }
    }
}

/// How long a file is kept after it was written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Retention {
    Days(u32),
    /// Calendar months.
    Months(u32),
}

impl FromStr for Retention {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
        match (number.parse(), unit.trim()) {
            (Ok(days @ 1..=36_600), "d" | "day" | "days") => Ok(Self::Days(days)),
            (Ok(months @ 1..=1_200), "month" | "months") => Ok(Self::Months(months)),
            _ => {
                Err(format!("`{text}` is not a time to keep files for. Write it like 90d or 6months, up to 100 years"))
            }
        }
    }
}

impl fmt::Display for Retention {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (number, unit) = match *self {
            Self::Days(days) => (days, "day"),
            Self::Months(months) => (months, "month"),
        };
        write!(formatter, "{number} {unit}{}", if number == 1 { "" } else { "s" })
    }
}

/// Its rows come from `sql` or from `procedure`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ReportSheet {
    pub name: String,
    pub sql: Option<String>,
    pub procedure: Option<String>,
    /// The procedure's arguments. One that is not here takes the report's parameter of the same name.
    pub parameters: IndexMap<String, Scalar>,
}

/// Who gets the file for one value of a split report, besides the report's own recipients.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ReportEmail {
    pub value: String,
    pub to: Vec<String>,
    pub cc: Vec<String>,
    pub bcc: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Report {
    /// Also the name of its file.
    pub code: String,
    pub name: String,
    pub connection: String,
    pub format: ReportFormat,
    pub folder: String,
    /// Without it, earlier files are kept for good.
    pub keep: Option<String>,
    /// Without a single row, nothing is written or sent.
    pub skip_empty: bool,
    /// A column of every sheet: each of its values gets a file of its own.
    pub split_by: Option<String>,
    pub timeout: Option<String>,
    /// Defaults, which a process's parameters or `--set` replace.
    pub parameters: IndexMap<String, Scalar>,
    pub subject: Option<String>,
    pub body: Option<String>,
    pub to: Vec<String>,
    pub cc: Vec<String>,
    pub bcc: Vec<String>,
    /// Who gets the error when it fails outside a process. Without anyone, its recipients hear that it is not coming.
    pub alert: Vec<String>,
    #[serde(rename = "sheet")]
    pub sheets: Vec<ReportSheet>,
    #[serde(rename = "email")]
    pub emails: Vec<ReportEmail>,
}

impl Report {
    pub(crate) fn identity(&self) -> String {
        self.code.clone()
    }

    /// What people call it.
    pub fn title(&self) -> &str {
        if self.name.is_empty() { &self.code } else { &self.name }
    }

    pub fn retention(&self) -> Option<Retention> {
        self.keep.as_deref().and_then(|keep| keep.parse().ok())
    }

    pub fn audience(&mut self) -> Audience<'_> {
        Audience([&mut self.to, &mut self.cc, &mut self.bcc])
    }

    /// Parameters follow the rules of a process's, and this stands in where those are written.
    pub fn parameter_holder(&self) -> Process {
        Process { name: self.code.clone(), parameters: self.parameters.clone(), ..Process::default() }
    }

    fn validate_code(&self, problems: &mut Problems) {
        let key = name_key(&self.code);
        let is_numbered_device = key.len() == 4
            && (key.starts_with("com") || key.starts_with("lpt"))
            && key.ends_with(|c: char| c.is_ascii_digit());
        if self.code.is_empty() {
            problems.require("code", &self.code);
        } else if !self.code.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-')) {
            problems.add("code", "The code names the file, so use only letters, digits, _ and -");
        } else if self.code.len() > CODE_BYTES {
            problems.add("code", format!("A code can have at most {CODE_BYTES} plain letters"));
        } else if is_numbered_device || ["con", "prn", "aux", "nul"].contains(&key.as_str()) {
            problems.add("code", format!("Windows allows no file named `{}`", self.code));
        }
    }

    fn validate_folder(&self, problems: &mut Problems) {
        // It may be edited on another kind of system than the one that runs it.
        let is_full = self.folder.starts_with(['/', '\\']) || self.folder.get(1..2) == Some(":");
        if self.folder.is_empty() {
            problems.require("folder", &self.folder);
        } else if !is_full {
            problems.add("folder", "Give the folder's full path");
        }
    }

    fn validate_sheets(&self, problems: &mut Problems) {
        match self.sheets.len() {
            0 => problems.add("sheet", "A report needs at least one sheet"),
            2.. if self.format == ReportFormat::Csv => {
                problems.add("format", "A CSV file holds one sheet. Remove the others, or write a workbook");
            }
            count if count > MOST_SHEETS => {
                problems.add("sheet", format!("A report can have at most {MOST_SHEETS} sheets"));
            }
            _ => {}
        }
        let mut seen = HashSet::new();
        problems.each("sheet", &self.sheets, |problems, sheet| {
            sheet.validate(problems);
            if !sheet.name.is_empty() && !seen.insert(name_key(&sheet.name)) {
                problems.add("name", format!("There are two sheets named `{}`", sheet.name));
            }
        });
    }

    fn validate_mail(&self, problems: &mut Problems) {
        check_template(problems, "subject", self.subject.as_deref(), REPORT_VARIABLES);
        check_template(problems, "body", self.body.as_deref(), REPORT_VARIABLES);
        Audience::validate([&self.to, &self.cc, &self.bcc], problems);
        let mut of_alert = Problems::default();
        Audience::validate([&self.alert, &[], &[]], &mut of_alert);
        for problem in of_alert.into_vec() {
            problems.add(&alert_path(&problem.path), problem.message);
        }
        if self.split_by.is_none() && !self.emails.is_empty() {
            problems.add("split_by", "Recipients for single values need a column to split the report by");
        }
        let mut seen = HashSet::new();
        problems.each("email", &self.emails, |problems, email| {
            email.validate(problems);
            if !seen.insert(email.value.clone()) {
                problems.add("value", format!("`{}` is listed twice", email.value));
            }
        });
    }
}

/// The alert list is checked as a To list.
fn alert_path(path: &str) -> String {
    path.replacen("to", "alert", 1)
}

impl Part for Report {
    fn validate(&self, problems: &mut Problems) {
        self.validate_code(problems);
        if !self.name.is_empty() {
            problems.name("name", &self.name);
        }
        problems.require("connection", &self.connection);
        self.validate_folder(problems);
        if let Some(Err(message)) = self.keep.as_deref().map(Retention::from_str) {
            problems.add("keep", message);
        }
        problems.duration("timeout", self.timeout.as_deref());
        if self.timeout.as_deref().and_then(parse_duration).is_some_and(|limit| limit.is_zero()) {
            problems.add("timeout", "A time-out must be longer than zero. Leave it out for no limit");
        }
        let mut of_holder = Problems::default();
        self.parameter_holder().validate(&mut of_holder);
        for problem in of_holder.into_vec().into_iter().filter(|problem| problem.path.starts_with("parameters")) {
            problems.add(&problem.path, problem.message);
        }
        self.validate_sheets(problems);
        self.validate_mail(problems);
    }

    fn visit_references(&mut self, visit: Visit<'_>) {
        visit(Kind::Connection, "connection", &mut self.connection);
        self.audience().visit_references(visit);
        Audience([&mut self.alert, &mut Vec::new(), &mut Vec::new()])
            .visit_references(&mut |kind, path, name| visit(kind, &alert_path(path), name));
        for (index, email) in self.emails.iter_mut().enumerate() {
            visit_within(&format!("email.{index}"), email, visit);
        }
    }

    fn resolve_paths(&mut self, base: &Path) {
        resolve_path(&mut self.folder, base);
    }

    fn normalize(&mut self) {
        [&mut self.keep, &mut self.split_by, &mut self.timeout, &mut self.subject, &mut self.body]
            .into_iter()
            .for_each(drop_blank);
        self.audience().normalize();
        Audience([&mut self.alert, &mut Vec::new(), &mut Vec::new()]).normalize();
        self.sheets.iter_mut().for_each(Part::normalize);
        self.emails.iter_mut().for_each(Part::normalize);
    }

    fn scripts(&self) -> Vec<&str> {
        self.sheets.iter().filter_map(|sheet| sheet.sql.as_deref()).collect()
    }
}

impl Part for ReportSheet {
    fn validate(&self, problems: &mut Problems) {
        if self.name.encode_utf16().count() > SHEET_NAME_CHARACTERS {
            problems.add("name", format!("Excel allows a sheet's name at most {SHEET_NAME_CHARACTERS} characters"));
        } else if self.name.contains(['[', ']', ':', '*', '?', '/', '\\']) {
            problems.add("name", "Excel allows none of [ ] : * ? / \\ in a sheet's name");
        } else if self.name.starts_with('\'') || self.name.ends_with('\'') {
            problems.add("name", "Excel allows no ' at either end of a sheet's name");
        } else if name_key(&self.name) == "history" {
            problems.add("name", "Excel keeps the sheet name `History` for itself");
        } else {
            problems.name("name", &self.name);
        }
        match (&self.sql, &self.procedure) {
            (None, None) => problems.add("sql", "A sheet needs a query or a procedure"),
            (Some(_), Some(_)) => problems.add("procedure", "A sheet has a query or a procedure, not both"),
            (Some(_), None) if !self.parameters.is_empty() => {
                problems.add("parameters", "These are a procedure's arguments. A query takes the report's parameters");
            }
            (Some(sql), None) => problems.sql("sql", sql),
            (None, Some(_)) => {}
        }
    }

    fn normalize(&mut self) {
        drop_blank(&mut self.sql);
        drop_blank(&mut self.procedure);
    }
}

impl ReportEmail {
    pub fn audience(&mut self) -> Audience<'_> {
        Audience([&mut self.to, &mut self.cc, &mut self.bcc])
    }
}

impl Part for ReportEmail {
    fn validate(&self, problems: &mut Problems) {
        if self.value.chars().count() > limits::NAME_CHARACTERS {
            problems.add("value", format!("A value can have at most {} characters", limits::NAME_CHARACTERS));
        }
        Audience::validate([&self.to, &self.cc, &self.bcc], problems);
    }

    fn visit_references(&mut self, visit: Visit<'_>) {
        self.audience().visit_references(visit);
    }

    fn normalize(&mut self) {
        self.value.truncate(self.value.trim_end_matches(' ').len());
        self.audience().normalize();
    }
}
