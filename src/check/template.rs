//! What a chat template does to the messages that it is given.

use super::{
    Example, Finding, FindingKind, Report, some_of,
    trial::{Rendered, Trial},
};
use crate::{
    Options, Tokenizer,
    chat::{
        ChatEncoder, Conversation, FailureKind, markers,
        samples::{ANSWER, QUESTION},
    },
    pipeline::FileKey,
    text::{floor_char, list, printable, quote},
    vocab::{TokenId, TokenKind},
};
use regex::Regex;
use std::sync::LazyLock;

pub(super) fn check(trial: &Trial<'_>, report: &mut Report) {
    let mut samples = Vec::new();
    for (letters, with) in [("uav>", ""), ("ua", ""), ("suav>", "a system message"), ("ucta+", "a tool call")] {
        match trial.render(letters) {
            Ok(rendered) => samples.push((letters, rendered)),
            Err(failure) if failure.kind == FailureKind::Refusal => {}
            Err(failure) => {
                let reason = format!(
                    "Chats with {with}: the template fails on the sample conversation ({}).",
                    printable(&failure.message)
                );
                report.cannot_check(&[FindingKind::MessageDropped], reason);
            }
        }
    }
    report.findings.extend(double_bos(trial));
    report.findings.extend(dropped_roles(trial, &samples));
    let texts = samples.iter().map(|(letters, rendered)| MarkedText {
        example: rendered.example(0),
        place: trial.place(letters).cloned(),
        among_tools: letters.contains('+'),
    });
    report.findings.extend(loose_markers(trial.tokenizer, texts));
    report.findings.extend(rewritten_prefix(trial).or_else(|| other_prompt(trial)));
}

fn double_bos(trial: &Trial<'_>) -> Option<Finding> {
    let tokenizer = trial.tokenizer;
    let rendered = trial.render("u>").ok()?;
    let mut encoder = ChatEncoder::new(tokenizer, trial.renderer, Options::default().add_special(true));
    let bos = encoder.encode(&Conversation::of_sample(&rendered.conversation)).ok()?.doubled_bos(tokenizer)?;
    let problem = format!(
        "The chat template writes {}, and the tokenizer adds it again. Code that renders a chat and then encodes the \
         text with special tokens gives the model two BOS tokens, which it was not trained on.",
        tokenizer.mention(bos)
    );
    let own_file = tokenizer.about().file_name().map(FileKey::whole);
    let finding =
        Finding::new(FindingKind::DoubleBos, problem).at(trial.place("u").into_iter().chain(&own_file)).about([bos]);
    let fix = "Encode rendered chats with add_special_tokens=False, as apply_chat_template does.";
    Some(finding.shown_by(Example { add_special: true, ..rendered.example(0) }).with_fix(fix))
}

fn dropped_roles(trial: &Trial<'_>, samples: &[(&str, Rendered)]) -> Option<Finding> {
    let mut roles = Vec::new();
    let mut first = None;
    for (letters, rendered) in samples {
        for &index in &rendered.rendering.dropped {
            let role = rendered.conversation["messages"][index]["role"].as_str()?.to_owned();
            first = first.or(Some((letters, rendered)));
            roles.extend((!roles.contains(&role)).then_some(role));
        }
    }
    let (letters, rendered) = first?;
    let count = roles.len();
    let roles = list(roles, "or");
    let problem = format!("The text of a {roles} message does not reach the model, and the template raises no error.");
    let finding = Finding { count, ..Finding::new(FindingKind::MessageDropped, problem) }.at(trial.place(letters));
    Some(finding.shown_by(rendered.example(0)).with_fix("Render that role, or refuse it with raise_exception."))
}

/// Templates also write tags that are meant as plain text, such as `<tools>` and `<think>`.
fn is_meant_as_control(marker: &str, among_tools: bool) -> bool {
    static ROLE_OR_EDGE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)turn|start|end|begin|user|assistant|system|human|\b(inst|s|bot|[be]os|eo[tm]|sep|cls)\b")
            .expect("this expression is valid")
    });
    marker.contains(['|', '｜']) || (!among_tools && ROLE_OR_EDGE.is_match(marker))
}

/// The number of reported markers is limited because each keeps a copy of the rendered text.
const MAX_LOOSE_MARKERS: usize = 64;

/// A text that a template writes.
pub(super) struct MarkedText {
    pub example: Example,
    /// Where the template is.
    pub place: Option<FileKey>,
    pub among_tools: bool,
}

/// A marker that is not one special token.
struct Loose {
    marker: String,
    /// The marker's id, if it is a single token.
    id: Option<TokenId>,
    /// Where it was first seen.
    source: Option<FileKey>,
    example: Example,
}

