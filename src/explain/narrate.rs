//! One sentence on what a step did, and facts about a token or a text.

use crate::{
    Stepper, Tokenizer,
    model::{ModelKind, Pair, Span, Step, StepKind},
    text::{Sentence, counted, grouped, list, quote},
    vocab::Rank,
};
use std::ops::Range;

/// A step that makes more tokens than this names only the first of them.
const MAX_LISTED: usize = 8;
/// Room for nearly every sentence about a merge.
const USUAL_MERGE_LEN: usize = 160;

pub(super) fn span(walk: &Stepper, span: &Span) -> String {
    quote(walk.label(span))
}

pub(super) fn pair(walk: &Stepper, pair: &Pair) -> String {
    let mut halves = Sentence::default();
    halves.quote_pair(walk.label(&pair.left), walk.label(&pair.right));
    halves.0
}

/// The characters of which `at` holds only a part, if there are any.
pub(super) fn characters(walk: &Stepper, at: Range<usize>) -> Option<String> {
    let quoted = walk.characters_cut_by(at).map(|character| quote(&walk.text()[character]));
    Some(list(quoted, "and")).filter(|names| !names.is_empty())
}

/// What a step of `walk` did, such as `Joined a + m → am (rank 309). That cancelled j + a.`
pub fn narrate(walk: &Stepper, step: &Step) -> Sentence {
    if let (StepKind::Merge, Some(halves), Some(rank), [made]) = (step.kind, &step.joined, step.rank, &step.made[..]) {
        return narrate_merge(walk, step, halves, made, rank);
    }
    let text = quote(walk.text().get(step.at.clone()).unwrap_or_default());
    let made = path(walk, &step.made);
    Sentence(match step.kind {
        StepKind::WholePiece => {
            format!("Took {made} whole from the vocabulary, although merging alone would not make it.")
        }
        StepKind::ByteFallback => format!("{text} has no token, so it fell back to its bytes: {made}."),
        StepKind::Unknown if walk.model().kind() == ModelKind::WordPiece => match walk.candidates(step, 0).first() {
            Some(stuck) => {
                format!(
                    "No token starts {}, so the whole word {text} became {made}.",
                    quote(&walk.prefix_label(&stuck.spans[0]))
                )
            }
            None => format!("{text} is longer than this WordPiece allows a word to be, so it became {made}."),
        },
        StepKind::Unknown => format!("{text} has no token, so it became {made}."),
        StepKind::Drop => format!("{text} has no token and nothing stands in for it, so it was dropped."),
        StepKind::SplitBack => format!("{text} is marked as unused, so it was split back into {made}."),
        StepKind::Prefix => format!("Took {made}, the longest token that starts here."),
        StepKind::BestPath => format!("Took {made}, because {}.", path_verdict(walk, step)),
        _ => format!("Found {made} in the vocabulary."),
    })
}

/// Written into one buffer, since a trace has about one merge for each byte of text.
fn narrate_merge(walk: &Stepper, step: &Step, [left, right]: &[Span; 2], made: &Span, rank: Rank) -> Sentence {
    let mut sentence = Sentence(String::with_capacity(USUAL_MERGE_LEN));
    if let Some(skipped) = &step.skipped {
        sentence.say("Dropout skipped ").quote_pair(walk.label(&skipped.left), walk.label(&skipped.right)).say(". ");
    }
    sentence.say("Joined ").quote_pair(walk.label(left), walk.label(right));
    sentence.say(" → ").quote(walk.label(made)).say(" (rank ").say(&rank.to_string()).say(")");
    if step.is_taken {
        sentence.say(" out of turn");
    }
    if let Some(whole) = characters(walk, step.at.clone()) {
        sentence.say(", part of ").say(&whole);
    }
    let queued = match step.cancelled.len() {
        0 => ". That queued ",
        1 => " and queued ",
        _ => ", and queued ",
    };
    for (verb, pairs) in [(". That cancelled ", &step.cancelled), (queued, &step.queued)] {
        // A merge has two neighbours, so there are at most two pairs.
        for (lead, pair) in [verb, " and "].into_iter().zip(pairs) {
            sentence.say(lead).quote_pair(walk.label(&pair.left), walk.label(&pair.right));
        }
    }
    sentence.say(".");
    sentence
}

/// The first tokens of a path.
pub(super) fn path(walk: &Stepper, spans: &[Span]) -> String {
    let more = (spans.len() > MAX_LISTED).then(|| "…".to_owned());
    Vec::from_iter(spans.iter().take(MAX_LISTED).map(|each| span(walk, each)).chain(more)).join(" ")
}

pub(super) fn path_verdict(walk: &Stepper, step: &Step) -> String {
    let paths = walk.candidates(step, 2);
    let [best, rival] = [true, false].map(|is_chosen| paths.iter().find(|path| path.chosen == is_chosen));
    match best.zip(rival) {
        Some((best, rival)) => format!(
            "the best path through the word has it, and scores {:.2}; the next best is {}, at {:.2}",
            best.score.unwrap_or_default(),
            path(walk, &rival.spans),
            rival.score.unwrap_or_default()
        ),
        None if paths.len() == 1 => "there is no other way to spell the word".to_owned(),
        None => "the best path through the word has it".to_owned(),
    }
}

/// What a reader should know about a text that encoded to `token_count` tokens: that it passes
/// the tokenizer's limit, or spells a control token that is not recognised.
pub fn caveats(tokenizer: &Tokenizer, text: &str, token_count: usize) -> Vec<Sentence> {
    let limit = tokenizer.about().max_length.filter(|&limit| token_count > limit);
    let too_long = limit.map(|limit| {
        let source =
            tokenizer.about().max_length_source.as_ref().map_or_else(String::new, |place| format!(" ({place})"));
        format!("{} pass the limit of {}{source}; nothing is cut here.", counted(token_count, "token"), grouped(limit))
    });
    let special = tokenizer.unrecognised_special(text).and_then(|id| tokenizer.vocab().token(id));
    let ignored = special.map(|token| {
        format!(
            "The text spells {} (id {}), but this tokenizer never reads control tokens from text.",
            quote(token.label()),
            token.id()
        )
    });
    too_long.into_iter().chain(ignored).map(Sentence).collect()
}

/// Bytes as `E4 B8 AD`.
pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02X}")).collect::<Vec<_>>().join(" ")
}

/// Some text's characters as `U+4E2D`, with `partial` for bytes that are only part of one.
pub fn code_points(bytes: &[u8]) -> Vec<String> {
    let mut points = Vec::new();
    for chunk in bytes.utf8_chunks() {
        points.extend(chunk.valid().chars().map(|c| format!("U+{:04X}", c as u32)));
        if !chunk.invalid().is_empty() && points.last().is_none_or(|last| last != "partial") {
            points.push("partial".to_owned());
        }
    }
    points
}
