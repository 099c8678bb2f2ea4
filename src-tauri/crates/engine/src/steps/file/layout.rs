//! Works out from a file's first rows how it is divided, where its header is and which field goes to which column.

use std::{
    cmp::Reverse,
    collections::HashMap,
    io::{Read, Seek},
};

use dpf_db::{Column, Table, bulk::BulkTarget};
use dpf_model::{did_you_mean, steps::FileStep};

use crate::{
    tabular::{Field, FieldKind, ReadError, Record, SEPARATORS, Source, TextRow},
    text,
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Role {
    /// Into the table's column of this name.
    Load(String),
    Ignore,
    /// It has no header, so it must stay empty.
    Unnamed,
    Problem(String),
}

#[derive(Debug, Clone)]
pub(super) struct FileColumn {
    pub name: String,
    pub role: Role,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Layout {
    pub separator: String,
    /// `None` for text.
    pub sheet: Option<String>,
    /// 0 without a header.
    pub header_line: u64,
    /// How many rows with text are above the header.
    pub titles: usize,
    /// One for each field of a row.
    pub columns: Vec<FileColumn>,
    /// Those that are not about one field.
    pub problems: Vec<String>,
    /// The table's columns that the file lacks, and which get their defaults.
    pub unfilled: Vec<String>,
    pub ignores_unnamed: bool,
    /// A space follows each separator, and is no part of the value.
    is_spaced: bool,
}

/// Most will do, since a quoted field has already lost its space.
fn is_spaced(rows: &[TextRow]) -> bool {
    let later_cells = || rows.iter().flat_map(|row| &row.cells[1..]).filter(|cell| !cell.is_empty());
    later_cells().filter(|cell| cell.starts_with(' ')).count() * 2 > later_cells().count()
}

/// Headers match whatever their letter case, padding and way of joining words.
fn loosely(name: &str) -> String {
    name.to_lowercase().replace(|c: char| c.is_whitespace() || matches!(c, '_' | '-' | '\u{feff}'), "")
}

/// Finds what a header stands for.
struct Names<'a> {
    settings: &'a FileStep,
    columns: &'a [Column],
    by_loose_name: HashMap<String, Vec<&'a Column>>,
    /// From a header to a column's name, or to `None` when it is ignored.
    chosen: HashMap<String, Option<&'a str>>,
}

impl<'a> Names<'a> {
    fn new(settings: &'a FileStep, table: Option<&'a Table>) -> Self {
        let columns = table.map_or(&[][..], |table| &table.columns);
        let mut by_loose_name = HashMap::<_, Vec<_>>::new();
        columns.iter().for_each(|column| by_loose_name.entry(loosely(&column.name)).or_default().push(column));
        let renamed = settings.rename.iter().map(|(header, column)| (loosely(header), Some(column.as_str())));
        let chosen = renamed.chain(settings.ignore.iter().map(|header| (loosely(header), None))).collect();
        Self { settings, columns, by_loose_name, chosen }
    }

    fn knows(&self, header: &str) -> bool {
        let key = loosely(header);
        !key.is_empty() && (self.chosen.contains_key(&key) || self.by_loose_name.contains_key(&key))
    }

    fn known_in(&self, row: &TextRow) -> usize {
        row.cells.iter().filter(|cell| self.knows(cell)).count()
    }

    fn role_of_header(&self, header: &str) -> Role {
        match self.chosen.get(&loosely(header)) {
            Some(None) => Role::Ignore,
            Some(Some(column)) => self.role_of_column(column, "Correct it in `rename`"),
            None if header.is_empty() => Role::Unnamed,
            None => self.role_of_column(header, "Map it with `rename`, or leave it out with `ignore`"),
        }
    }

    fn role_of_column(&self, name: &str, advice: &str) -> Role {
        let similar = self.by_loose_name.get(&loosely(name)).map_or(&[][..], Vec::as_slice);
        let only = |fits: &dyn Fn(&str) -> bool| {
            let mut found = similar.iter().filter(|column| fits(&column.name));
            found.next().filter(|_| found.next().is_none())
        };
        let in_any_case = |own: &str| own.to_lowercase() == name.to_lowercase();
        let shown = text::shorten(name, 80);
        match only(&|own| own == name).or_else(|| only(&in_any_case)).or_else(|| only(&|_| true)) {
            Some(column) if column.computed => Role::Problem(format!("The table computes `{shown}` itself. {advice}")),
            Some(column) => Role::Load(column.name.clone()),
            None if !similar.is_empty() => Role::Problem(format!("Several columns are named like `{shown}`. {advice}")),
            None => {
                let hint = did_you_mean(&shown, self.columns.iter().map(|column| column.name.as_str()));
                Role::Problem(format!(
                    "The table has no column `{shown}`{} {advice}",
                    if hint.is_empty() { "." } else { &hint }
                ))
            }
        }
    }

    /// The ways in which fields without a header may line up with the table, the likeliest first.
    fn positions(&self) -> Vec<Vec<FileColumn>> {
        if !self.settings.columns.is_empty() {
            let named = |name: &String| {
                let role =
                    if name.is_empty() { Role::Ignore } else { self.role_of_column(name, "Correct it in `columns`") };
                FileColumn { name: name.clone(), role }
            };
            return vec![self.settings.columns.iter().map(named).collect()];
        }
        let field = |column: &Column| {
            let role = if column.computed { Role::Ignore } else { Role::Load(column.name.clone()) };
            FileColumn { name: column.name.clone(), role }
        };
        let those = |keep: fn(&&Column) -> bool| self.columns.iter().filter(keep).map(field).collect();
        // bcp writes computed columns too.
        vec![those(|column| !column.computed), those(|_| true), those(|column| !column.computed && !column.identity)]
    }

    /// How well these rows fit the table.
    fn score(&self, rows: &[TextRow]) -> usize {
        if self.settings.header {
            return rows.iter().map(|row| self.known_in(row)).max().unwrap_or(0);
        }
        let widths: Vec<usize> = self.positions().iter().map(Vec::len).filter(|width| *width > 1).collect();
        rows.iter().filter(|row| row.fault.is_none() && widths.contains(&row.cells.len())).count()
    }
}

impl Layout {
    /// Without a table, every named field is a problem; the rest is still worked out.
    pub fn of(
        source: &mut Source<impl Read + Seek>,
        settings: &FileStep,
        table: Option<&Table>,
    ) -> Result<Self, ReadError> {
        let names = Names::new(settings, table);
        let mut layout = Self { sheet: source.sheet().map(str::to_owned), ..Self::default() };
        layout.separator = match &settings.separator {
            Some(separator) => separator.clone(),
            None if layout.sheet.is_some() => String::new(),
            None => layout.choose_separator(source, &names).to_owned(),
        };
        let rows = source.sample(&layout.separator)?;
        match rows.first() {
            None => {
                let advice = format!("Its first sheet is empty. Set `sheet` to one of {}", source.sheets().join(", "));
                layout.problems.extend((settings.sheet.is_none() && source.sheets().len() > 1).then_some(advice));
                return Ok(layout);
            }
            Some(first) if first.cells.iter().any(|cell| cell.matches('\0').count() > 1) => {
                let advice =
                    "If it is UTF-16 without a byte order mark, set `encoding` to \"utf-16le\" or \"utf-16be\"";
                layout.problems.push(format!("It holds NUL characters, so it is not plain text. {advice}"));
            }
            Some(_) if settings.header => layout.map_header(&rows, &names),
            Some(_) => layout.map_positions(&rows, &names),
        }
        layout.check_columns(&names);
        Ok(layout)
    }

    fn choose_separator(&mut self, source: &mut Source<impl Read + Seek>, names: &Names<'_>) -> &'static str {
        let scores =
            SEPARATORS.map(|separator| (names.score(&source.sample(separator).unwrap_or_default()), separator));
        let best = scores.iter().map(|(score, _)| *score).max().unwrap_or(0);
        match scores.iter().filter(|(score, _)| *score == best).map(|(_, separator)| *separator).collect::<Vec<_>>()[..]
        {
            [only] => only,
            // A header of one name has no separator in it.
            _ if names.settings.header && best == 1 => ",",
            [first, second, ..] if best > 0 && !names.settings.header => {
                self.problems
                    .push(format!("Both {first:?} and {second:?} divide its rows to fit the table. Set `separator`"));
                first
            }
            _ => source.likeliest_separator(),
        }
    }

    fn map_header(&mut self, rows: &[TextRow], names: &Names<'_>) {
        let filled = |row: &TextRow| row.cells.iter().filter(|cell| !cell.trim().is_empty()).count();
        let widest = rows.iter().map(filled).max().unwrap_or(0);
        let rank =
            |(index, row): &(usize, &TextRow)| (names.known_in(row), filled(row) * 3 >= widest * 2, Reverse(*index));
        let Some((index, header)) = rows.iter().enumerate().max_by_key(rank) else { return };
        (self.titles, self.header_line) = (index, header.line);
        self.problems.extend(header.fault.map(|fault| format!("line {}: {fault}", header.line)));
        if names.known_in(header) == 0 && !names.columns.is_empty() {
            let advice = "If it has none, set `header = false`; otherwise check `separator`, or use `rename`";
            self.problems.push(format!("No header with the table's columns was found. {advice}"));
        }
        let column = |cell: &str| FileColumn { name: cell.trim().to_owned(), role: names.role_of_header(cell.trim()) };
        self.columns = header.cells.iter().map(|cell| column(cell)).collect();

        // Some programs end every row with a separator but not the header, or the other way round.
        let data = &rows[index + 1..];
        let named = self.columns.iter().rposition(|column| column.role != Role::Unnamed).map_or(0, |last| last + 1);
        let width = data.first().map_or(0, |row| row.cells.len());
        let is_padded = |row: &TextRow| row.cells.len() == width && row.cells[named..].iter().all(String::is_empty);
        if self.sheet.is_none() && width >= named.max(1) && data.iter().all(is_padded) {
            self.columns.resize(width, column(""));
        }
        if self.sheet.is_some() {
            let widest = data.iter().map(|row| row.cells.len()).fold(self.columns.len(), usize::max);
            self.columns.resize(widest, column(""));
        }
        self.ignores_unnamed = names.role_of_header("") == Role::Ignore;
        self.is_spaced = self.sheet.is_none() && is_spaced(std::slice::from_ref(header)) && is_spaced(data);
    }

    fn map_positions(&mut self, rows: &[TextRow], names: &Names<'_>) {
        let widest = rows.iter().map(|row| row.cells.len()).max().unwrap_or(0);
        if names.columns.is_empty() && names.settings.columns.is_empty() {
            let numbered = |number| FileColumn { name: format!("column_{number}"), role: Role::Ignore };
            self.columns = (1..=widest).map(numbered).collect();
            return;
        }
        let fitting_rows = |columns: &Vec<FileColumn>| match self.sheet {
            Some(_) => usize::from(columns.len() == widest),
            None => rows.iter().filter(|row| row.cells.len() == columns.len()).count(),
        };
        self.columns = names.positions().into_iter().rev().max_by_key(fitting_rows).unwrap_or_default();
        if rows.first().is_some_and(|first| first.cells.len() > 1 && names.known_in(first) == first.cells.len()) {
            self.problems.push("Its first row holds the table's column names. Remove `header = false`".to_owned());
        }
    }

    fn check_columns(&mut self, names: &Names<'_>) {
        let mut taken = HashMap::new();
        for column in &mut self.columns {
            if let Role::Load(name) = &column.role
                && let Some(earlier) = taken.insert(name.clone(), column.name.clone())
            {
                column.role =
                    Role::Problem(format!("Both `{earlier}` and `{}` would go to the column {name}", column.name));
            }
        }
        for column in names.columns.iter().filter(|column| !taken.contains_key(&column.name)) {
            match column {
                Column { identity: true, .. } | Column { computed: true, .. } | Column { has_default: true, .. } => {}
                Column { nullable: true, .. } => self.unfilled.push(column.name.clone()),
                _ => self.problems.push(format!("It has no `{}`, which the table requires", column.name)),
            }
        }
        if taken.is_empty() && !names.columns.is_empty() && self.problems.is_empty() {
            self.problems.push("None of its fields goes to a column".to_owned());
        }
    }

    #[inline]
    pub fn field<'r>(&self, record: &Record<'r>, index: usize) -> Field<'r> {
        let mut field = record.field(index);
        if self.is_spaced && index > 0 && field.kind == FieldKind::Bare {
            field.text = field.text.strip_prefix(' ').unwrap_or(field.text);
        }
        field
    }

    /// Why no row of the file can be loaded.
    pub fn refusal(&self) -> Option<String> {
        const SHOWN: usize = 5;
        let of_columns = self.columns.iter().filter_map(|column| match &column.role {
            Role::Problem(problem) => Some(problem.as_str()),
            _ => None,
        });
        let all: Vec<&str> = self.problems.iter().map(String::as_str).chain(of_columns).collect();
        let more = if all.len() > SHOWN { format!("\n… and {} more", all.len() - SHOWN) } else { String::new() };
        (!all.is_empty()).then(|| all[..all.len().min(SHOWN)].join("\n") + &more)
    }

    /// The table's columns that the file fills, in the file's order, and the field for each.
    pub fn select(&self, all: &BulkTarget) -> (Vec<usize>, BulkTarget) {
        let by_name: HashMap<_, _> = all.columns.iter().map(|column| (&column.name, column)).collect();
        let loaded = self.columns.iter().enumerate().filter_map(|(field, column)| match &column.role {
            Role::Load(name) => by_name.get(name).map(|column| (field, (*column).clone())),
            _ => None,
        });
        let (fields, columns) = loaded.unzip();
        let mut target = all.clone();
        target.columns = columns;
        (fields, target)
    }
}
