//! Puts users' text into a script so that it stays text.

use dpf_db::Dialect;

use crate::{ApiError, Result, embedded};

/// An expression for exactly this text. It is cut where SQL Server would join two lines at a backslash,
/// and where sqlcmd would see a `$(variable)`.
pub(super) fn text(value: &str) -> String {
    let whole = Dialect::Mssql.text_literal(value);
    let cut = whole.replace("\\\n", "\\' + N'\n").replace("\\\r", "\\' + N'\r").replace("$(", "$' + N'(");
    // Without a (max) operand, + stops at 4,000 characters.
    if cut == whole { whole } else { format!("cast(N'' as nvarchar(max)) + {cut}") }
}

pub(super) fn optional_text(value: Option<&str>) -> String {
    value.map_or_else(|| "null".to_owned(), text)
}

pub(super) fn quote(name: &str) -> String {
    Dialect::Mssql.quote(name)
}

/// Fills one of `sql/templates`. The values must already be spelled as T-SQL.
pub(super) fn render(template: &str, values: &minijinja::Value) -> Result<String> {
    let source = embedded::files("templates", "j2").into_iter().find(|(name, _)| *name == template);
    let (_, source) = source.ok_or_else(|| ApiError::failed(format!("There is no template `{template}`")))?;
    let mut environment = minijinja::Environment::new();
    environment.set_trim_blocks(true);
    environment.set_keep_trailing_newline(true);
    environment.render_str(source, values).map_err(|error| ApiError::failed(format!("Template `{template}`: {error}")))
}

#[cfg(test)]
mod tests {
    use dpf_db::script::{TokenKind, tokenize};
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_text_comes_back_from_its_literals(value in "[a'\\\\\n\r$(é;-]{0,24}") {
            let spelled = text(&value);
            prop_assert!(["\\\n", "\\\r", "$("].iter().all(|trap| !spelled.contains(trap)));
            let literals = tokenize(&spelled, Dialect::Mssql).filter(|token| token.kind == TokenKind::Quoted);
            let read: String = literals.map(|token| token.text[1..token.text.len() - 1].replace("''", "'")).collect();
            prop_assert_eq!(read, value);
        }
    }
}
