//! Training, lessons and slides, through the binary.
#![cfg(feature = "app")]

#[path = "../harness/mod.rs"]
mod harness;
mod learn;
mod slides;
mod train;

use harness::{Ran, folder_with, run_in, words};
use std::{fs, path::PathBuf};
use tempfile::TempDir;

/// A temporary folder to run the binary in.
struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &[u8])]) -> Folder {
        Folder(folder_with(files))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs a line of arguments, followed by any that have spaces in them.
    fn run(&self, line: &str, more: &[&str]) -> Ran {
        run_in(self.0.path(), &[&words(line), more].concat(), "")
    }

    fn out(&self, line: &str, more: &[&str]) -> String {
        let ran = self.run(line, more);
        assert_eq!(ran.code, 0, "{line}: {}", ran.err);
        ran.out
    }
}
