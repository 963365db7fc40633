//! Are these ids what the tokenizer would give?

use super::{
    aligned::align_ids,
    encoder_slips::{leftmost_first, longest_matches, one_pass},
};
use crate::{
    Options, Tokenizer,
    model::{EncodeError, ModelKind},
    pipeline::{DecodeError, PATTERN_NAMES, Slot},
    text::{Sentence, counted, list, quote, serialize_by_name},
    vocab::{TokenId, TokenKind},
};
use std::sync::Arc;

const MAX_DESCRIBED: usize = 100;
/// The slips of an encoder are tried on a walk, which takes about 100 bytes for each byte of text.
const MAX_WALKED_LEN: usize = 1 << 20;
const NO_SLIP: &str = "No common mistake explains the difference. A model's own output, or texts encoded apart and then joined, can look like this.";

/// Why ids could not be checked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum IdCheckError {
    /// They do not decode.
    #[error(transparent)]
    Decode(#[from] DecodeError),
    /// Their text does not encode.
    #[error(transparent)]
    Encode(#[from] EncodeError),
}

/// A likely cause of unexpected ids: a common mistake in encoding that reproduces them exactly.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Suspect {
    /// The text was split by the pattern of this name.
    Pattern(&'static str),
    /// A space was put before the text.
    PrefixSpace,
    /// The prefix that this tokenizer puts before a text was left out.
    NoPrefixSpace,
    /// Special tokens were read as ordinary text.
    SpecialsAsText,
    /// BOS was added to a text that already had it.
    DoubledBos,
    /// The normalizer was skipped, as llama.cpp skips most.
    NoNormalizer,
    /// The template's tokens, such as BOS, were left out.
    NoTemplate,
    /// The leftmost pair was merged first, instead of the one with the lowest rank.
    LeftmostFirst,
    /// Each piece was gone over only once.
    OnePass,
    /// The longest token was taken each time, instead of merging.
    LongestMatch,
}

serialize_by_name!(Suspect);

impl Suspect {
    /// Its name in JSON, such as `pattern:gpt2`.
    pub fn name(&self) -> String {
        match self {
            Suspect::Pattern(name) => format!("pattern:{name}"),
            Suspect::PrefixSpace => "prefix-space".into(),
            Suspect::NoPrefixSpace => "no-prefix-space".into(),
            Suspect::SpecialsAsText => "specials-as-text".into(),
            Suspect::DoubledBos => "doubled-bos".into(),
            Suspect::NoNormalizer => "no-normalizer".into(),
            Suspect::NoTemplate => "no-template".into(),
            Suspect::LeftmostFirst => "leftmost-first".into(),
            Suspect::OnePass => "one-pass".into(),
            Suspect::LongestMatch => "longest-match".into(),
        }
    }

    fn description(&self) -> String {
        match self {
            Suspect::Pattern("none") => "not splitting at all".into(),
            Suspect::Pattern(name) => format!("splitting by the {name} pattern"),
            Suspect::PrefixSpace => "adding a prefix space".into(),
            Suspect::NoPrefixSpace => "leaving out the prefix space".into(),
            Suspect::SpecialsAsText => "reading special tokens as text".into(),
            Suspect::DoubledBos => "a doubled BOS".into(),
            Suspect::NoNormalizer => "skipping the normalizer".into(),
            Suspect::NoTemplate => "leaving out the template's tokens".into(),
            Suspect::LeftmostFirst => "merging the leftmost pair first, instead of the lowest rank".into(),
            Suspect::OnePass => "going over each word only once".into(),
            Suspect::LongestMatch => "taking the longest token each time, instead of merging".into(),
        }
    }
}

/// The places, in the given ids and in the tokenizer's, of tokens that differ but cover the same text.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Divergence {
    pub given: [usize; 2],
    pub ids: [usize; 2],
}

/// Some ids beside those that the tokenizer gives for their text.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct IdCheck {
    /// Whether the given ids are what the tokenizer gives.
    pub canonical: bool,
    pub text: String,
    /// The ids that were checked.
    pub given: Vec<TokenId>,
    /// What the tokenizer gives, with its template if the given ids have that.
    pub ids: Vec<TokenId>,
    /// The first place at which the two lists differ.
    pub divergence: Option<usize>,
    /// Every stretch in which they differ.
    pub divergences: Vec<Divergence>,
    /// The mistakes that would explain the difference.
    pub suspects: Vec<Suspect>,
    /// The same in words.
    pub sentences: Vec<Sentence>,
}

