//! The built program, run as its users run it.

mod account;
mod commands;
mod corpora;
mod data;
mod decoding;
mod docs;
mod exactness;
mod limits;
#[cfg(unix)]
mod losses;
mod models;
mod questions;
mod records;
#[cfg(unix)]
mod resume;
mod snapshots;
#[cfg(unix)]
mod terminal;

use assert_cmd::Command;
use serde_json::Value;
use std::path::Path;

struct Ran {
    code: i32,
    out: String,
    err: String,
}

impl Ran {
    #[track_caller]
    fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error}: {}{}", self.out, self.err))
    }

    #[track_caller]
    fn assert_refused(&self, cause: &str) {
        assert!(
            self.code == 2 && self.out.is_empty() && self.err.contains(cause),
            "{} {} {}",
            self.code,
            self.out,
            self.err
        );
    }
}

fn run_in(folder: &Path, args: &[&str], input: impl AsRef<[u8]>) -> Ran {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mergewalk"));
    let output =
        command.current_dir(folder).env("HF_HUB_OFFLINE", "1").args(args).write_stdin(input.as_ref()).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
}

fn run(args: &[&str], input: impl AsRef<[u8]>) -> Ran {
    run_in(Path::new(env!("CARGO_MANIFEST_DIR")), args, input)
}

fn folder_with(files: &[(&str, &[u8])]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    folder
}
