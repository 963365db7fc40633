//! Runs the `console` examples in the README and the manual, and checks the command reference.

use crate::{harness::PROGRAM, run};
use std::{fs, path::Path};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

#[cfg(unix)]
#[test]
fn every_console_example_prints_what_it_shows() {
    let pages =
        fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path()).chain([root().join("README.md")]);
    let programs = Path::new(PROGRAM).parent().unwrap();
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    let mut examples = 0;
    let mut wrong = String::new();
    for page in pages.filter(|page| page.extension().is_some_and(|extension| extension == "md")) {
        let text = fs::read_to_string(&page).unwrap();
        let folder = tempfile::tempdir().unwrap();
        for block in text.split("```console").skip(1).filter_map(|rest| rest.split("\n```").next()) {
            for example in block.split("\n$ ").skip(1) {
                let (script, shown) = example.split_once('\n').unwrap_or((example, ""));
                let mut shell = std::process::Command::new("sh");
                let output = shell
                    .args(["-c", script])
                    .current_dir(folder.path())
                    .env("PATH", &path)
                    .env("HF_HUB_OFFLINE", "1")
                    .output()
                    .unwrap();
                let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
                if ![out.clone(), format!("{err}{out}")].iter().any(|printed| printed.trim_end() == shown.trim_end()) {
                    wrong += &format!("{}:\n$ {script}\n{err}{out}\n", page.display());
                }
                examples += 1;
            }
        }
    }
    assert!(examples > 10 && wrong.is_empty(), "{wrong}");
}

#[test]
fn the_reference_names_every_command_and_flag() {
    let pages = ["commands.md", "chess.md", "chess-reference.md", "data.md", "teaching.md", "training.md"]
        .map(|page| fs::read_to_string(root().join("docs").join(page)).unwrap())
        .concat();
    let mut pending = vec![Vec::<String>::new()];
    while let Some(command) = pending.pop() {
        let args: Vec<_> = command.iter().map(String::as_str).chain(["-h"]).collect();
        let help = run(&args, "").out;
        assert!(help.contains("Examples:"), "{command:?} has no examples");
        let flags = help
            .split(|c: char| !c.is_ascii_alphanumeric() && c != '-')
            .filter(|word| word.starts_with("--") && word.len() > 2);
        for word in flags.chain(command.last().map(String::as_str)) {
            assert!(pages.contains(word), "the manual lacks `{word}` of {command:?}");
        }
        let listed = help.split_once("Commands:\n").map_or("", |(_, rest)| rest.split("\n\n").next().unwrap());
        let names = listed
            .lines()
            .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
            .filter(|name| !["", "help"].contains(name));
        pending.extend(names.map(|name| [&command[..], &[name.to_owned()]].concat()));
    }
}
