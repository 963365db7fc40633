//! Verifies an export by reopening it, to catch anything that the format's writer missed.

use super::{Attempt, Draft, ExportFormat};
use crate::{
    Options, Tokenizer,
    load::Loader,
    text::{AWKWARD, visible_within},
};
use std::error::Error;

/// Longer tokens are not tested. The writers have no special case for them, and encoding one takes forty times its size
/// in memory.
const MAX_TRIED_LEN: usize = 64 << 10;

/// Compares the ids for a set of difficult texts, for each token's text, and for pairs of tokens joined together.
pub(super) fn reopen_and_compare(original: &Tokenizer, draft: &Draft, format: ExportFormat) -> Attempt<()> {
    let loader = Loader::new().pattern(draft.pattern.as_deref()).lookup(draft.lookup);
    let reopened = loader.open_bytes("", draft.contents.as_bytes()).map_err(|error| {
        let causes = std::iter::successors(error.source(), |&cause| cause.source()).map(ToString::to_string);
        format!("the file would not open ({})", causes.collect::<Vec<_>>().join(": "))
    })?;
    // A rank file holds neither special tokens nor a template, and its notes say so.
    let holds_specials = format != ExportFormat::Ranks;
    let options = Options::default().parse_special(holds_specials).add_special(holds_specials);

    let tokens = original.vocab().tokens().filter(|token| token.bytes().len() <= MAX_TRIED_LEN);
    let tokens: Vec<_> = tokens.filter_map(|token| String::from_utf8(token.text().into()).ok()).collect();
    let pairs = tokens.chunks(2).map(<[String]>::concat);
    let mut texts = AWKWARD.iter().map(|&text| text.to_owned()).chain(tokens.iter().cloned()).chain(pairs);
    let mut ours = original.encoder();
    let mut theirs = reopened.encoder();
    match texts.find(|text| ours.encode(options.input(text)).ok() != theirs.encode(options.input(text)).ok()) {
        Some(text) => {
            Err(format!("when reopened, it gives different ids for `{}`", visible_within(text.as_bytes(), 40)))
        }
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{export::export, load};

    #[test]
    fn a_file_that_does_not_open_or_gives_other_ids_is_refused() {
        let [few, fewer] = [20, 19].map(|merges| load::open("gpt2").unwrap().with_max_merges(merges).unwrap());
        let check = |contents: &str| {
            let draft = Draft { contents: contents.to_owned(), ..Draft::default() };
            reopen_and_compare(&few, &draft, ExportFormat::TokenizerJson).unwrap_err()
        };
        let contents = export(&fewer, ExportFormat::TokenizerJson).unwrap().contents;
        assert!(check(&contents).starts_with("when reopened, it gives different ids for `"));
        assert!(check(&contents[..900]).starts_with("the file would not open (the JSON is cut short"));
    }
}
