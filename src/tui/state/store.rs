//! The folder in which the state is kept between runs. It holds users' text, so only they may read it.

use super::{State, version_1};
use crate::tui::{App, recent::Recent};
use anyhow::{Context, Result, anyhow, ensure};
use etcetera::{BaseStrategy, base_strategy::Xdg};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::{
    fs::{self, DirBuilder},
    io::{ErrorKind, Write},
    num::NonZeroUsize,
    path::PathBuf,
};

/// The latest is `state.json`, and the earlier ones are `state.2.json` and so on.
const MAX_STATES: usize = 8;
const RECENT: &str = "recent.json";

/// The contents of a file that has a `version`.
trait Stored: Serialize + DeserializeOwned {
    const VERSION: u32;

    fn parse(_version: u32, bytes: &[u8]) -> serde_json::Result<Self> {
        serde_json::from_slice(bytes)
    }
}

impl Stored for Recent {
    const VERSION: u32 = 1;
}

impl Stored for State {
    const VERSION: u32 = 2;

    fn parse(version: u32, bytes: &[u8]) -> serde_json::Result<Self> {
        if version == 1 { version_1::migrate(serde_json::from_slice(bytes)?) } else { serde_json::from_slice(bytes) }
    }
}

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

    /// The latest state, or with a `number` past 1 an earlier one.
    pub fn state(&self, number: NonZeroUsize) -> Result<State> {
        let name = state_file(number.get());
        let path = self.folder.join(&name);
        let state = self.read(&name).with_context(|| format!("cannot resume from {}", path.display()))?;
        state.ok_or_else(|| match &self.saved_states()[..] {
            [] => anyhow!("there is nothing to resume: {} is written when the explorer ends", path.display()),
            saved => {
                let line = |(number, state): &(usize, Option<State>)| {
                    format!(
                        "\n  --resume {number}  {}",
                        state.as_ref().map_or_else(|| "damaged".to_owned(), State::summary)
                    )
                };
                anyhow!(
                    "there is no saved state {number}; these are saved:{}",
                    String::from_iter(saved.iter().map(line))
                )
            }
        })
    }

    /// Each state's number, with the state unless its file is damaged.
    fn saved_states(&self) -> Vec<(usize, Option<State>)> {
        let numbers = (1..=MAX_STATES).filter(|&number| self.folder.join(state_file(number)).exists());
        numbers.map(|number| (number, self.read(&state_file(number)).ok().flatten())).collect()
    }

    /// Whether the explorer has never saved a state here.
    pub fn is_empty(&self) -> bool {
        !self.folder.join(state_file(1)).exists()
    }

    /// A list that cannot be read is only a convenience lost.
    pub fn recent(&self) -> Recent {
        self.read(RECENT).ok().flatten().unwrap_or_default()
    }

    pub fn save(&self, app: &App) -> Result<()> {
        let mut recent = self.recent();
        recent.merge(&app.session.recent);
        let saved = app.state_to_save().map_or(Ok(()), |state| self.push(&state)).and(self.write(RECENT, &recent));
        saved.with_context(|| format!("cannot save the state in {}", self.folder.display()))
    }

    /// Makes `state` the latest. It takes the place of one with the same text and files, or else of the oldest.
    fn push(&self, state: &State) -> Result<()> {
        self.bytes_of::<State>(&state_file(1))?;
        let draft = self.draft(state)?;
        let is_free = |number: &usize| match self.read::<State>(&state_file(*number)) {
            Ok(saved) => saved.is_none_or(|saved| saved.has_same_input(state)),
            Err(_) => false,
        };
        let free = (1..=MAX_STATES).find(is_free).unwrap_or(MAX_STATES);
        for number in (1..free).rev() {
            fs::rename(self.folder.join(state_file(number)), self.folder.join(state_file(number + 1)))?;
        }
        draft.persist(self.folder.join(state_file(1))).map_err(|failure| failure.error)?;
        Ok(())
    }

    /// The bytes of a file, if there is one that this version may read or replace.
    fn bytes_of<T: Stored>(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let bytes = match fs::read(self.folder.join(name)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read?,
        };
        if let Ok(Version { version }) = serde_json::from_slice(&bytes) {
            ensure!(version <= T::VERSION, "{name} has version {version}, from a newer mergewalk than this one");
        }
        Ok(Some(bytes))
    }

    fn read<T: Stored>(&self, name: &str) -> Result<Option<T>> {
        let parse = |bytes: Vec<u8>| T::parse(serde_json::from_slice::<Version>(&bytes)?.version, &bytes);
        self.bytes_of::<T>(name)?.map(parse).transpose().context("it is damaged")
    }

    fn write<T: Stored>(&self, name: &str, contents: &T) -> Result<()> {
        self.bytes_of::<T>(name)?;
        self.draft(contents)?.persist(self.folder.join(name)).map_err(|failure| failure.error)?;
        Ok(())
    }

    fn draft<T: Stored>(&self, contents: &T) -> Result<tempfile::NamedTempFile> {
        let mut folders = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
        folders.recursive(true).create(&self.folder)?;
        // A temporary file is its owner's alone.
        let mut draft = tempfile::NamedTempFile::new_in(&self.folder)?;
        draft.write_all(&serde_json::to_vec(&Versioned { version: T::VERSION, contents })?)?;
        Ok(draft)
    }
}

fn state_file(number: usize) -> String {
    if number == 1 { "state.json".to_owned() } else { format!("state.{number}.json") }
}
