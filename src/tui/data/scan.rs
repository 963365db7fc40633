//! A pass over a dataset on other threads, taken in a little at a time.

use crate::{sandbox::Sandbox, tui::job::Job};
use mergewalk::{
    Options, Tokenizer,
    account::Account,
    corpus::{Corpus, Notice, Stamp},
    data::{Checker, Row, Rules},
};
use std::{
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

/// How long one tick may spend on what has come in.
const SLICE: Duration = Duration::from_millis(3);

/// Everything that the tokens and findings of a row depend on.
pub struct Setup {
    pub corpus: Corpus,
    pub tokenizer: Tokenizer,
    options: Options,
    pub rules: Rules,
    given_context: Option<usize>,
    pub context: Option<usize>,
    checker: OnceLock<Checker<'static>>,
    /// The state of the files before they were first read.
    stamp: OnceLock<Stamp>,
}

impl Setup {
    pub fn new(
        corpus: Corpus,
        tokenizer: &Tokenizer,
        options: Options,
        rules: Rules,
        given_context: Option<usize>,
    ) -> Arc<Self> {
        Arc::new(Setup {
            corpus,
            tokenizer: tokenizer.clone(),
            options,
            rules,
            given_context,
            context: rules.context(given_context, tokenizer),
            checker: OnceLock::new(),
            stamp: OnceLock::new(),
        })
    }

    /// Making it runs the chat template, so this is not for the thread that draws.
    pub fn checker(&self) -> &Checker<'static> {
        self.checker.get_or_init(|| {
            Checker::new(&self.tokenizer, &Sandbox)
                .options(self.options)
                .rules(self.rules)
                .context(self.given_context)
                .searchable()
        })
    }

    /// The checker, if another thread has made it by now.
    pub fn ready_checker(&self) -> Option<&Checker<'static>> {
        self.checker.get()
    }

    /// Whether the files are no longer those that were counted.
    pub fn files_have_changed(&self) -> bool {
        self.stamp.get().is_some_and(|&stamp| stamp != self.corpus.stamp())
    }
}

pub struct Scan<T> {
    batches: Job<(Vec<T>, Vec<Notice>)>,
    total_len: Arc<OnceLock<u64>>,
    read_len: u64,
    pub account: Account,
}

impl<T: Send + 'static> Scan<T> {
    pub fn start(setup: &Arc<Setup>, keep: impl Fn(Row, &Setup) -> T + Send + Sync + 'static) -> Self {
        let mut scan =
            Scan { batches: Job::default(), total_len: Arc::default(), read_len: 0, account: Account::default() };
        let setup = Arc::clone(setup);
        let total_len = Arc::clone(&scan.total_len);
        scan.batches.spawn_reporting(move |reporter| {
            setup.stamp.get_or_init(|| setup.corpus.stamp());
            total_len.get_or_init(|| setup.corpus.byte_len().unwrap_or(0));
            let send = |rows, notices| reporter.send((rows, notices));
            setup.checker().scan(&setup.corpus, &|| reporter.is_cancelled(), |row| keep(row, &setup), send);
            Default::default()
        });
        scan
    }

    /// Hands over the rows that have come in since the last call.
    pub fn poll(&mut self, mut take: impl FnMut(T)) {
        let start = Instant::now();
        while start.elapsed() < SLICE
            && let Some((rows, notices)) = self.batches.poll()
        {
            for row in rows {
                take(row);
            }
            for notice in notices {
                match notice {
                    Notice::Progress(len) => self.read_len += len,
                    Notice::Remark(remark) => _ = self.account.add(remark),
                    _ => {}
                }
            }
        }
    }

    /// How far it is in percent, or `None` once it is over.
    pub fn progress(&self) -> Option<u64> {
        let percent = self.total_len.get().and_then(|&total| (100 * self.read_len).checked_div(total));
        self.batches.is_busy().then(|| percent.unwrap_or(0).min(99))
    }
}
