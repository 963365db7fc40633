//! An output never costs the user an input, and is never reported unless it is there.

use crate::{folder_with, harness::PROGRAM};
use std::{
    fs::{self, File},
    io::Write,
    process::{Command, Stdio},
    thread,
    time::Duration,
};

const GAME: &[u8] = b"1. e4 e5 2. Nf3 *\n";

#[test]
fn a_file_on_standard_input_is_not_overwritten() {
    for line in
        ["chess encode -o g.txt --force", "--snapshot g.txt --force", "train --vocab-size 258 -o g.json --force"]
    {
        let name = line.split(' ').find(|word| word.starts_with("g.")).unwrap();
        let folder = folder_with(&[(name, GAME)]);
        let path = folder.path().join(name);
        let mut command = Command::new(PROGRAM);
        let output =
            command.args(line.split(' ')).current_dir(&folder).stdin(File::open(&path).unwrap()).output().unwrap();
        let error = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(2) && error.contains("input"), "{line}: {error}");
        assert_eq!(fs::read(path).unwrap(), GAME, "{line}");
    }
}

#[test]
fn an_interrupted_shard_is_not_said_to_be_written() {
    let folder = folder_with(&[]);
    let mut command = Command::new(PROGRAM);
    command.args(["chess", "encode", "-o", "games.bin"]).current_dir(&folder);
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.as_mut().unwrap().write_all(&GAME.repeat(99)).unwrap();
    // The draft appears once the signal is caught.
    while fs::read_dir(&folder).unwrap().count() == 0 {
        assert!(child.try_wait().unwrap().is_none());
        thread::sleep(Duration::from_millis(5));
    }
    assert!(Command::new("sh").args(["-c", &format!("kill -TERM {}", child.id())]).status().unwrap().success());
    let said = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
    assert!(said.contains("games.bin was not written") && !said.contains("wrote"), "{said}");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}
