//! Do the added tokens get their stored ids, and decode to themselves?

use super::{Example, Finding, FindingKind, Report, some_of};
use crate::{
    Tokenizer,
    pipeline::{AddedToken, FileKey},
    text::quote,
    vocab::{TokenKind, notation::SPACE_MARKER},
};
use rustc_hash::FxHashMap;

pub(super) fn check(tokenizer: &Tokenizer, report: &mut Report) {
    report.findings.extend(conflict(tokenizer));
    report.findings.extend(garbled(tokenizer));
}

fn conflict(tokenizer: &Tokenizer) -> Option<Finding> {
    let added: FxHashMap<_, _> = tokenizer.added.tokens().iter().map(|token| (&*token.content, token.id)).collect();
    let actual = |content: &str| added.get(content).copied().or_else(|| tokenizer.vocab().id_of_spelling(content));
    let stored = &tokenizer.about().claims.added_ids;
    let wrong: Vec<_> =
        stored.iter().filter(|claim| actual(&claim.value.0).map(u64::from) != Some(claim.value.1)).collect();
    let (first, _) = &wrong.first()?.value;
    let cases = wrong.iter().map(|claim| {
        let (content, id) = &claim.value;
        let file = &claim.place.file;
        let outcome = actual(content).map_or_else(|| "is not added".to_owned(), |id| format!("gets {id}"));
        format!("{} has id {id} in {file} but {outcome}", quote(content.as_bytes()))
    });
    let problem = format!(
        "{}. A converter or runtime that trusts the stored id gives the model the wrong token.",
        some_of(cases)
    );
    let involved = wrong.iter().copied().chain(stored.iter().filter(|claim| claim.value.0 == *first));
    let finding = Finding::new(FindingKind::AddedTokenConflict, problem).at(involved.map(|claim| &claim.place));
    let finding =
        Finding { count: wrong.len(), ..finding.about(wrong.iter().filter_map(|claim| actual(&claim.value.0))) };
    let fix = "Store the id that the model was trained with in every file. New tokens are numbered from the end of the \
        vocabulary, so fill any gap before them.";
    Some(finding.shown_by(Example::of(first)).with_fix(fix))
}

fn garbled(tokenizer: &Tokenizer) -> Option<Finding> {
    let decoded_otherwise = |token: &AddedToken| {
        let entry = tokenizer.vocab().token(token.id)?;
        let decoded = tokenizer.decode(&[token.id]).ok()?;
        let spaced = entry.is_in_model().then(|| token.content.replace(SPACE_MARKER, " "));
        // Decoders may strip a leading space, and some hide control tokens.
        let is_faithful = |content: &String| content.trim_start_matches(' ') == decoded.trim_start_matches(' ');
        let is_hidden = entry.kind() == TokenKind::Unknown || (token.special && decoded.is_empty());
        (!is_hidden && ![&token.content].into_iter().chain(&spaced).any(is_faithful)).then_some(decoded)
    };
    let wrong: Vec<_> =
        tokenizer.added.tokens().iter().filter_map(|token| Some((token, decoded_otherwise(token)?))).collect();
    let (first, _) = wrong.first()?;
    let bytes_of = |token: &AddedToken, decoded: &str| {
        let mut bytes = Vec::new();
        let is_unspelled =
            decoded.contains('\u{FFFD}') && crate::vocab::notation::unspell_into(&token.content, &mut bytes);
        if is_unspelled { bytes } else { decoded.into() }
    };
    let cases = wrong.iter().map(|(token, decoded)| {
        format!("{} decodes as {}", quote(token.content.as_bytes()), quote(&bytes_of(token, decoded)))
    });
    let problem = format!("{}. When the model writes such a token, it decodes to different text.", some_of(cases));
    let fix = if tokenizer.vocab().is_byte_level() {
        "The byte-level decoder maps each character of the token to a single byte. Spell the token in ASCII, or add it \
         as merges instead."
    } else {
        "Add the token with normalized=False, and without the characters that the decoder rewrites."
    };
    let stored = tokenizer.about().claims.added_ids.iter().filter(|claim| claim.value.0 == first.content);
    let places: Vec<_> = stored.map(|claim| claim.place.clone()).collect();
    let own_file = tokenizer.about().file_name().filter(|_| places.is_empty()).map(FileKey::whole);
    let finding = Finding::new(FindingKind::AddedTokenGarbled, problem).at(places.iter().chain(&own_file));
    Some(finding.about(wrong.iter().map(|(token, _)| token.id)).shown_by(Example::of(&first.content)).with_fix(fix))
}
