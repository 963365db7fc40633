//! What a reader met in its input and did not take as it stood.
//!
//! Every reader returns an [`Account`] with what it read. A field, a file or a key is in the account
//! unless the reader took it. A check names the [`Topic`]s that it depends on, and passes only if
//! nothing in the account affects one of them.

use crate::text::{counted, grouped, list, printable};
use serde::Serialize;
use std::{collections::BTreeSet, fmt};

/// Records may each have keys of their own, so an account stops naming harmless keys at this size.
const MAX_NAMED_KEYS: usize = 2000;
/// The names that fit in a summary.
const MAX_SUMMARIZED: usize = 4;

/// Something that the answer of a check rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Topic {
    /// Which files the model has.
    Files,
    /// The ids that a text gets.
    Ids,
    /// The added tokens, and the tokens that are BOS, EOS and PAD.
    SpecialTokens,
    /// The text that a conversation renders as.
    Chats,
    /// The markers that a chat template writes.
    Markers,
    /// Where generation stops.
    Stops,
    /// The number of rows in the embedding.
    Embedding,
    /// The most tokens that the model takes.
    Lengths,
    /// Which rows or games there are.
    Rows,
    /// The text of a row, or the moves of a game.
    Content,
    /// Which tokens of a row are in the loss.
    Loss,
}

/// What a reader did with part of its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Treatment {
    /// It was not taken.
    Unused,
    /// It was taken under another name or in another form.
    Respelled,
    /// The input left something open, and the reader chose.
    Assumed,
}

/// One entry of an [`Account`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Remark {
    /// The file. A field of the records has none, since it may be in any number of files.
    pub file: Option<String>,
    /// The key or field, with dots between levels. `None` stands for the whole file.
    pub key: Option<String>,
    /// What was done with it.
    pub treatment: Treatment,
    /// A clause that explains it, and can be read without the other fields.
    pub reason: Option<String>,
    /// What is in doubt because of it.
    pub affects: &'static [Topic],
    /// Whether every command should print the reason as a note, because it may surprise.
    #[serde(skip)]
    pub is_notable: bool,
    /// Whether the key describes a part that has no name.
    #[serde(skip)]
    pub(crate) is_description: bool,
}

impl Remark {
    fn new(treatment: Treatment) -> Self {
        Remark {
            file: None,
            key: None,
            treatment,
            reason: None,
            affects: &[],
            is_notable: false,
            is_description: false,
        }
    }

    pub(crate) fn unused_file(file: impl ToString) -> Self {
        Remark::new(Treatment::Unused).in_file(file)
    }

    pub(crate) fn unused_key(key: &str) -> Self {
        Remark::new(Treatment::Unused).at_key(key)
    }

    /// `description` is such as `the title above the header`.
    pub(crate) fn unused_part(description: &str) -> Self {
        Remark { is_description: true, ..Remark::unused_key(description) }
    }

    pub(crate) fn respelled(reason: impl Into<String>) -> Self {
        Remark::new(Treatment::Respelled).because(reason)
    }

    /// A choice is always worth a note.
    pub(crate) fn assumed(reason: impl Into<String>) -> Self {
        Remark::new(Treatment::Assumed).because(reason).notable()
    }

    pub(crate) fn in_file(self, file: impl ToString) -> Self {
        Remark { file: Some(file.to_string()), ..self }
    }

    pub(crate) fn at_key(self, key: &str) -> Self {
        Remark { key: Some(key.to_owned()), ..self }
    }

    pub(crate) fn because(self, reason: impl Into<String>) -> Self {
        Remark { reason: Some(reason.into()), ..self }
    }

    pub(crate) fn affecting(self, affects: &'static [Topic]) -> Self {
        Remark { affects, ..self }
    }

    pub(crate) fn notable(self) -> Self {
        Remark { is_notable: true, ..self }
    }

    /// Whether it puts one of `topics` in doubt.
    pub fn affects_any(&self, topics: &[Topic]) -> bool {
        self.affects.iter().any(|topic| topics.contains(topic))
    }

    /// The reason, if it is one that every command should print.
    pub fn note(&self) -> Option<&str> {
        self.reason.as_deref().filter(|_| self.is_notable)
    }

    /// The file, if the whole of it was left unread.
    pub fn skipped_file(&self) -> Option<&str> {
        self.file.as_deref().filter(|_| self.treatment == Treatment::Unused && self.key.is_none())
    }
}

/// Such as `` `id` `` or `` `legacy` in tokenizer_config.json ``, safe to print.
impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = self.key.as_ref().map(|key| if self.is_description { key.clone() } else { format!("`{key}`") });
        let name = Vec::from_iter(key.into_iter().chain(self.file.clone())).join(" in ");
        f.write_str(&printable(&name).replace('\n', "↵"))
    }
}

/// What a reader ignored, respelled or assumed. In JSON it is a list of [`Remark`]s.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Account(BTreeSet<Remark>);

