//! Registers the business errors with the server, so that RAISERROR can name them by number.

use dpf_model::{BusinessError, Kind};

use super::spelling::text;
use crate::{ApiError, Result, catalog::Db, definitions};

/// `sp_addmessage` cuts a longer text without a word.
const MESSAGE_CHARACTERS: usize = 255;

const HEAD: &str = "\
-- Registers DPF Studio's business errors. It needs sysadmin or serveradmin, and can be run again.
-- Warnings have severity 16 too: CATCH ignores 10 and below, and the catalog decides which errors only warn.
declare @text nvarchar(255);
";

pub async fn message_script(db: &mut Db) -> Result<String> {
    let stored = definitions::list(db, Kind::BusinessError).await?;
    let mut errors: Vec<BusinessError> = stored.into_iter().filter_map(|own| own.definition.try_into().ok()).collect();
    errors.sort_by_key(|error| error.number);
    errors.iter().try_fold(HEAD.to_owned(), |script, error| Ok(script + &registration(error)?))
}

fn registration(error: &BusinessError) -> Result<String> {
    let (number, (texts, letters)) = (error.number, error.pieces());
    let mut placeholders = letters.iter().map(|letter| format!("%{letter}"));
    let message: String =
        texts.iter().map(|plain| plain.replace('%', "%%") + &placeholders.next().unwrap_or_default()).collect();
    if message.encode_utf16().count() > MESSAGE_CHARACTERS {
        return Err(ApiError::invalid(format!(
            "Business error {number} has more than {MESSAGE_CHARACTERS} characters once each % is doubled. Shorten it"
        )));
    }
    Ok(format!(
        "\nset @text = {};\nexec master.sys.sp_addmessage @msgnum = {number}, @severity = 16, @msgtext = @text, \
         @lang = N'us_english', @replace = 'replace';\n",
        text(&message)
    ))
}