/// Checks `given` against the ids of `text`, or without one, of the text that they decode to.
pub fn check_ids(
    tokenizer: &Tokenizer,
    given: &[TokenId],
    text: Option<&str>,
    options: Options,
) -> Result<IdCheck, IdCheckError> {
    tokenizer.decode(given)?;
    let bos = tokenizer.bos().filter(|bos| given.starts_with(&[*bos, *bos]));
    let single = &given[bos.map_or(0, |bos| given.iter().take_while(|&&id| id == bos).count() - 1)..];
    let (inner, options) = match without_template(tokenizer, single) {
        Some(inner) => (inner, options.add_special(true)),
        None => (single, options),
    };
    let is_decoded = text.is_none();
    let loss = is_decoded.then(|| lost_in_decoding(tokenizer, inner)).flatten();
    let text = text.map_or_else(|| tokenizer.decode(inner), |text| Ok(text.to_owned()))?;
    let mut ids = tokenizer.encode(options.input(&text))?;
    // The text may spell the template's tokens itself, as a rendered chat does.
    if ids != single
        && inner.len() < single.len()
        && tokenizer.encode(options.add_special(false).input(&text))? == single
    {
        ids = single.to_vec();
    }

    let divergence = (ids != given).then(|| given.iter().zip(&ids).take_while(|(a, b)| a == b).count());
    let mut suspects = if ids == single { Vec::new() } else { slips_giving(tokenizer, single, &text, options) };
    suspects.extend(bos.map(|_| Suspect::DoubledBos));
    let differing = align_ids(tokenizer.vocab(), given, &ids).into_iter().filter(|group| !group.is_same);
    let divergences = differing.map(|group| {
        let [given, ids] = group.places.map(|place| [place.start, place.end]);
        Divergence { given, ids }
    });
    let mut check = IdCheck {
        divergences: divergences.collect(),
        canonical: divergence.is_none(),
        text,
        given: given.to_vec(),
        ids,
        divergence,
        suspects,
        sentences: Vec::new(),
    };
    check.sentences = describe(tokenizer, &check, is_decoded, loss).into_iter().map(Sentence).collect();
    Ok(check)
}

/// Why ids that are right may still not come back from their own text.
fn lost_in_decoding(tokenizer: &Tokenizer, ids: &[TokenId]) -> Option<&'static str> {
    let has = |kind: TokenKind| ids.iter().any(|&id| tokenizer.vocab().kind(id) == Some(kind));
    if has(TokenKind::Unknown) {
        Some("An unknown token has lost its text, so give the text as well.")
    } else if !has(TokenKind::Special) {
        None
    } else if !tokenizer.added.tokens().iter().any(|token| token.special) {
        Some("They hold control tokens, which this tokenizer never reads from text. Check the ids between them.")
    } else {
        let marks_spaces = tokenizer.vocab().notation().space_marker.is_some();
        marks_spaces
            .then_some("Decoding may not keep the spaces around their special tokens, so give the text as well.")
    }
}

/// What is between the template's tokens, if it has any and `ids` has them.
fn without_template<'a>(tokenizer: &Tokenizer, ids: &'a [TokenId]) -> Option<&'a [TokenId]> {
    let before = tokenizer.template.single.iter().take_while(|slot| matches!(slot, Slot::Token { .. })).count();
    let tokens: Vec<_> = tokenizer.template.tokens().collect();
    ids.strip_prefix(&tokens[..before])?.strip_suffix(&tokens[before..]).filter(|_| !tokens.is_empty())
}

