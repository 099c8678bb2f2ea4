//! This user's own folder and settings, which no catalog holds.

use std::{collections::BTreeMap, fs, io, io::Write, path::PathBuf};

use serde::{Deserialize, Serialize};

use crate::{ApiError, Result};

#[derive(Debug, Clone)]
pub struct Home(pub PathBuf);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// Catalogs that the window has opened, the latest first.
    pub catalogs: Vec<String>,
    /// Catalogs whose schedules the window fires while it is open.
    pub scheduling: Vec<String>,
    /// Catalogs whose command steps run here, each with the programs allowed; none listed means any.
    pub commands: BTreeMap<String, Vec<String>>,
}

impl Home {
    /// `DPF_HOME`, or a folder in the user's data folder.
    pub fn find() -> Self {
        let chosen = std::env::var_os("DPF_HOME").map(PathBuf::from);
        Self(chosen.unwrap_or_else(|| dirs::data_local_dir().unwrap_or_default().join("dpf-studio")))
    }

    pub fn default_catalog(&self) -> String {
        self.0.join("catalog.db").to_string_lossy().into_owned()
    }

    pub fn demo_catalog(&self) -> String {
        self.0.join("demo").join("demo.db").to_string_lossy().into_owned()
    }

    fn settings_file(&self) -> PathBuf {
        self.0.join("settings.json")
    }

    pub fn settings(&self) -> Result<Settings> {
        let path = self.settings_file();
        match fs::read(&path) {
            Ok(bytes) => serde_json::from_slice(&bytes).map_err(|error| ApiError::file("read", &path, &error)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Settings::default()),
            Err(error) => Err(ApiError::file("read", &path, &error)),
        }
    }

    pub fn change_settings(&self, change: impl FnOnce(&mut Settings)) -> Result<()> {
        let mut settings = self.settings()?;
        change(&mut settings);
        let write = || -> io::Result<()> {
            fs::create_dir_all(&self.0)?;
            let mut file = tempfile::NamedTempFile::new_in(&self.0)?;
            file.write_all(&serde_json::to_vec_pretty(&settings)?)?;
            file.persist(self.settings_file())?;
            Ok(())
        };
        write().map_err(|error| ApiError::file("write", &self.settings_file(), &error))
    }
}

/// Who is acting, for the log.
pub fn user_name() -> String {
    whoami::username().unwrap_or_else(|_| "unknown".to_owned())
}

pub fn machine_name() -> String {
    whoami::hostname().unwrap_or_else(|_| "unknown".to_owned())
}
