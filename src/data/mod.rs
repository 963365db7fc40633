//! What a model will be trained on: the tokens of each row of a dataset, its loss mask, and its faults.
//!
//! ```
//! use mergewalk::{chat::InProcess, corpus::Corpus, data::Checker};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("rows.jsonl");
//! std::fs::write(&path, r#"{"input_ids": [5, 6, 7], "labels": [-100, 6, 7]}"#)?;
//! let checker = Checker::new(&mergewalk::load::open("gpt2")?, &InProcess);
//! let report = checker.check(&Corpus::new([path]), |_| {});
//! assert_eq!((report.totals.tokens, report.totals.trained_tokens), (3, 2));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod coverage;
mod encode;
mod faults;
mod index;
mod kinds;
mod report;
mod row;
mod shape;
mod totals;

#[doc(hidden)]
pub use index::{Index, Summary};
#[doc(hidden)]
pub use kinds::KindSet;
#[doc(hidden)]
pub use kinds::kinds;
pub use report::Report;
#[doc(hidden)]
pub use row::{Query, Row};
#[doc(hidden)]
pub use shape::Shape;
pub use totals::Totals;

use crate::{
    Options, Tokenizer,
    account::{Account, Remark, Treatment},
    chat::{ChatEncoder, Conversation, Detail, Framing, Renderer},
    corpus::{Corpus, DocumentError, Entry, Notice, Place, Record},
    vocab::{TokenId, TokenKind},
};

/// Works out what a model gets of each row.
#[derive(Clone)]
pub struct Checker<'r> {
    tokenizer: Tokenizer,
    for_chats: Tokenizer,
    renderer: &'r dyn Renderer,
    options: Options,
    context: Option<usize>,
    context_is_given: bool,
    bos: Option<TokenId>,
    pad: Option<TokenId>,
    /// The tokens that close a reply.
    closers: Vec<TokenId>,
}

/// What one thread keeps from row to row.
struct Worker<'c> {
    checker: &'c Checker<'c>,
    field: Option<&'c str>,
    encoder: crate::pipeline::Encoder<'c>,
    chats: ChatEncoder<'c>,
    /// The remarks that it has passed on already.
    reported: Account,
}

impl<'r> Checker<'r> {
    /// Its context is the limit that the model's files state, if they do.
    pub fn new(tokenizer: &Tokenizer, renderer: &'r dyn Renderer) -> Self {
        let for_chats = tokenizer.for_chats();
        let render = |messages: &[serde_json::Value], prompt: bool| {
            let conversation =
                Conversation::of_sample(&serde_json::json!({ "messages": messages, "add_generation_prompt": prompt }));
            Some(conversation.render(tokenizer, renderer, Detail::Text).ok()?.text)
        };
        let Framing { closer, last_closer, .. } = Framing::of(&render).unwrap_or_default();
        let last_control = |text: &String| {
            let is_control =
                |id: &TokenId| matches!(tokenizer.vocab().kind(*id), Some(TokenKind::Special | TokenKind::Added));
            for_chats.encode(text).ok()?.pop().filter(is_control)
        };
        let [bos, eos, pad, _] = tokenizer.roles().map(|role| role.id);
        let stops = tokenizer.stop_ids().into_iter().filter_map(|id| id.try_into().ok());
        let closers = stops
            .chain(eos)
            .chain([closer, last_closer].iter().chain(tokenizer.stop_strings()).filter_map(last_control))
            .collect();
        let options = Options::default();
        let context = tokenizer.about().max_length;
        Checker {
            tokenizer: tokenizer.clone(),
            for_chats,
            renderer,
            options,
            context,
            context_is_given: false,
            bos,
            pad,
            closers,
        }
    }

    /// The totals and findings of a whole dataset.
    pub fn check(&self, corpus: &Corpus, mut notify: impl FnMut(Notice)) -> Report {
        let mut report = Report::new(self);
        let keep = |row: Row| (row.summary(self.context), row.place, row.faults);
        self.scan(corpus, &|| false, keep, |rows, notices| {
            for (summary, place, faults) in rows {
                report.add(summary, &place, faults);
            }
            for notice in notices {
                if let Notice::Remark(remark) = &notice {
                    report.account.add(remark.clone());
                }
                notify(notice);
            }
        });
        report.finished(self)
    }
}

#[doc(hidden)]
impl<'r> Checker<'r> {
    /// Sets how text is encoded.
    pub fn options(self, options: Options) -> Self {
        Checker { options, ..self }
    }

    /// Sets the most tokens that the model takes, if one is given.
    pub fn context(self, context: Option<usize>) -> Self {
        Checker { context: context.or(self.context), context_is_given: context.is_some(), ..self }
    }

    /// The context in force.
    pub fn limit(&self) -> Option<usize> {
        self.context
    }

    fn worker<'c>(&'c self, corpus: &'c Corpus) -> Worker<'c> {
        let chats = ChatEncoder::new(&self.for_chats, self.renderer, self.options);
        Worker {
            checker: self,
            field: corpus.field_name(),
            encoder: self.tokenizer.encoder(),
            chats,
            reported: Account::default(),
        }
    }

    /// One record of `corpus` in full, or what stands for one that could not be read.
    pub fn examine(&self, corpus: &Corpus, place: &Place, record: Result<Record, DocumentError>) -> Row {
        self.worker(corpus).examine(place, record)
    }

    /// Examines every row on several threads, until `is_done` holds. `report` gets what `keep`
    /// makes of each, in order, a batch at a time, along with anything else that there is to tell.
    pub fn scan<T: Send>(
        &self,
        corpus: &Corpus,
        is_done: &dyn Fn() -> bool,
        keep: impl Fn(Row) -> T + Sync,
        mut report: impl FnMut(Vec<T>, Vec<Notice>),
    ) {
        let work = |worker: &mut Worker<'_>, entry| {
            let mut row = match entry {
                Entry::Record(record) => worker.examine(&record.place().clone(), Ok(record)),
                Entry::Failed(place, error) => worker.examine(&place, Err(error)),
                // The reader leaves columns out only beside a plain text.
                Entry::Remark(Remark { file: None, key: Some(key), treatment: Treatment::Unused, .. }) => {
                    return (None, vec![coverage::unused_field(&key, Shape::Text)]);
                }
                Entry::Remark(remark) => return (None, vec![remark]),
            };
            let mut remarks = std::mem::take(&mut row.remarks);
            remarks.retain(|remark| worker.reported.add(remark.clone()));
            (Some(keep(row)), remarks)
        };
        let report_batch = |results: Vec<(Option<T>, Vec<Remark>)>, bytes| {
            let (kept, remarks): (Vec<_>, Vec<_>) = results.into_iter().unzip();
            let notices = remarks.into_iter().flatten().map(Notice::Remark).chain([Notice::Progress(bytes)]);
            report(kept.into_iter().flatten().collect(), notices.collect());
        };

        corpus.map_records(&shape::USUAL_FIELDS, is_done, || self.worker(corpus), work, report_batch);
    }
}
