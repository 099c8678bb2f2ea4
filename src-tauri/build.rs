use tauri_build::{AppManifest, Attributes};

fn main() {
    // Once listed here, a command is refused unless a capability allows it.
    let commands = AppManifest::new().commands(&["call", "pick_path", "set_unsaved"]);
    if let Err(error) = tauri_build::try_build(Attributes::new().app_manifest(commands)) {
        panic!("{error:#}");
    }
}
