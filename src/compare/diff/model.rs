//! What two models do besides encoding text: their chats, and their special ids.

use super::{Diff, diff_ids, structure::SIDES};
use crate::{
    Options, Tokenizer,
    account::Topic,
    chat::{
        Conversation, Detail, FailureKind, Renderer,
        samples::{in_parts, sample},
        shared_start,
    },
    corpus::Corpus,
    text::{Sentence, floor_char, grouped, list, printable, quote},
};
use serde_json::{Value, json};
use std::collections::BTreeSet;

/// Shortest first. See [`sample`] for the letters.
const CHATS: &str = "u u> w> s a u+ u>+ ua su su> ub ue ur ui uv> uc+ ud+ su>+ sua uav uav> urv> uiv> usv> uct+ uct>+ \
    suav> uavb urvr ucta+ udtt>+ suavb uctav>+ suavbu>";
const SHOWN_LEN: usize = 24;

/// A difference between two models that is not in the ids of a text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mismatch {
    /// They render a conversation differently.
    Chat {
        /// The shortest such conversation that was tried.
        conversation: Value,
        /// The text of each, or why it has none.
        texts: [Result<String, String>; 2],
    },
    /// They give a role to different ids.
    SpecialIds {
        /// Such as `BOS` or `stop ids`.
        role: String,
        /// The ids of each.
        ids: [Vec<i64>; 2],
    },
    /// They differ in a setting that changes what the model receives or where it stops.
    Setting {
        /// Its stage, such as `length`.
        stage: &'static str,
        /// Such as `Stored length`.
        name: &'static str,
        /// What each has, in words that are safe to print.
        values: [String; 2],
    },
}

impl Mismatch {
    /// The name of its stage.
    pub fn stage(&self) -> &'static str {
        match self {
            Mismatch::Chat { .. } => "chat",
            Mismatch::SpecialIds { .. } => "special-ids",
            Mismatch::Setting { stage, .. } => stage,
        }
    }

    /// A text of the first that has one, with the byte at which they differ.
    pub fn example(&self) -> Option<(&str, usize)> {
        let Mismatch::Chat { texts, .. } = self else { return None };
        match texts {
            [Ok(first), Ok(second)] => Some((first, shared_start(first, second).len())),
            _ => Some((texts.iter().flatten().next()?, 0)),
        }
    }

    /// What differs, in words.
    pub fn describe(&self, tokenizers: [&Tokenizer; 2]) -> Sentence {
        Sentence(match self {
            Mismatch::SpecialIds { role, ids } => {
                let [first, second] =
                    [0, 1].map(|side| list(ids[side].iter().map(|&id| tokenizers[side].mention(id)), "and"));
                format!("{role}: {first} in the first; {second} in the second.")
            }
            Mismatch::Setting { name, values: [first, second], .. } => {
                format!("{name}: {first} in the first; {second} in the second.")
            }
            Mismatch::Chat { conversation, texts } => {
                let at = self.example().map_or(0, |(_, at)| at);
                let [first, second] = texts.each_ref().map(|text| match text {
                    Ok(text) if at == text.len() => "ends".to_owned(),
                    Ok(text) => format!("has {}", quote(&text.as_bytes()[at..floor_char(text, at + SHOWN_LEN)])),
                    Err(why) => format!("fails ({})", printable(why)),
                });
                let roles = conversation["messages"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter_map(|message| message["role"].as_str());
                let variables = conversation
                    .as_object()
                    .into_iter()
                    .flatten()
                    .map(|(name, _)| name)
                    .filter(|name| *name != "messages");
                let with = list(variables.cloned(), "and");
                let with = if with.is_empty() { with } else { format!(" with {with}") };
                format!(
                    "On {}{with}, at byte {at}, the first {first} and the second {second}.",
                    Vec::from_iter(roles).join(", ")
                )
            }
        })
    }
}

/// The same as [`diff`](super::diff), and then their chat templates and their BOS, EOS, PAD and stop ids.
pub fn diff_models(
    tokenizers: [&Tokenizer; 2],
    options: Options,
    corpus: Option<&Corpus>,
    renderer: &dyn Renderer,
) -> Diff {
    let mut diff = diff_ids(tokenizers, options, corpus);
    // A model and a bare tokenizer file are compared on their ids alone.
    if tokenizers[0].is_model() == tokenizers[1].is_model() {
        diff.mismatches.extend(stored_length_mismatch(tokenizers));
    } else {
        diff.note_stored_lengths(tokenizers);
    }
    diff.withhold_proof(tokenizers, &[Topic::Files, Topic::Chats, Topic::Markers, Topic::Stops]);
    diff.unreadable_files = tokenizers.iter().map(|tokenizer| tokenizer.about().claims.unreadable.len()).sum();
    diff.is_proved &= diff.unreadable_files == 0;
    diff.compare_chats(tokenizers, renderer);
    diff.compare_special_ids(tokenizers);
    diff.compare_stop_strings(tokenizers);
    diff.compare_contexts(tokenizers);
    diff.is_proved &= diff.is_same();
    diff
}

