//! The window: a web view on the bundled page, which reaches the engine through three commands.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod closing;
mod commands;

use dpf_engine::{Studio, api::catalogs, home::Home};
use tauri::{App, Manager, RunEvent, Url, WebviewUrl, WebviewWindowBuilder, WindowEvent, async_runtime};

const WINDOW: &str = "main";

fn main() -> tauri::Result<()> {
    let app = tauri::Builder::default()
        .plugin(tauri_plugin_dialog::init())
        .manage(Studio::for_window(Home::find()))
        .manage(closing::Guard::default())
        .invoke_handler(tauri::generate_handler![commands::call, commands::pick_path, commands::set_unsaved])
        .setup(|app| Ok(start(app)?))
        .on_window_event(|window, event| {
            if let WindowEvent::CloseRequested { api, .. } = event {
                api.prevent_close();
                closing::request(window);
            }
        })
        .build(tauri::generate_context!())?;
    app.run(|app, event| {
        // Quitting from the macOS menu comes straight here, and cannot be put off.
        if let RunEvent::Exit = event {
            async_runtime::block_on(app.state::<Studio>().shut_down());
        }
    });
    Ok(())
}

fn start(app: &App) -> tauri::Result<()> {
    let handle = app.handle().clone();
    // Connects while the page loads. The page asks again, and shows the error if there is one.
    async_runtime::spawn(async move { catalogs::startup(&handle.state(), ()).await.map(drop) });
    #[cfg(unix)]
    async_runtime::spawn(closing::on_signal(app.handle().clone()));

    WebviewWindowBuilder::new(app, WINDOW, WebviewUrl::default())
        .title("DPF Studio")
        .inner_size(1360.0, 820.0)
        .min_inner_size(1024.0, 600.0)
        .prevent_overflow()
        .center()
        // On Windows, Tauri's handler would swallow the page's own drag and drop.
        .disable_drag_drop_handler()
        .on_navigation(is_own_page)
        .build()
        .map(drop)
}

/// `about:` is a frame whose content the page supplies, such as a mail preview.
fn is_own_page(url: &Url) -> bool {
    let own = if cfg!(windows) { ("http", Some("tauri.localhost")) } else { ("tauri", Some("localhost")) };
    url.scheme() == "about" || ((url.scheme(), url.host_str()) == own && url.port().is_none())
}
