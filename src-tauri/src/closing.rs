//! Asks before closing loses anything, and stops this window's runs on their servers before the program ends.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use dpf_engine::Studio;
use tauri::{AppHandle, Manager, Window, async_runtime};
use tauri_plugin_dialog::{DialogExt, MessageDialogButtons, MessageDialogKind};

#[derive(Default)]
pub struct Guard {
    unsaved: AtomicBool,
    asking: AtomicBool,
    stopping: AtomicBool,
}

impl Guard {
    pub fn set_unsaved(&self, unsaved: bool) {
        self.unsaved.store(unsaved, Relaxed);
    }
}

/// What closing now would cost, and the words on the button that accepts it.
fn question(runs: usize, unsaved: bool) -> Option<(String, &'static str)> {
    const UNSAVED: &str = "Your changes have not been saved.";
    let running = match runs {
        0 => return unsaved.then(|| (UNSAVED.to_owned(), "Discard and close")),
        1 => "A run that this window started is still going. Closing cancels it.".to_owned(),
        _ => format!("{runs} runs that this window started are still going. Closing cancels them."),
    };
    Some((if unsaved { format!("{running}\n\n{UNSAVED}") } else { running }, "Stop and close"))
}

pub fn request(window: &Window) {
    let (app, guard) = (window.app_handle().clone(), window.state::<Guard>());
    let asked = question(window.state::<Studio>().active_runs(), guard.unsaved.load(Relaxed));
    let Some((message, accept)) = asked.filter(|_| !guard.stopping.load(Relaxed)) else { return stop(app) };
    if guard.asking.swap(true, Relaxed) {
        return;
    }
    let buttons = MessageDialogButtons::OkCancelCustom(accept.to_owned(), "Keep open".to_owned());
    let dialog = window.dialog().message(message).parent(window).title("Close DPF Studio?");
    dialog.kind(MessageDialogKind::Warning).buttons(buttons).show(move |agreed| {
        app.state::<Guard>().asking.store(false, Relaxed);
        if agreed {
            stop(app);
        }
    });
}

/// A second request leaves at once, in case a server does not answer. The run is then closed as after a crash.
fn stop(app: AppHandle) {
    if app.state::<Guard>().stopping.swap(true, Relaxed) {
        std::process::exit(1);
    }
    if let Some(window) = app.get_webview_window(crate::WINDOW) {
        let _ = window.set_title("Stopping runs. Close again to leave at once");
    }
    async_runtime::spawn(async move {
        app.state::<Studio>().shut_down().await;
        app.exit(0);
    });
}

/// Nobody is there to ask when the system, or Ctrl+C in a terminal, ends the program.
#[cfg(unix)]
pub async fn on_signal(app: AppHandle) -> std::io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    loop {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
        stop(app.clone());
    }
}