fn conversations() -> impl Iterator<Item = Value> {
    let variables = [
        ("enable_thinking", json!(true)),
        ("enable_thinking", json!(false)),
        ("reasoning_effort", json!("high")),
        ("documents", json!([{ "title": "Oslo", "text": "A capital." }])),
    ];
    let with_variables = variables.into_iter().map(|(name, value)| {
        let mut conversation = sample("u>");
        conversation[name] = value;
        conversation
    });
    let mut all: Vec<_> = CHATS
        .split_whitespace()
        .map(sample)
        .chain(with_variables)
        .chain(["u>", "sua"].map(sample).map(in_parts))
        .collect();
    all.sort_by_key(|conversation| conversation["messages"].as_array().map_or(0, Vec::len));
    all.into_iter()
}

fn are_both_models(tokenizers: [&Tokenizer; 2]) -> bool {
    tokenizers.iter().all(|tokenizer| tokenizer.is_model())
}

fn stored_length_mismatch(tokenizers: [&Tokenizer; 2]) -> Option<Mismatch> {
    let stored = tokenizers.map(|tokenizer| &tokenizer.about().stored_length);
    let settings = stored.map(|stored| stored.values());
    // transformers overrides the settings of a folder, which therefore acts like a file that has none.
    let is_folder = tokenizers.map(|tokenizer| tokenizer.about().claims.root.is_some());
    let is_overridden = |side: usize| is_folder[side] && !is_folder[1 - side] && settings[1 - side].is_empty();
    if settings[0] == settings[1] || is_overridden(0) || is_overridden(1) {
        return None;
    }
    let mut values = stored.map(|stored| or_none(list(stored.describe().map(|(_, setting)| setting), "and")));
    if values[0] == values[1] {
        values = [0, 1].map(|side| {
            let own = settings[side].iter().filter(|&(key, value)| settings[1 - side].get(key) != Some(value));
            or_none(printable(&list(own.map(|(key, value)| format!("{key} {value}")), "and")))
        });
    }
    Some(Mismatch::Setting { stage: "length", name: "Stored in tokenizer.json", values })
}

fn or_none(words: String) -> String {
    if words.is_empty() { "none".to_owned() } else { words }
}

impl Diff {
    /// Between two models, what only one has may have been lost, so it stands in the way of a proof.
    fn note_only_in(&mut self, tokenizers: [&Tokenizer; 2], side: usize, what: &str) {
        self.notes.push(Sentence(format!("Only {} has {what}, so that was not compared.", SIDES[side])));
        self.is_proved &= !are_both_models(tokenizers);
    }

    /// Sameness is not proved if something that either side left unread affects one of `topics`.
    pub(super) fn withhold_proof(&mut self, tokenizers: [&Tokenizer; 2], topics: &[Topic]) {
        for (side, tokenizer) in SIDES.into_iter().zip(tokenizers) {
            for remark in tokenizer.about().account.affecting(topics) {
                let why = remark.reason.as_deref().map_or_else(|| format!("{remark} was not read"), printable);
                let note = Sentence(format!("Not all of {side} was compared: {why}."));
                self.notes.extend((!self.notes.contains(&note)).then_some(note));
                self.is_proved = false;
            }
        }
    }

    /// Stored lengths change no id here, but the tokenizers library applies them, so they stand in the way of a proof.
    pub(super) fn note_stored_lengths(&mut self, tokenizers: [&Tokenizer; 2]) {
        if let Some(mismatch) = stored_length_mismatch(tokenizers) {
            self.notes.push(mismatch.describe(tokenizers));
            self.is_proved = false;
        }
    }

    fn compare_stop_strings(&mut self, tokenizers: [&Tokenizer; 2]) {
        // A string that spells one of the model's stop ids adds nothing to them.
        let strings = tokenizers.map(|tokenizer| {
            let stop_ids = tokenizer.stop_ids();
            let is_stop_id =
                |text: &str| tokenizer.vocab().id_of_spelling(text).is_some_and(|id| stop_ids.contains(&id.into()));
            BTreeSet::from_iter(tokenizer.stop_strings().iter().filter(|text| !is_stop_id(text)))
        });
        if strings[0] != strings[1] && are_both_models(tokenizers) {
            let values = strings.map(|strings| or_none(list(strings.iter().map(|text| quote(text.as_bytes())), "and")));
            self.mismatches.push(Mismatch::Setting { stage: "special-ids", name: "Stop strings", values });
        }
    }

