//! A React page with one heading, against which the benchmark times our launch. The benchmark bundles page.js first.

fn main() -> tauri::Result<()> {
    tauri::Builder::default().run(tauri::generate_context!("examples/empty/tauri.conf.json"))
}
