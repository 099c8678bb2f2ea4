use std::{path::Path, time::Duration};

use chrono::format::StrftimeItems;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{
    Part, Problems,
    definition::{drop_blank, resolve_path},
    parse_duration,
};

const SETTLE: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FileMode {
    #[default]
    Append,
    /// Each file takes the place of all the table's rows.
    Replace,
    /// Each file is merged into the table by key.
    Merge,
}

/// Loads the files that match a pattern into a table, each one exactly once.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct FileStep {
    /// A folder and a file name; the name may hold `*` and `?`.
    pub pattern: String,
    /// Where loaded files go. Without it they stay, and are passed over from then on.
    pub archive: Option<String>,
    pub table: String,
    pub mode: FileMode,
    /// For a merge. The default is the primary key.
    pub keys: Vec<String>,
    /// For a merge: deletes the rows that the file lacks.
    pub delete_missing: bool,
    /// What the log calls these files. The default is the step's name.
    pub file_type: Option<String>,
    /// No file is a failure.
    pub required: bool,
    /// A file without rows may empty the table.
    pub allow_empty: bool,
    /// How many bad rows of a file may be set aside.
    pub max_rejects: u32,
    /// How long a file must have been unchanged.
    pub settle: Option<String>,
    /// Empty for none.
    pub quote: String,
    pub separator: Option<String>,
    pub row_separator: Option<String>,
    pub encoding: Option<String>,
    /// Unquoted text that means NULL, besides an empty field.
    pub null: Option<String>,
    pub decimal: Option<String>,
    pub date_format: Option<String>,
    pub sheet: Option<String>,
    pub header: bool,
    /// Without a header: the table column for each field, or "" to leave the field out.
    pub columns: Vec<String>,
    /// From a header to a table column.
    pub rename: IndexMap<String, String>,
    /// Headers whose fields are left out.
    pub ignore: Vec<String>,
}

impl Default for FileStep {
    fn default() -> Self {
        Self {
            pattern: String::new(),
            archive: None,
            table: String::new(),
            mode: FileMode::Append,
            keys: Vec::new(),
            delete_missing: false,
            file_type: None,
            required: false,
            allow_empty: false,
            max_rejects: 0,
            settle: None,
            quote: "\"".to_owned(),
            separator: None,
            row_separator: None,
            encoding: None,
            null: None,
            decimal: None,
            date_format: None,
            sheet: None,
            header: true,
            columns: Vec::new(),
            rename: IndexMap::new(),
            ignore: Vec::new(),
        }
    }
}

impl FileStep {
    pub fn folder(&self) -> &Path {
        Path::new(&self.pattern).parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }

    pub fn name_pattern(&self) -> &str {
        Path::new(&self.pattern).file_name().and_then(|name| name.to_str()).unwrap_or_default()
    }

    pub fn settle_time(&self) -> Duration {
        self.settle.as_deref().and_then(parse_duration).unwrap_or(SETTLE)
    }

    /// The settings that say how a file is read.
    pub fn validate_format(&self, problems: &mut Problems) {
        if self.quote.len() > 1 || self.quote.contains(|c: char| !c.is_ascii_punctuation()) {
            problems.add("quote", "The quote is one punctuation character, or \"\" for none");
        }
        for (key, separator) in [("separator", &self.separator), ("row_separator", &self.row_separator)] {
            if separator.as_ref().is_some_and(|text| !self.quote.is_empty() && text.contains(&self.quote)) {
                problems.add(key, "A separator cannot hold the quote");
            }
        }
        let ends_row = |text: &String| match &self.row_separator {
            Some(row_separator) => text == row_separator,
            None => text.starts_with(['\r', '\n']),
        };
        if self.separator.as_ref().is_some_and(ends_row) {
            problems.add("separator", "Fields and rows need different separators");
        }
        if self
            .encoding
            .as_ref()
            .is_some_and(|label| encoding_rs::Encoding::for_label_no_replacement(label.as_bytes()).is_none())
        {
            problems.add("encoding", "That is not an encoding that is known. Some are utf-8, utf-16 and windows-1252");
        }
        if self.decimal.as_deref().is_some_and(|mark| !matches!(mark, "." | ",")) {
            problems.add("decimal", "The decimal mark is \".\" or \",\"");
        }
        let is_format = |format: &str| format.contains('%') && StrftimeItems::new(format).parse().is_ok();
        if self.date_format.as_deref().is_some_and(|format| !is_format(format)) {
            problems.add("date_format", "Write the format like %d/%m/%Y, or %m/%d/%Y %H:%M");
        }
        if self.header && !self.columns.is_empty() {
            problems.add(
                "columns",
                "`columns` is for files with `header = false`. With a header, use `rename` and `ignore`",
            );
        }
        for (key, is_set) in [("rename", !self.rename.is_empty()), ("ignore", !self.ignore.is_empty())] {
            if is_set && !self.header {
                problems.add(key, format!("`{key}` is for files with a header. Without one, use `columns`"));
            }
        }
    }
}

impl Part for FileStep {
    fn validate(&self, problems: &mut Problems) {
        problems.require("pattern", &self.pattern);
        problems.require("table", &self.table);
        // A definition file's paths are already whole; one typed into the window would depend on who runs the step.
        for (key, path) in
            [("pattern", self.pattern.as_str()), ("archive", self.archive.as_deref().unwrap_or_default())]
        {
            if !path.trim().is_empty() && !Path::new(path).has_root() {
                problems.add(key, "Give the full path");
            }
        }
        // A Windows path may start with \\?\.
        if self.folder().to_string_lossy().trim_start_matches(r"\\?\").contains(['*', '?']) {
            problems.add("pattern", "Only the file's name may hold * and ?, not its folder");
        }
        if self.archive.as_ref().is_some_and(|archive| Path::new(archive) == self.folder()) {
            problems.add("archive", "The archive must be another folder than the one in which files arrive");
        }
        if let Some(file_type) = &self.file_type {
            problems.name("file_type", file_type);
        }
        if self.mode != FileMode::Merge && (self.delete_missing || !self.keys.is_empty()) {
            problems.add("mode", "`keys` and `delete_missing` need `mode = \"merge\"`");
        }
        if self.delete_missing && self.max_rejects > 0 {
            problems
                .add("max_rejects", "With `delete_missing`, a row that is set aside would be deleted from the table");
        }
        problems.duration("settle", self.settle.as_deref());
        self.validate_format(problems);
    }

    fn resolve_paths(&mut self, base: &Path) {
        resolve_path(&mut self.pattern, base);
        self.archive.iter_mut().for_each(|archive| resolve_path(archive, base));
    }

    fn normalize(&mut self) {
        let Self { archive, file_type, settle, encoding, null, decimal, date_format, sheet, .. } = self;
        [archive, file_type, settle, encoding, null, decimal, date_format, sheet].into_iter().for_each(drop_blank);
        // Nobody can type a tab into a form, and TOML's single quotes keep the backslash.
        for separator in [&mut self.separator, &mut self.row_separator] {
            let text = separator.take().filter(|text| !text.is_empty());
            *separator = text.map(|text| text.replace("\\t", "\t").replace("\\r", "\r").replace("\\n", "\n"));
        }
    }
}
