//! Do the older vocabulary files of a folder still say what its `tokenizer.json` says?

use super::{Finding, FindingKind, Report};
use crate::{
    Tokenizer,
    pipeline::{FileKey, Format},
    text::{decode_text, grouped, printable, quote},
    vocab::{Merges, TokenId},
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::{borrow::Cow, error::Error};

const KIND: FindingKind = FindingKind::StaleVocab;

/// The first way in which a file's text differs from the tokenizer.
type Comparison = fn(&Tokenizer, &str) -> Result<Option<String>, serde_json::Error>;

const FILES: [(&str, Comparison); 3] = [
    ("vocab.json", |tokenizer, text| Ok(other_tokens(tokenizer, &serde_json::from_str(text)?))),
    ("merges.txt", |tokenizer, text| Ok(other_merges(tokenizer, text))),
    ("vocab.txt", |tokenizer, text| Ok(other_tokens(tokenizer, &text.lines().map(Cow::from).zip(0..).collect()))),
];

pub(super) fn check(tokenizer: &Tokenizer, report: &mut Report) {
    let about = tokenizer.about();
    let Some(folder) = about.claims.tokenizer_folder.as_ref().filter(|_| about.format == Format::TokenizerJson) else {
        return;
    };
    let mut places = Vec::new();
    let mut differences = Vec::new();
    for (name, compare) in FILES {
        let Some(bytes) = folder.read(name) else { continue };
        let label = folder.label(name);
        let compared = || -> Result<_, Box<dyn Error>> { Ok(compare(tokenizer, &decode_text(&bytes?)?)?) };
        report.account.mark_read(&label);
        match compared() {
            Ok(None) => {}
            Ok(Some(difference)) => {
                differences.push(format!("{} {difference}.", printable(&label)));
                places.push(FileKey::whole(&label));
            }
            Err(why) => report.cannot_check(&[KIND], printable(&format!("{label} cannot be compared: {why}."))),
        }
    }
    if !places.is_empty() {
        let problem = format!(
            "{} transformers goes by tokenizer.json, but its slow tokenizers and some converters read the older \
             files, and get other ids.",
            differences.join(" ")
        );
        let finding = Finding { count: places.len(), ..Finding::new(KIND, problem) }.at(&places);
        report.add(finding.with_fix("Write them again from tokenizer.json."));
    }
}

fn other_tokens(tokenizer: &Tokenizer, listed: &FxHashMap<Cow<'_, str>, TokenId>) -> Option<String> {
    let vocab = tokenizer.vocab();
    let is_other = |&(spelling, &id): &(&Cow<'_, str>, &TokenId)| {
        !spelling.is_empty() && vocab.token(id).is_none_or(|token| token.spelling() != **spelling)
    };
    if let Some((spelling, id)) = listed.iter().filter(is_other).min_by_key(|&(_, id)| id) {
        let own = vocab.id_of_spelling(spelling).map_or_else(|| "lacks it".to_owned(), |own| format!("gives it {own}"));
        return Some(format!("gives {} id {id}, and tokenizer.json {own}", quote(spelling.as_bytes())));
    }
    let added = FxHashSet::from_iter(tokenizer.added.tokens().iter().map(|token| token.id));
    let mut own = vocab.tokens().filter(|token| token.is_in_model() && !added.contains(&token.id()));
    let lacking = own.find(|token| !listed.contains_key(&token.spelling()))?;
    Some(format!("lacks {}", tokenizer.mention(lacking.id())))
}

fn other_merges(tokenizer: &Tokenizer, text: &str) -> Option<String> {
    let vocab = tokenizer.vocab();
    let Some(Merges::Listed(list)) = vocab.merges() else { return None };
    let spell = |id| vocab.token(id).map(|token| token.spelling()).unwrap_or_default();
    let own = Vec::from_iter(list.iter().map(|(_, merge)| format!("{} {}", spell(merge.left), spell(merge.right))));
    let lines = Vec::from_iter(text.lines().filter(|line| !line.is_empty() && !line.starts_with("#version")));
    // A repeated merge counts only once, in a place that depends on the reader.
    let mut seen = FxHashSet::default();
    let repeated = FxHashSet::from_iter(lines.iter().copied().filter(|line| !seen.insert(*line)));
    let [theirs, own] = [lines, own.iter().map(String::as_str).collect()]
        .map(|merges| Vec::from_iter(merges.into_iter().filter(|merge| !repeated.contains(merge))));
    match theirs.iter().zip(&own).find(|(theirs, own)| theirs != own) {
        Some((theirs, own)) => Some(format!(
            "has the merge {} where tokenizer.json has {}",
            quote(theirs.as_bytes()),
            quote(own.as_bytes())
        )),
        None if theirs.len() == own.len() => None,
        None => Some(format!("has {} merges, and tokenizer.json has {}", grouped(theirs.len()), grouped(own.len()))),
    }
}
