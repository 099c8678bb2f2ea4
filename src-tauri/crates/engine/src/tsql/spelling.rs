//! Puts users' text into a script so that it stays text.

use dpf_db::Dialect;

/// An expression for exactly this text. It is cut where SQL Server would join two lines at a backslash,
/// and where sqlcmd would see a `$(variable)`.
pub(super) fn text(value: &str) -> String {
    let whole = Dialect::Mssql.text_literal(value);
    let cut = whole.replace("\\\n", "\\' + N'\n").replace("\\\r", "\\' + N'\r").replace("$(", "$' + N'(");
    // Without a (max) operand, + stops at 4,000 characters.
    if cut == whole { whole } else { format!("cast(N'' as nvarchar(max)) + {cut}") }
}
