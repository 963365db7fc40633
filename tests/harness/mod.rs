//! Runs the built program as its users do. Every group of tests shares this.
#![allow(dead_code, reason = "each group uses a part of it")]

use serde_json::Value;
use std::{fs, path::Path, process::Command};
use tempfile::TempDir;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_mergewalk");

#[derive(Debug, PartialEq, Eq)]
pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    /// Runs a command to its end, with `input` on its standard input.
    pub fn of(command: Command, input: impl AsRef<[u8]>) -> Ran {
        let output = assert_cmd::Command::from_std(command).write_stdin(input.as_ref()).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { code: output.status.code().unwrap(), out, err }
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    #[track_caller]
    pub fn assert_refused(&self, cause: &str) {
        assert!(self.code == 2 && self.out.is_empty() && self.err.contains(cause), "{self:?}");
    }
}

/// The program in a working folder. It does not go to the hub.
pub fn program(folder: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(PROGRAM);
    command.current_dir(folder).env("HF_HUB_OFFLINE", "1").args(args);
    command
}

pub fn run_in(folder: &Path, args: &[&str], input: impl AsRef<[u8]>) -> Ran {
    Ran::of(program(folder, args), input)
}

pub fn run(args: &[&str], input: impl AsRef<[u8]>) -> Ran {
    run_in(Path::new(env!("CARGO_MANIFEST_DIR")), args, input)
}

/// Arguments that have no spaces in them.
pub fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

pub fn folder_with(files: &[(&str, &[u8])]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    folder
}