pub(super) fn loose_markers(tokenizer: &Tokenizer, texts: impl Iterator<Item = MarkedText>) -> Vec<Finding> {
    let mut loose: Vec<Loose> = Vec::new();
    for MarkedText { example, place: source, among_tools } in texts {
        let text = &example.text;
        let Ok(encoding) = tokenizer.encode_with_spans(text) else { continue };
        for place in markers(text).filter(|place| is_meant_as_control(&text[place.clone()], among_tools)) {
            let mut tokens = encoding.spans.iter().zip(&encoding.ids);
            let id = tokens.find(|(span, _)| span.start <= place.start && place.end <= span.end).map(|(_, &id)| id);
            // Tool calls must survive skip_special_tokens to be parsed, so their markers are often not special.
            let is_sound = id.is_some_and(|id| {
                among_tools || matches!(tokenizer.vocab().kind(id), Some(TokenKind::Special | TokenKind::Unknown))
            });
            let marker = &text[place.clone()];
            if !is_sound && loose.len() < MAX_LOOSE_MARKERS && loose.iter().all(|known| known.marker != marker) {
                let example = Example { at: place.start, ..example.clone() };
                loose.push(Loose { marker: marker.to_owned(), id, source: source.clone(), example });
            }
        }
    }
    let (whole, in_pieces): (Vec<_>, Vec<_>) = loose.into_iter().partition(|loose| loose.id.is_some());
    let groups = [
        (
            in_pieces,
            "split into several tokens. If the model was trained with one token per marker, it will not recognise the \
             turn boundaries",
            "Add each marker as a special token, or use markers that are in the vocabulary. A model that was trained \
             on the split markers needs no change.",
        ),
        (
            whole,
            "not special. Decoding with skip_special_tokens keeps such a marker, and a user's text can always forge it",
            "Make each marker a special token. In a GGUF, set its token type to CONTROL.",
        ),
    ];
    let finding = |(group, how, fix): (Vec<Loose>, &str, &str)| {
        let example = &group.first()?.example;
        let names = some_of(group.iter().map(|loose| quote(loose.marker.as_bytes())));
        let problem =
            format!("The template writes {names}, which {} {how}.", if group.len() == 1 { "is" } else { "are" });
        let finding =
            Finding::new(FindingKind::MarkerNotToken, problem).about(group.iter().filter_map(|loose| loose.id));
        Some(
            Finding { count: group.len(), ..finding }
                .at(group.iter().filter_map(|loose| loose.source.as_ref()))
                .shown_by(example.clone())
                .with_fix(fix),
        )
    };
    groups.into_iter().filter_map(finding).collect()
}

/// How many bytes a finding quotes from each side of a difference.
const SHOWN: usize = 24;

/// Compares the generation prompt with the header of an assistant's turn. One may be a prefix of the other, and the
/// prompt may also open a reasoning block.
fn other_prompt(trial: &Trial<'_>) -> Option<Finding> {
    let prompted = trial.render("u>").ok()?;
    let answered = trial.render("ua").ok()?;
    let [prompt, header] = [&prompted, &answered].map(|rendered| {
        let after = rendered.rendering.text.split_once(QUESTION).map_or("", |(_, after)| after);
        after.split(ANSWER).next().unwrap_or("").trim_end()
    });
    if let Some(header) = &trial.framing.unprompted_header {
        let problem = format!(
            "The template ignores `add_generation_prompt`, so the prompt lacks {}, which opens an answer. The prompt \
             differs from those that the model was trained on.",
            quote(header.as_bytes())
        );
        let example = prompted.example(prompted.rendering.text.trim_end().len().saturating_sub(1));
        let finding = Finding::new(FindingKind::PrefixRewritten, problem).at(trial.place("u")).shown_by(example);
        return Some(finding.with_fix("Make the template end with that text when `add_generation_prompt` is set."));
    }
    if prompt.starts_with(header) || header.starts_with(prompt) || prompt.contains("think") {
        return None;
    }
    let at = crate::chat::shared_start(prompt, header).len();
    let [asked, written] = [prompt, header].map(|text| quote(&text.as_bytes()[at..floor_char(text, at + SHOWN)]));
    let problem = format!(
        "The generation prompt has {asked} where an assistant's turn has {written}. The prompt differs from those that \
         the model was trained on."
    );
    let example = prompted.example(prompted.rendering.text.trim_end().len() - (prompt.len() - at));
    let finding = Finding::new(FindingKind::PrefixRewritten, problem).at(trial.place("u")).shown_by(example);
    Some(finding.with_fix("Make the generation prompt match the text that opens an assistant's turn."))
}

fn rewritten_prefix(trial: &Trial<'_>) -> Option<Finding> {
    ["ua", "sua", "ur", "ui", "ucta+"].into_iter().find_map(|letters| {
        let before = trial.render(letters).ok()?;
        let after = trial.render(&format!("{letters}v>")).ok()?;
        let earlier = &before.rendering.text;
        let later = &after.rendering.text;
        let earlier = earlier.strip_suffix(&trial.framing.trailer).unwrap_or(earlier).trim_end();
        if later.starts_with(earlier) {
            return None;
        }
        let at = crate::chat::shared_start(earlier, later).len();
        let [was, is] = [earlier, later].map(|text| quote(&text.as_bytes()[at..floor_char(text, at + SHOWN)]));
        let problem = format!(
            "Adding a turn changes how earlier turns are rendered: {was} becomes {is}. A prefix cache misses from that \
             point on, and a loss mask that is built turn by turn is misaligned."
        );
        let fix = "Render each turn independently of later ones. If old reasoning is dropped on purpose, train on one \
            answer at a time.";
        Some(
            Finding::new(FindingKind::PrefixRewritten, problem)
                .at(trial.place(letters))
                .shown_by(after.example(at))
                .with_fix(fix),
        )
    })
}
