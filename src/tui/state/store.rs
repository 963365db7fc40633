//! The folder in which the state is kept between runs. It holds users' text, so only they may read it.

use super::{Recent, State};
use crate::tui::App;
use anyhow::{Context, Result, anyhow, ensure};
use etcetera::{BaseStrategy, base_strategy::Xdg};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::{
    fs::{self, DirBuilder},
    io::{ErrorKind, Write},
    path::PathBuf,
};

const VERSION: u32 = 1;
const STATE: &str = "state.json";
const RECENT: &str = "recent.json";

#[derive(Serialize)]
struct Versioned<'a, T> {
    version: u32,
    #[serde(flatten)]
    contents: &'a T,
}

#[derive(Deserialize)]
struct Version {
    version: u32,
}

pub struct Store {
    folder: PathBuf,
}

impl Store {
    /// `mergewalk` in `XDG_STATE_HOME`, or in `~/.local/state`.
    pub fn of_user() -> Result<Store> {
        let base = Xdg::new().ok().and_then(|folders| folders.state_dir());
        Ok(Store { folder: base.context("there is no home folder to keep the state in")?.join("mergewalk") })
    }

    pub fn state(&self) -> Result<State> {
        let path = self.folder.join(STATE);
        let state = self.read(STATE).with_context(|| format!("cannot resume from {}", path.display()))?;
        state.ok_or_else(|| anyhow!("there is nothing to resume: {} is written when the explorer ends", path.display()))
    }

    /// A list that cannot be read is only a convenience lost.
    pub fn recent(&self) -> Recent {
        self.read(RECENT).ok().flatten().unwrap_or_default()
    }

    pub fn save(&self, app: &App) -> Result<()> {
        let mut recent = self.recent();
        recent.merge(&app.session.recent);
        let saved = self.write(STATE, &State::of(app)).and(self.write(RECENT, &recent));
        saved.with_context(|| format!("cannot save the state in {}", self.folder.display()))
    }

    /// The bytes of a file, if there is one that this version may read or replace.
    fn bytes_of(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let bytes = match fs::read(self.folder.join(name)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read?,
        };
        if let Ok(Version { version }) = serde_json::from_slice(&bytes) {
            ensure!(version <= VERSION, "{name} has version {version}, from a newer mergewalk than this one");
        }
        Ok(Some(bytes))
    }

    fn read<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let parse =
            |bytes: Vec<u8>| serde_json::from_slice::<Version>(&bytes).and_then(|_| serde_json::from_slice(&bytes));
        self.bytes_of(name)?.map(parse).transpose().context("it is damaged")
    }

    fn write(&self, name: &str, contents: &impl Serialize) -> Result<()> {
        self.bytes_of(name)?;
        let mut folders = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
        folders.recursive(true).create(&self.folder)?;
        // A temporary file is its owner's alone.
        let mut draft = tempfile::NamedTempFile::new_in(&self.folder)?;
        draft.write_all(&serde_json::to_vec(&Versioned { version: VERSION, contents })?)?;
        draft.persist(self.folder.join(name)).map_err(|failure| failure.error)?;
        Ok(())
    }
}
