//! Puts each question to the library, and its answer into one shape for drawing.

use crate::{sandbox, tui::canvas::width_of};
use anyhow::Result;
use mergewalk::{
    Tokenizer,
    chat::{Conversation, Source},
    explain::{Group, Sentence, align_ids, boundaries, check_ids, seam, unstable_tail, why_not},
    pipeline::Input,
    text::{IdList, visible_within},
    vocab::{Token, TokenId, Vocab},
};
use std::ops::Range;

/// Boundaries are explained this many bytes to each side of the selection.
const REACH: usize = 400;
/// A row of tokens fits the pane at 80 columns.
const ROW_WIDTH: u16 = 76;

#[derive(Clone)]
pub enum Topic {
    Boundaries,
    Token(String),
    Ids(IdList),
    Seam(String),
    Tail,
    Chat(Conversation),
}

/// One row of an answer.
#[derive(Default)]
pub struct Item {
    pub heading: String,
    pub sentence: Option<Sentence>,
    pub tokens: Vec<TokenId>,
    /// Whether its tokens come from a template.
    pub is_framing: bool,
    pub is_warning: bool,
    pub step: Option<usize>,
}

/// Two named lists of ids for one text.
pub struct Aligned {
    pub rows: [(&'static str, Vec<TokenId>); 2],
    pub groups: Vec<Group>,
}

#[derive(Default)]
pub struct Answer {
    pub aligned: Option<Aligned>,
    pub items: Vec<Item>,
    /// The item to select.
    pub first: usize,
    /// A text that Enter loads.
    pub text: Option<String>,
    pub unstable_from: Option<usize>,
}

fn said(sentence: Sentence) -> Item {
    Item { sentence: Some(sentence), ..Item::default() }
}

pub fn label_of(token: Token<'_>) -> String {
    visible_within(token.label(), 32)
}

fn rows_of(ids: &[TokenId], vocab: &Vocab) -> Vec<Item> {
    let (mut rows, mut used) = (Vec::<Item>::new(), 0);
    for token in ids.iter().filter_map(|&id| vocab.token(id)) {
        let width = width_of(&label_of(token));
        match rows.last_mut().filter(|_| used + width <= ROW_WIDTH) {
            Some(row) => row.tokens.push(token.id()),
            None => {
                rows.push(Item { tokens: vec![token.id()], ..Item::default() });
                used = 0;
            }
        }
        used += width + 1;
    }
    rows
}

impl Topic {
    pub fn title(&self) -> &'static str {
        match self {
            Topic::Boundaries => "is there a boundary here?",
            Topic::Token(_) => "was this token not used?",
            Topic::Ids(_) => "are these the ids it would give?",
            Topic::Seam(_) => "does joining change the tokens?",
            Topic::Tail => "could more text change the end?",
            Topic::Chat(_) => "what does the model receive?",
        }
    }

    pub fn answer(self, tokenizer: &Tokenizer, input: Input<'_>, selected: Option<Range<usize>>) -> Result<Answer> {
        let aligned = |rows: [(&'static str, Vec<TokenId>); 2]| {
            Some(Aligned { groups: align_ids(tokenizer.vocab(), &rows[0].1, &rows[1].1), rows })
        };
        let placed =
            |at: Option<usize>, cause: &str| format!("{:>5} {cause}", at.map_or_else(String::new, |at| at.to_string()));
        Ok(match self {
            Topic::Boundaries => {
                let focus = selected.map_or(0, |selected| selected.end);
                let found = boundaries(tokenizer, input, focus.saturating_sub(REACH)..focus + REACH)?;
                let first =
                    found.iter().position(|boundary| boundary.at >= focus).unwrap_or(found.len().saturating_sub(1));
                let items = found.into_iter().map(|found| Item {
                    heading: placed(Some(found.at), found.cause.name()),
                    step: found.step,
                    ..said(found.sentence)
                });
                Answer { items: items.collect(), first, ..Answer::default() }
            }
            Topic::Token(token) => {
                let verdicts = why_not(tokenizer, input, &token)?.into_iter();
                let items = verdicts.map(|verdict| Item {
                    heading: placed(verdict.at, verdict.reason.name()),
                    step: verdict.step,
                    ..said(verdict.sentence)
                });
                Answer { items: items.collect(), ..Answer::default() }
            }
            Topic::Ids(list) => {
                let check = check_ids(tokenizer, &list.ids, None, input.options)?;
                let items = check.sentences.into_iter().chain(list.note()).map(said).collect();
                Answer {
                    aligned: aligned([("given", check.given), ("canonical", check.ids)]),
                    items,
                    text: Some(check.text),
                    ..Answer::default()
                }
            }
            Topic::Seam(second) => {
                let seam = seam(tokenizer, input.text, &second, input.options)?;
                let (aligned, text) =
                    (aligned([("apart", seam.apart()), ("joined", seam.joined)]), Some([input.text, &second].concat()));
                Answer { aligned, items: seam.sentences.into_iter().map(said).collect(), text, ..Answer::default() }
            }
            Topic::Tail => {
                let tail = unstable_tail(tokenizer, input.text, input.options)?;
                let rows = rows_of(&tail.extensions, tokenizer.vocab());
                Answer {
                    items: [said(tail.sentence)].into_iter().chain(rows).collect(),
                    unstable_from: tail.from,
                    ..Answer::default()
                }
            }
            Topic::Chat(conversation) => {
                let chat = sandbox::chat(tokenizer, &conversation, input.options)?;
                let warnings = chat.warnings.into_iter().map(|warning| Item {
                    heading: "warning".into(),
                    is_warning: true,
                    ..said(warning)
                });
                let runs = chat.runs.into_iter().map(|(run, source)| Item {
                    heading: conversation.describe(source),
                    tokens: chat.encoding.ids[run].to_vec(),
                    is_framing: !matches!(source, Source::Message(_)),
                    ..Item::default()
                });
                Answer { items: warnings.chain(runs).collect(), text: Some(chat.text), ..Answer::default() }
            }
        })
    }
}
