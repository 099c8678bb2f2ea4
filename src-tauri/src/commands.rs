use std::path::PathBuf;

use dpf_engine::{ApiError, Result, Studio, api};
use serde::Deserialize;
use serde_json::Value;
use tauri::{AppHandle, Manager, State, Window, async_runtime};
use tauri_plugin_dialog::DialogExt;
use tokio::sync::oneshot;

use crate::closing::Guard;

#[tauri::command]
pub async fn call(app: AppHandle, operation: String, input: Value) -> Result<Value> {
    // In a task of its own, a panic becomes an error instead of an answer that never comes.
    let answer = async_runtime::spawn(async move { api::call(&app.state::<Studio>(), &operation, input).await });
    answer.await.map_err(|error| ApiError::failed(error.to_string()))?
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum PathMode {
    Open,
    Save,
    Folder,
}

#[derive(Deserialize)]
pub struct PathRequest {
    mode: PathMode,
    title: String,
    extensions: Vec<String>,
    file_name: Option<String>,
}

/// `None` when the dialog is dismissed.
#[tauri::command]
pub async fn pick_path(window: Window, request: PathRequest) -> Option<PathBuf> {
    let mut dialog = window.dialog().file().set_parent(&window).set_title(request.title);
    if !request.extensions.is_empty() {
        let extensions: Vec<&str> = request.extensions.iter().map(String::as_str).collect();
        dialog = dialog.add_filter(extensions.join(", "), &extensions).add_filter("All files", &["*"]);
    }
    if let Some(name) = request.file_name {
        dialog = dialog.set_file_name(name);
    }
    let (sender, picked) = oneshot::channel();
    let answer = |path| drop(sender.send(path));
    match request.mode {
        PathMode::Open => dialog.pick_file(answer),
        PathMode::Save => dialog.save_file(answer),
        PathMode::Folder => dialog.pick_folder(answer),
    }
    picked.await.ok()??.into_path().ok()
}

#[tauri::command]
pub fn set_unsaved(guard: State<'_, Guard>, unsaved: bool) {
    guard.set_unsaved(unsaved);
}
