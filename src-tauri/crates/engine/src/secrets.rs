//! Passwords: from the environment or the keychain, and never from a catalog.

use std::{
    collections::BTreeMap,
    sync::{Mutex, MutexGuard, PoisonError},
};

use dpf_model::password_variable;
use serde::Serialize;
use specta::Type;
use tokio::task::spawn_blocking;

use crate::{ApiError, Result};

const SERVICE: &str = "DPF Studio";

/// Passwords entered on a machine whose keychain would not take them.
fn remembered() -> MutexGuard<'static, BTreeMap<String, String>> {
    static REMEMBERED: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());
    REMEMBERED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether the keychain had a password for an account when it was last asked.
fn in_keychain() -> MutexGuard<'static, BTreeMap<String, bool>> {
    static IN_KEYCHAIN: Mutex<BTreeMap<String, bool>> = Mutex::new(BTreeMap::new());
    IN_KEYCHAIN.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum PasswordSource {
    Environment,
    Keychain,
    /// There is no keychain, so it is forgotten when the window closes.
    Memory,
}

/// The keychain blocks, and may wait for its owner to unlock it.
async fn with_entry<T: Send + 'static>(
    account: &str,
    act: impl FnOnce(keyring::Entry) -> keyring::Result<T> + Send + 'static,
) -> keyring::Result<T> {
    let account = account.to_owned();
    let acting = spawn_blocking(move || act(keyring::Entry::new(SERVICE, &account)?));
    acting.await.unwrap_or_else(|error| Err(keyring::Error::PlatformFailure(error.into())))
}

fn outside_keychain(name: &str, account: &str) -> Option<(String, PasswordSource)> {
    match std::env::var(password_variable(name)) {
        Ok(password) => Some((password, PasswordSource::Environment)),
        Err(_) => Some((remembered().get(account)?.clone(), PasswordSource::Memory)),
    }
}

/// `name` is a connection's, `smtp` or `catalog`. `account` names the server and user, so that
/// a changed URL never sends a stored password to another host.
pub async fn find(name: &str, account: &str) -> Option<(String, PasswordSource)> {
    match outside_keychain(name, account) {
        Some(found) => Some(found),
        None => entered_for(account).await,
    }
}

/// Only what was entered for this very server and user, since a variable goes by a name alone.
pub async fn entered_for(account: &str) -> Option<(String, PasswordSource)> {
    if let Some(password) = remembered().get(account) {
        return Some((password.clone(), PasswordSource::Memory));
    }
    let stored = with_entry(account, |entry| entry.get_password()).await.ok();
    in_keychain().insert(account.to_owned(), stored.is_some());
    Some((stored?, PasswordSource::Keychain))
}

/// For screens, which ask at every refresh: a locked keychain must not prompt each time.
pub async fn source(name: &str, account: &str) -> Option<PasswordSource> {
    let known = in_keychain().get(account).copied();
    match (outside_keychain(name, account), known) {
        (None, Some(is_stored)) => is_stored.then_some(PasswordSource::Keychain),
        _ => find(name, account).await.map(|(_, source)| source),
    }
}

pub async fn store(account: &str, password: &str) -> PasswordSource {
    let own_password = password.to_owned();
    if with_entry(account, move |entry| entry.set_password(&own_password)).await.is_ok() {
        remembered().remove(account);
        in_keychain().insert(account.to_owned(), true);
        PasswordSource::Keychain
    } else {
        remembered().insert(account.to_owned(), password.to_owned());
        PasswordSource::Memory
    }
}

pub async fn forget(account: &str) -> Result<()> {
    let was_remembered = remembered().remove(account).is_some();
    in_keychain().remove(account);
    match with_entry(account, |entry| entry.delete_credential()).await {
        Ok(()) | Err(keyring::Error::NoEntry) => Ok(()),
        Err(_) if was_remembered => Ok(()),
        Err(error) => Err(ApiError::failed(format!("The keychain would not delete the password: {error}"))),
    }
}
