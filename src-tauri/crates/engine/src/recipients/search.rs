use dpf_db::Param;
use dpf_model::name_key;

const MOST_WORDS: usize = 12;
const LONGEST_WORD: usize = 300;

/// The conditions of a `where`, with their arguments.
#[derive(Default)]
pub(super) struct Conditions {
    parts: Vec<String>,
    pub params: Vec<Param>,
}

impl Conditions {
    /// Every word is somewhere in one of these lower-case columns, so "Desk, Payroll" finds "Payroll Desk".
    pub fn search(text: &str, columns: &[&str]) -> Self {
        let mut conditions = Self::default();
        let any: Vec<String> = columns.iter().map(|column| format!("{column} like ? escape '!'")).collect();
        let text = name_key(text);
        let words = text.split(|c: char| c.is_whitespace() || ",;<>\"".contains(c)).filter(|word| !word.is_empty());
        for word in words.take(MOST_WORDS) {
            let escaped =
                word.chars().take(LONGEST_WORD).flat_map(|c| "!%_[".contains(c).then_some('!').into_iter().chain([c]));
            let pattern = Param::from(format!("%{}%", escaped.collect::<String>()));
            conditions.add(&format!("({})", any.join(" or ")), vec![pattern; columns.len()]);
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
