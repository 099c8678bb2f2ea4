//! Passwords: from the environment or the keychain, and never from a catalog.

use std::{
    collections::BTreeMap,
    sync::{Mutex, MutexGuard, PoisonError},
};

use dpf_model::password_variable;
use serde::Serialize;
use specta::Type;
use tokio::task::spawn_blocking;

const SERVICE: &str = "DPF Studio";

/// Passwords entered on a machine whose keychain would not take them.
fn remembered() -> MutexGuard<'static, BTreeMap<String, String>> {
    static REMEMBERED: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());
    REMEMBERED.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum PasswordSource {
    Environment,
    Keychain,
    /// There is no keychain, so it is forgotten when the window closes.
    Memory,
}

/// `name` is a connection's, `smtp` or `catalog`. `account` names the server and user, so that
/// a changed URL never sends a stored password to another host.
pub async fn find(name: &str, account: &str) -> Option<(String, PasswordSource)> {
    if let Ok(password) = std::env::var(password_variable(name)) {
        return Some((password, PasswordSource::Environment));
    }
    if let Some(password) = remembered().get(account) {
        return Some((password.clone(), PasswordSource::Memory));
    }
    let account = account.to_owned();
    let stored = spawn_blocking(move || keyring::Entry::new(SERVICE, &account)?.get_password()).await;
    Some((stored.ok()?.ok()?, PasswordSource::Keychain))
}

pub async fn store(account: &str, password: &str) -> PasswordSource {
    let (own_account, own_password) = (account.to_owned(), password.to_owned());
    let stored = spawn_blocking(move || keyring::Entry::new(SERVICE, &own_account)?.set_password(&own_password)).await;
    if matches!(stored, Ok(Ok(()))) {
        remembered().remove(account);
        PasswordSource::Keychain
    } else {
        remembered().insert(account.to_owned(), password.to_owned());
        PasswordSource::Memory
    }
}
