//! Writes `ui/src/api/bindings.ts` from the engine's API, or with `--check` fails if that file is stale.

use std::{error::Error, fs};

use specta_typescript::Typescript;

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../ui/src/api/bindings.ts");

fn main() -> Result<(), Box<dyn Error>> {
    let (types, lists) = dpf_engine::api::types();
    let exported = Typescript::default().export(&types, specta_serde::Format)?;
    // specta makes a field optional when Rust has a default for it, but the engine always sends every field.
    let text = format!("{}\nexport type Operations = {};\n", exported.replace("?:", ":"), lists.join(" & "));
    if !std::env::args().any(|argument| argument == "--check") {
        fs::write(PATH, text)?;
    } else if fs::read_to_string(PATH)? != text {
        return Err("ui/src/api/bindings.ts is stale: run `npm run bindings`".into());
    }
    Ok(())
}
