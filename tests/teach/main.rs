//! Training, lessons and slides, through the binary.
#![cfg(feature = "app")]

mod learn;
mod slides;
mod train;

use assert_cmd::Command;
use std::{fs, path::PathBuf};
use tempfile::TempDir;

/// A temporary folder to run the binary in.
struct Folder(TempDir);

struct Ran {
    code: i32,
    out: String,
    err: String,
}

impl Folder {
    fn with(files: &[(&str, &[u8])]) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, contents)| fs::write(folder.path(name), contents).unwrap());
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs a line of arguments, followed by any that have spaces in them.
    fn run(&self, line: &str, more: &[&str]) -> Ran {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mergewalk"));
        let output = command.current_dir(self.0.path()).args(line.split(' ')).args(more).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { code: output.status.code().unwrap(), out, err }
    }

    fn out(&self, line: &str, more: &[&str]) -> String {
        let ran = self.run(line, more);
        assert_eq!(ran.code, 0, "{line}: {}", ran.err);
        ran.out
    }
}
