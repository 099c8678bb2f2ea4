//! Runs a step's SQL through sp_executesql, batch by batch, with the process's parameters as values.

use std::collections::{BTreeMap, HashSet};

use dpf_db::{
    Dialect,
    script::{Statement, TokenKind, split, tokenize},
};
use dpf_model::Scalar;

use super::{Refusal, Writer};
use crate::tsql::spelling::{quote, text};

/// Settings that change what later statements do, and that end with the sp_executesql call that made them.
const SESSION_SETTINGS: &[&str] = &[
    "ansi_defaults",
    "ansi_null_dflt_off",
    "ansi_null_dflt_on",
    "ansi_nulls",
    "ansi_padding",
    "ansi_warnings",
    "arithabort",
    "arithignore",
    "concat_null_yields_null",
    "datefirst",
    "dateformat",
    "deadlock_priority",
    "identity_insert",
    "implicit_transactions",
    "language",
    "lock_timeout",
    "noexec",
    "numeric_roundabort",
    "parseonly",
    "quoted_identifier",
    "rowcount",
    "textsize",
    "transaction",
    "xact_abort",
];
/// Every driver runs with these on.
const ALREADY_ON: &[&str] = &["ansi_nulls", "quoted_identifier", "ansi_padding", "ansi_warnings", "arithabort"];

/// The type that the engine gives the same value, and the value.
fn typed(value: &Scalar) -> (String, String) {
    match value {
        Scalar::Bool(flag) => ("bit".to_owned(), u8::from(*flag).to_string()),
        Scalar::Text(words) => (format!("nvarchar({})", if words.len() > 4000 { "max" } else { "4000" }), text(words)),
        Scalar::Number(number) => match number.as_i64() {
            Some(whole) => (if i32::try_from(whole).is_ok() { "int" } else { "bigint" }.to_owned(), whole.to_string()),
            None => {
                let digits = number.as_f64().map_or_else(|| number.to_string(), |float| float.to_string());
                let scale = digits.split_once('.').map_or(0, |(_, fraction)| fraction.len());
                (format!("decimal({}, {scale})", digits.bytes().filter(u8::is_ascii_digit).count()), digits)
            }
        },
    }
}

pub(super) fn declare_parameter((name, value): (&String, &Scalar)) -> String {
    let (type_name, literal) = typed(value);
    format!("declare @p_{name} {type_name} = {literal};")
}

fn defines_module(batch: &Statement<'_>) -> bool {
    batch.starts_with(&["create", "alter"])
        && batch.tokens.iter().take(4).any(|token| token.is_any(&["proc", "procedure", "function", "trigger", "view"]))
}

/// The engine's batches share a session's temporary tables and settings; a driver's cannot.
fn refuse_shared_state(batches: &[Statement<'_>]) -> Result<(), Refusal> {
    let mut earlier = HashSet::new();
    for (index, batch) in batches.iter().enumerate().filter(|(_, batch)| !defines_module(batch)) {
        let temporary = batch.tokens.iter().map(|token| token.text.trim_matches(['[', ']', '"']).to_lowercase());
        let temporary: HashSet<String> =
            temporary.filter(|name| name.starts_with('#') && !name.starts_with("##")).collect();
        if let Some(name) = temporary.intersection(&earlier).min() {
            return Err(format!("uses {name} on both sides of a GO, and in a driver it would end with its batch"));
        }
        earlier.extend(temporary);
        let sets = batch.tokens.windows(3).find(|words| {
            words[0].is("set")
                && words[1].is_any(SESSION_SETTINGS)
                && !(words[1].is_any(ALREADY_ON) && words[2].is("on"))
        });
        let uses = batch.tokens.windows(2).find(|words| words[0].is("use") && !words[1].is_any(&["hint", "plan"]));
        if let Some(words) = sets.or(uses).filter(|_| index + 1 < batches.len()) {
            let statement = format!("{} {}", words[0].text.to_uppercase(), words[1].text);
            return Err(format!("has {statement} before a GO, and in a driver it would end with its batch"));
        }
    }
    Ok(())
}

impl Writer<'_> {
    pub(super) fn script(&mut self, sql: &str) -> Result<(), Refusal> {
        let batches = split(sql, Dialect::Mssql);
        refuse_shared_state(&batches)?;
        for batch in &batches {
            let loops_commits = batch.tokens.windows(5).enumerate().any(|(start, words)| {
                words[0].is("while")
                    && words.iter().any(|word| word.is("@@trancount"))
                    && batch.tokens[start..].iter().take(9).any(|word| word.is("commit"))
            });
            if loops_commits && self.step.transaction && !defines_module(batch) {
                return Err("has a loop of COMMITs, which would end the step's transaction".to_owned());
            }
            let call = self.prepare(batch.text.trim(), !defines_module(batch), false);
            if batch.times == 1 {
                self.say(call);
            } else {
                self.say(format!("set @dpf_left = {};", batch.times));
                self.say(format!("while @dpf_left > 0 begin {call} set @dpf_left = @dpf_left - 1; end;"));
            }
        }
        Ok(())
    }

    /// Puts `sql` in a variable and returns the statement that runs it. With `counts`, it may set @dpf_read.
    pub(super) fn prepare(&mut self, sql: &str, binds: bool, counts: bool) -> String {
        let (mut spelled, mut copied, mut used) = (String::new(), 0, BTreeMap::new());
        for token in tokenize(sql, Dialect::Mssql).filter(|token| binds && token.kind == TokenKind::Variable) {
            let mut parameters = self.runnable.process.parameters.iter();
            if let Some((name, value)) = parameters.find(|(name, _)| name.eq_ignore_ascii_case(&token.text[1..])) {
                spelled.extend([&sql[copied..token.start], "@", name.as_str()]);
                copied = token.end();
                used.insert(name, (format!("@{name} {}", typed(value).0), format!("@{name} = @p_{name}")));
            }
        }
        self.say(format!("set @dpf_sql = {};", text(&(spelled + &sql[copied..]))));

        let count = counts.then(|| ("@dpf_read bigint output".to_owned(), "@dpf_read = @dpf_read output".to_owned()));
        let (declared, passed): (Vec<String>, Vec<String>) = used.into_values().chain(count).unzip();
        let place = if self.is_home { String::new() } else { format!("{}.sys.", quote(self.database)) };
        match declared.as_slice() {
            [] => format!("exec {place}sp_executesql @dpf_sql;"),
            _ => format!("exec {place}sp_executesql @dpf_sql, N'{}', {};", declared.join(", "), passed.join(", ")),
        }
    }
}