    /// Another limit changes no id, but the two are not the same model.
    fn compare_contexts(&mut self, tokenizers: [&Tokenizer; 2]) {
        let limits = tokenizers.map(|tokenizer| tokenizer.about().max_length);
        if limits[0] != limits[1] && tokenizers.iter().all(|tokenizer| tokenizer.about().claims.root.is_some()) {
            let [first, second] = limits.map(|limit| or_none(limit.map(grouped).unwrap_or_default()));
            self.differences.push(Sentence(format!("Context: {first} in the first; {second} in the second.")));
            self.is_proved = false;
        }
    }

    fn compare_chats(&mut self, tokenizers: [&Tokenizer; 2], renderer: &dyn Renderer) {
        let [first, second] = tokenizers.map(Tokenizer::about);
        match [first, second].map(|about| about.chat_templates.is_empty()) {
            [true, true] => return,
            [false, false] => {}
            // A model that has lost its template fails on the first conversation.
            _ if are_both_models(tokenizers)
                && [first, second].iter().all(|about| about.claims.go_template.is_none()) => {}
            [_, is_only_in_first] => {
                return self.note_only_in(tokenizers, usize::from(!is_only_in_first), "a chat template");
            }
        }
        let named = |tokenizer: &Tokenizer| BTreeSet::from_iter(tokenizer.about().named_tokens.clone());
        self.is_proved &= first.chat_templates == second.chat_templates && named(tokenizers[0]) == named(tokenizers[1]);
        for conversation in conversations() {
            let texts = tokenizers.map(|tokenizer| {
                Conversation::of_sample(&conversation)
                    .try_on(tokenizer, renderer, Detail::Text)
                    .map(|rendering| rendering.text)
            });
            match &texts {
                [Err(failure), Err(_)] if matches!(failure.kind, FailureKind::Syntax | FailureKind::Limit) => {
                    let why = printable(&failure.message);
                    return self.notes.push(Sentence(format!(
                        "Both chat templates fail ({why}), so they were not compared in full."
                    )));
                }
                [Err(_), Err(_)] => {}
                [ours, theirs] if ours == theirs => self.chats_tried += 1,
                _ => {
                    let texts = texts.map(|text| text.map_err(|failure| failure.message));
                    return self.mismatches.push(Mismatch::Chat { conversation, texts });
                }
            }
        }
    }

    fn compare_special_ids(&mut self, tokenizers: [&Tokenizer; 2]) {
        let mut lone = [Vec::new(), Vec::new()];
        let mut compare = |role: String, ids: [Vec<i64>; 2]| match ids.each_ref().map(Vec::is_empty) {
            [true, true] => false,
            [false, false] if ids[0] == ids[1] => false,
            [false, false] => {
                self.mismatches.push(Mismatch::SpecialIds { role, ids });
                true
            }
            [_, is_only_in_first] => {
                lone[usize::from(!is_only_in_first)].push(role);
                false
            }
        };
        for role in ["bos", "eos", "pad"] {
            let named = tokenizers.map(|tokenizer| Vec::from_iter(tokenizer.named_id(role).map(|id| id.value.into())));
            let stated = tokenizers
                .map(|tokenizer| tokenizer.stated_ids(role).next().map(|ids| ids.value.clone()).unwrap_or_default());
            if !compare(role.to_uppercase(), named) && role != "eos" && stated.iter().all(|ids| !ids.is_empty()) {
                compare(format!("{role}_token_id"), stated);
            }
        }
        // A GGUF has room for few, and llama.cpp finds the others by their names.
        let stated = tokenizers.map(Tokenizer::stop_ids);
        let stops = [0, 1].map(|side| {
            let by_name =
                stated[1 - side].iter().filter(|id| tokenizers[side].about().claims.stops_by_name.contains(id));
            Vec::from_iter(BTreeSet::from_iter(stated[side].iter().chain(by_name).copied()))
        });
        compare("stop ids".to_owned(), stops);
        let lacks_stop = tokenizers.map(|tokenizer| tokenizer.about().claims.missing_stop.is_some());
        for side in
            [0, 1].into_iter().filter(|&side| lacks_stop[1 - side] && !lacks_stop[side] && !stated[side].is_empty())
        {
            lone[side].push("a stop id that transformers finds".to_owned());
        }
        for (side, roles) in lone.into_iter().enumerate().filter(|(_, roles)| !roles.is_empty()) {
            self.note_only_in(tokenizers, side, &list(roles, "and"));
        }
    }
}
