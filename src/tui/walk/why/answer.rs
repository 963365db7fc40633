//! Puts each question to the library, and its answer into one shape for drawing.

use crate::tui::Session;
use crate::tui::widgets::aligned::Aligned;
use crate::{sandbox, tui::canvas::width_of};
use anyhow::{Result, ensure};
use mergewalk::explain::{Alternative, alternatives};
use mergewalk::{
    Stepper, Tokenizer,
    chat::{Conversation, Source},
    explain::{Boundary, SplitRules, boundaries_from, check_ids, seam, unstable_tail, why_not},
    pipeline::Input,
    text::{IdList, Sentence, visible_within},
    vocab::{Token, TokenId, Vocab},
};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// This many boundaries are explained on each side of the selection, which fills any pane.
pub const REACH: usize = 64;
/// Asking why a token was not used takes a second walk of the whole text.
const MAX_SEARCHED_LEN: usize = 4 << 20;
/// The ways to cut a longer word are those of a part of it.
pub const MAX_WORD_LEN: usize = 64;
const MAX_ALTERNATIVES: usize = 50;
/// A row of tokens fits the pane at 80 columns.
const ROW_WIDTH: u16 = 76;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Topic {
    Boundaries,
    Alternatives,
    Token(String),
    Ids(IdList),
    Seam(String),
    Tail,
    Chat(Conversation),
}

/// One row of an answer.
#[derive(Default)]
pub struct Item {
    /// What stands under the answer's headings, before its sentence or tokens.
    pub cells: Vec<String>,
    /// For a boundary, the last byte before it in the walk's text.
    pub offset: Option<usize>,
    pub sentence: Option<Sentence>,
    /// What becomes its sentence once it is asked for.
    pub reason: Option<Sentence>,
    pub tokens: Vec<TokenId>,
    /// Whether its tokens come from a template.
    pub is_framing: bool,
    pub is_warning: bool,
    pub step: Option<usize>,
}

impl Item {
    /// What it is known by when the answer is worked out again around another place.
    pub fn key(&self, index: usize) -> usize {
        self.offset.unwrap_or(index)
    }
}

#[derive(Default)]
pub struct Answer {
    pub aligned: Option<Aligned>,
    /// What stands above the items.
    pub lead: Option<Sentence>,
    /// Of the cells, and then of what follows them.
    pub headings: &'static [&'static str],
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
    let mut rows = Vec::<Item>::new();
    let mut used = 0;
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

/// The boundaries near the final token at `focus` in the walk's text, with the one after it selected.
pub fn boundaries_around(walk: &Stepper, rules: &SplitRules, focus: usize) -> Answer {
    let start = walk.final_spans_before(focus).take(REACH).last().map_or(0, |first| first.at.start);
    let item = |found: Boundary| Item {
        cells: vec![
            found.at.to_string(),
            found.sides.each_ref().map(|side| visible_within(walk.label(side), 12)).join(" │ "),
            found.cause.name().to_owned(),
        ],
        offset: Some(found.sides[0].at.end.saturating_sub(1)),
        step: found.step,
        ..said(found.sentence)
    };
    let items: Vec<_> = boundaries_from(walk, rules, start).take(2 * REACH).map(item).collect();
    let first = items.partition_point(|item| item.offset < Some(focus)).min(items.len().saturating_sub(1));
    Answer { headings: &["at", "between", "cause", "why"], items, first, ..Answer::default() }
}

/// The ways to cut `word` in the walk's text.
pub fn alternatives_of(session: &Session, walk: &Stepper, rules: &SplitRules, word: Range<usize>) -> Result<Answer> {
    ensure!(!word.is_empty(), "there is no word to cut");
    ensure!(word.len() <= 4 * MAX_WORD_LEN, "this word is too long; use `mergewalk why --alternatives`");
    let found = alternatives(session.tokenizer(), session.input(), walk, rules, word, MAX_ALTERNATIVES);
    let is_scored = found.alternatives.first().is_some_and(|first| first.score.is_some());
    let item = |Alternative { ids, score, given, step, sentence }| Item {
        cells: vec![
            score.map_or_else(|| ids.len().to_string(), |score| format!("{score:.2}")),
            if given { "given" } else { "" }.to_owned(),
        ],
        tokens: ids,
        step,
        reason: Some(sentence).filter(|_| !given),
        ..Item::default()
    };
    Ok(Answer {
        lead: Some(found.sentence),
        headings: if is_scored {
            &["score", "", "spelling, best first"]
        } else {
            &["tokens", "", "spelling, shortest first"]
        },
        items: found.alternatives.into_iter().map(item).collect(),
        ..Answer::default()
    })
}

impl Topic {
    pub fn title(&self) -> &'static str {
        match self {
            Topic::Boundaries => "is the text cut here?",
            Topic::Alternatives => "is the word not cut another way?",
            Topic::Token(_) => "was this token not used?",
            Topic::Ids(_) => "are these the ids it would give?",
            Topic::Seam(_) => "does joining change the tokens?",
            Topic::Tail => "could more text change the end?",
            Topic::Chat(_) => "what does the model receive?",
        }
    }

    /// Whether it is about the selection in the walk, and so answered at once.
    pub fn follows_selection(&self) -> bool {
        matches!(self, Topic::Boundaries | Topic::Alternatives)
    }

    /// The answer to a topic that does not follow the selection.
    pub fn answer(self, tokenizer: &Tokenizer, input: Input<'_>) -> Result<Answer> {
        let aligned = |rows| Some(Aligned::new(tokenizer.vocab(), rows));
        Ok(match self {
            Topic::Boundaries | Topic::Alternatives => Answer::default(),
            Topic::Token(token) => {
                let limit = MAX_SEARCHED_LEN >> 20;
                ensure!(
                    input.text.len() <= MAX_SEARCHED_LEN,
                    "the text is over {limit} MiB; use `mergewalk why --token`"
                );
                let items = why_not(tokenizer, input, &token)?.into_iter().map(|verdict| Item {
                    cells: vec![
                        verdict.at.map_or_else(String::new, |at| at.to_string()),
                        verdict.reason.name().to_owned(),
                    ],
                    step: verdict.step,
                    ..said(verdict.sentence)
                });
                Answer { headings: &["at", "cause", "why"], items: items.collect(), ..Answer::default() }
            }
            Topic::Ids(list) => {
                let check = check_ids(tokenizer, &list.ids, None, input.options)?;
                let items = check.sentences.into_iter().chain(list.note()).map(said).collect();
                Answer {
                    aligned: aligned([("given", check.given), ("expected", check.ids)]),
                    items,
                    text: Some(check.text),
                    ..Answer::default()
                }
            }
            Topic::Seam(second) => {
                let seam = seam(tokenizer, input.text, &second, input.options)?;
                let aligned = aligned([("apart", seam.apart()), ("joined", seam.joined)]);
                let text = Some([input.text, &second].concat());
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
                    cells: vec!["warning".into()],
                    is_warning: true,
                    ..said(warning)
                });
                let runs = chat.runs.into_iter().map(|(run, source)| Item {
                    cells: vec![conversation.describe(source)],
                    tokens: chat.encoding.ids[run].to_vec(),
                    is_framing: !matches!(source, Source::Message(_)),
                    ..Item::default()
                });
                Answer {
                    headings: &["from", "tokens"],
                    items: warnings.chain(runs).collect(),
                    text: Some(chat.text),
                    ..Answer::default()
                }
            }
        })
    }
}