impl Account {
    /// Adds a remark, and says whether it is new.
    pub fn add(&mut self, remark: Remark) -> bool {
        let is_surplus = self.0.len() >= MAX_NAMED_KEYS && remark.key.is_some() && !self.0.contains(&remark);
        self.0.insert(if is_surplus { Remark::unused_part("further keys").affecting(remark.affects) } else { remark })
    }

    /// Takes back what it says of a file that has been opened after all.
    pub(crate) fn mark_read(&mut self, file: &str) {
        self.0.retain(|remark| remark.skipped_file() != Some(file));
    }

    /// Its remarks, by file and key.
    pub fn iter(&self) -> impl Iterator<Item = &Remark> + Clone {
        self.0.iter()
    }

    /// The remarks that put one of `topics` in doubt.
    pub fn affecting<'a>(&'a self, topics: &'a [Topic]) -> impl Iterator<Item = &'a Remark> {
        self.iter().filter(|remark| remark.affects_any(topics))
    }

    /// What every command should say about the input, because it may surprise.
    pub fn notes(&self) -> impl Iterator<Item = &str> {
        self.iter().filter_map(Remark::note)
    }

    /// The files that were left unread as a whole.
    pub fn skipped_files(&self) -> impl Iterator<Item = &str> + Clone {
        self.iter().filter_map(Remark::skipped_file)
    }

    /// What was ignored or respelled, in one short line that is safe to print. What casts doubt comes first.
    pub fn summary(&self) -> Option<String> {
        let of = |treatment| Vec::from_iter(self.iter().filter(|remark| remark.treatment == treatment));
        match [Treatment::Unused, Treatment::Respelled].map(|treatment| names_in_short(&of(treatment))) {
            [unused, None] => unused,
            [unused, Some(names)] => Some(format!("{}; respelled {names}", unused.as_deref().unwrap_or("nothing"))),
        }
    }
}

impl Extend<Remark> for Account {
    fn extend<I: IntoIterator<Item = Remark>>(&mut self, remarks: I) {
        for remark in remarks {
            self.add(remark);
        }
    }
}

impl FromIterator<Remark> for Account {
    fn from_iter<I: IntoIterator<Item = Remark>>(remarks: I) -> Self {
        let mut account = Account::default();
        account.extend(remarks);
        account
    }
}

impl IntoIterator for Account {
    type Item = Remark;
    type IntoIter = std::collections::btree_set::IntoIter<Remark>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

/// The first few names and the number of the rest. Many harmless keys of one file are only counted.
pub(crate) fn names_in_short(remarks: &[&Remark]) -> Option<String> {
    let (doubtful, harmless): (Vec<&Remark>, Vec<_>) = remarks.iter().partition(|remark| !remark.affects.is_empty());
    let mut names = Vec::from_iter(doubtful.iter().map(ToString::to_string));
    for of_one_file in harmless.chunk_by(|a, b| a.file == b.file) {
        match &of_one_file[0].file {
            Some(file) if of_one_file.len() > 1 => {
                let noun =
                    if doubtful.iter().any(|named| named.file == of_one_file[0].file) { "other key" } else { "key" };
                names.push(format!("{} in {}", counted(of_one_file.len(), noun), Remark::unused_file(file)));
            }
            _ => names.extend(of_one_file.iter().map(ToString::to_string)),
        }
    }
    if names.len() > MAX_SUMMARIZED + 1 {
        let rest = names.split_off(MAX_SUMMARIZED);
        names.push(format!("{} more", grouped(rest.len())));
    }
    (!names.is_empty()).then(|| list(names, "and"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_summary_names_what_casts_doubt_first_and_counts_harmless_keys() {
        let account = Account::from_iter([
            Remark::unused_key("hidden_size").in_file("config.json"),
            Remark::unused_key("n_layer").in_file("config.json"),
            Remark::unused_file("README.md"),
            Remark::unused_key("auto_map").in_file("tokenizer_config.json").affecting(&[Topic::Ids]),
            Remark::respelled("the column `Text` is read as `text`").at_key("Text"),
            Remark::assumed("guessed lower-cased"),
        ]);
        assert_eq!(
            account.summary().unwrap(),
            "`auto_map` in tokenizer_config.json, README.md and 2 keys in config.json; respelled `Text`"
        );
        assert!(account.notes().eq(["guessed lower-cased"]) && account.skipped_files().eq(["README.md"]));
    }

    #[test]
    fn endless_keys_take_bounded_room_and_lose_no_doubt() {
        let mut account = Account::from_iter((0..3 * MAX_NAMED_KEYS).map(|key| Remark::unused_key(&key.to_string())));
        account.add(Remark::unused_key("labels").affecting(&[Topic::Loss]));
        assert_eq!(account.iter().count(), MAX_NAMED_KEYS + 2);
        assert_eq!(account.affecting(&[Topic::Loss]).count(), 1);
    }
}
