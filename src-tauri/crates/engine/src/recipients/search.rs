use dpf_db::{Dialect, Param};
use dpf_model::name_key;

const MOST_WORDS: usize = 12;
const LONGEST_WORD: usize = 300;

/// The conditions of a `where`, with their arguments.
#[derive(Default)]
pub(crate) struct Conditions {
    parts: Vec<String>,
    pub params: Vec<Param>,
}

impl Conditions {
    /// Every word is somewhere in one of these lower-case columns, so "Desk, Payroll" finds "Payroll Desk".
    pub fn search(dialect: Dialect, text: &str, columns: &[&str]) -> Self {
        let mut conditions = Self::default();
        // Not LIKE, whose ESCAPE Babelfish gets wrong on these columns.
        let holds = |column: &&str| match dialect {
            Dialect::Mssql => format!("charindex(?, {column}) > 0"),
            Dialect::Postgres => format!("strpos({column}, ?) > 0"),
            Dialect::Sqlite => format!("instr({column}, ?) > 0"),
        };
        let any = format!("({})", columns.iter().map(holds).collect::<Vec<_>>().join(" or "));
        let text = name_key(text);
        let words = text.split(|c: char| c.is_whitespace() || ",;<>\"".contains(c)).filter(|word| !word.is_empty());
        for word in words.take(MOST_WORDS) {
            let word = Param::from(word.chars().take(LONGEST_WORD).collect::<String>());
            conditions.add(&any, vec![word; columns.len()]);
        }
        conditions
    }

    pub fn add(&mut self, condition: &str, params: impl IntoIterator<Item = Param>) {
        self.parts.push(condition.to_owned());
        self.params.extend(params);
    }

    pub fn sql(&self) -> String {
        if self.parts.is_empty() { "1 = 1".to_owned() } else { self.parts.join(" and ") }
    }
}

/// The inside of an `in (...)`, which matches nothing when there are no ids.
pub(super) fn id_list(ids: impl IntoIterator<Item = i32>) -> String {
    let ids: Vec<String> = ids.into_iter().map(|id| id.to_string()).collect();
    if ids.is_empty() { "0".to_owned() } else { ids.join(", ") }
}