pub(crate) fn slips_giving(tokenizer: &Tokenizer, given: &[TokenId], text: &str, options: Options) -> Vec<Suspect> {
    let gives = |tokenizer: &Tokenizer, options: Options, text: &str| {
        tokenizer.encode(options.input(text)).is_ok_and(|ids| ids == given)
    };
    let patterns = PATTERN_NAMES.iter().filter(|_| tokenizer.model().kind() == ModelKind::ByteBpe);
    let patterns =
        patterns.filter(|name| tokenizer.with_pattern(name).is_ok_and(|variant| gives(&variant, options, text)));
    // After a newline, a text gets no prefix.
    let unprefixed = || {
        let [lead, all] = ["\n".to_owned(), format!("\n{text}")]
            .map(|text| tokenizer.encode(options.add_special(false).input(&text)));
        Some(all.ok()?.strip_prefix(&lead.ok()?[..])? == without_template(tokenizer, given).unwrap_or(given))
    };
    let is_walked = tokenizer.model().kind().is_bpe() && text.len() <= MAX_WALKED_LEN;
    let walk = is_walked.then(|| tokenizer.walk(options.input(text)).ok()).flatten();
    let walk = walk.as_ref();
    let longest = |walk| longest_matches(walk).into_iter().map(|(_, id)| id).eq(given.iter().copied().map(Some));
    let others = [
        (Suspect::PrefixSpace, gives(tokenizer, options, &format!(" {text}"))),
        (Suspect::NoPrefixSpace, tokenizer.vocab().notation().space_marker.is_some() && unprefixed() == Some(true)),
        (Suspect::SpecialsAsText, gives(tokenizer, options.parse_special(false), text)),
        (Suspect::NoNormalizer, gives(&Tokenizer { normalizers: Arc::default(), ..tokenizer.clone() }, options, text)),
        (Suspect::NoTemplate, gives(tokenizer, options.add_special(false), text)),
        (Suspect::LeftmostFirst, walk.is_some_and(|walk| leftmost_first(walk) == given)),
        (
            Suspect::OnePass,
            walk.is_some_and(|walk| [false, true].into_iter().any(|may_grow| one_pass(walk, may_grow) == given)),
        ),
        (Suspect::LongestMatch, walk.is_some_and(longest)),
    ];
    patterns
        .map(|name| Suspect::Pattern(name))
        .chain(others.into_iter().filter(|(_, fits)| *fits).map(|(suspect, _)| suspect))
        .collect()
}

/// `reproduced by a doubled BOS`.
pub(crate) fn blame(suspects: &[Suspect]) -> String {
    format!("reproduced by {}", list(suspects.iter().map(Suspect::description), "or"))
}

/// Some ids as `st (267) raw (1059)`.
pub(super) fn spell(tokenizer: &Tokenizer, ids: &[TokenId]) -> String {
    let token =
        |&id: &TokenId| format!("{} ({id})", quote(tokenizer.vocab().token(id).map_or(&[], |token| token.label())));
    let more = if ids.len() > 6 { " …" } else { "" };
    if ids.is_empty() {
        "nothing".to_owned()
    } else {
        ids.iter().take(6).map(token).collect::<Vec<_>>().join(" ") + more
    }
}

fn describe(tokenizer: &Tokenizer, check: &IdCheck, is_decoded: bool, loss: Option<&str>) -> Vec<String> {
    if check.canonical {
        let text = if is_decoded { "the text that they decode to" } else { "this text" };
        return vec![format!("These are the ids that the tokenizer gives for {text}.")];
    }
    let describe = |Divergence { given: [start, end], ids }: &Divergence| {
        let given = spell(tokenizer, &check.given[*start..*end]);
        format!(
            "At position {start} they have {given}, where the tokenizer gives {}.",
            spell(tokenizer, &check.ids[ids[0]..ids[1]])
        )
    };
    let unlisted = check.divergences.len().saturating_sub(MAX_DESCRIBED);
    let more =
        (unlisted > 0).then(|| format!("They differ in {}, which the JSON lists.", counted(unlisted, "more place")));
    let cause = match check.suspects.len() {
        0 if check.text.contains('\u{FFFD}') => {
            "They may start or end inside a character, which decoding cannot keep.".to_owned()
        }
        0 => loss.unwrap_or(NO_SLIP).to_owned(),
        _ => format!("They are {}.", blame(&check.suspects)),
    };
    check.divergences.iter().take(MAX_DESCRIBED).map(describe).chain(more).chain([cause]).collect()
}
