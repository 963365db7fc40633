//! The tokenizers and files that were opened last, for the pickers.

use crate::settings::absolute;
use mergewalk::load::built_ins;
use serde::{Deserialize, Serialize};

const MAX_OF_A_KIND: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Tokenizer,
    Text,
    Conversation,
    Games,
    Lesson,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Entry {
    kind: Kind,
    /// The line that opens it in a picker.
    name: String,
    /// Whether this run opened it.
    #[serde(skip)]
    is_new: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recent {
    /// The latest first.
    opened: Vec<Entry>,
}

impl Recent {
    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &str> {
        self.opened.iter().filter(move |entry| entry.kind == kind).map(|entry| entry.name.as_str())
    }

    /// `line` is a name or a path, and whatever flag or row a picker lets follow it.
    pub fn note(&mut self, kind: Kind, line: &str) {
        let is_built_in = kind == Kind::Tokenizer && built_ins().iter().any(|built_in| built_in.name == line);
        let ends = [Some(line.len()), line.find(" --"), line.rfind(':')];
        let mut whole = ends.into_iter().flatten().map(|end| absolute(&line[..end]) + &line[end..]);
        let name = whole.find(|name| name != line && !is_built_in).unwrap_or_else(|| line.to_owned());
        self.put_first(Entry { kind, name, is_new: true });
    }

    fn put_first(&mut self, new: Entry) {
        let mut count = 1;
        self.opened.retain(|old| {
            count += usize::from(old.kind == new.kind && old.name != new.name);
            old.kind != new.kind || (old.name != new.name && count <= MAX_OF_A_KIND)
        });
        self.opened.insert(0, new);
    }

    /// Adds what `run` has opened. Another explorer may have saved its own list meanwhile.
    pub fn merge(&mut self, run: &Recent) {
        run.opened.iter().rev().filter(|entry| entry.is_new).for_each(|entry| self.put_first(entry.clone()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_the_latest_of_each_kind_once() {
        let mut recent = Recent::default();
        recent.note(Kind::Games, "no-such.pgn");
        (0..20).chain([15]).for_each(|number| recent.note(Kind::Tokenizer, &format!("t{number}")));
        let expected = ["t15", "t19", "t18", "t17", "t16", "t14", "t13", "t12"];
        assert!(recent.of_kind(Kind::Tokenizer).eq(expected) && recent.of_kind(Kind::Games).eq(["no-such.pgn"]));
    }

    #[test]
    fn a_path_is_kept_whole_with_what_follows_it() {
        let mut recent = Recent::default();
        let manifest = absolute("Cargo.toml");
        for line in ["Cargo.toml:3", "Cargo.toml --pattern a:b"] {
            recent.note(Kind::Text, line);
        }
        assert!(recent.of_kind(Kind::Text).eq([format!("{manifest} --pattern a:b"), format!("{manifest}:3")]));
    }
}
