//! A pass over a dataset on other threads, taken in a little at a time.

use crate::sandbox::Sandbox;
use mergewalk::{
    Options, Tokenizer,
    account::Account,
    corpus::{Corpus, Notice, Stamp},
    data::{Checker, Row},
};
use std::{
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering},
        mpsc::{self, Receiver, TryRecvError},
    },
    thread,
    time::{Duration, Instant},
};

/// How long one tick may spend on what has come in.
const SLICE: Duration = Duration::from_millis(3);
/// The batches that may wait, after which the pass waits for the screen.
const MAX_WAITING: usize = 256;

/// All that decides what a row comes to.
pub struct Recipe {
    pub corpus: Corpus,
    pub tokenizer: Tokenizer,
    options: Options,
    given_context: Option<usize>,
    pub context: Option<usize>,
    checker: OnceLock<Checker<'static>>,
    /// The state of the files before they were first read.
    stamp: OnceLock<Stamp>,
}

impl Recipe {
    pub fn new(corpus: Corpus, tokenizer: &Tokenizer, options: Options, given_context: Option<usize>) -> Arc<Self> {
        let (tokenizer, context) = (tokenizer.clone(), given_context.or(tokenizer.about().max_length));
        Arc::new(Recipe {
            corpus,
            tokenizer,
            options,
            given_context,
            context,
            checker: OnceLock::new(),
            stamp: OnceLock::new(),
        })
    }

    /// Making it runs the chat template, so this is not for the thread that draws.
    pub fn checker(&self) -> &Checker<'static> {
        self.checker
            .get_or_init(|| Checker::new(&self.tokenizer, &Sandbox).options(self.options).context(self.given_context))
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
    /// `None` once the pass is over.
    batches: Option<Receiver<(Vec<T>, Vec<Notice>)>>,
    is_dropped: Arc<AtomicBool>,
    total_len: Arc<OnceLock<u64>>,
    read_len: u64,
    pub account: Account,
}

impl<T: Send + 'static> Scan<T> {
    pub fn start(recipe: &Arc<Recipe>, keep: impl Fn(Row, &Recipe) -> T + Send + Sync + 'static) -> Self {
        let ((sender, batches), recipe) = (mpsc::sync_channel(MAX_WAITING), Arc::clone(recipe));
        let scan = Scan {
            batches: Some(batches),
            is_dropped: Arc::default(),
            total_len: Arc::default(),
            read_len: 0,
            account: Account::default(),
        };
        let (is_dropped, total_len) = (Arc::clone(&scan.is_dropped), Arc::clone(&scan.total_len));
        thread::spawn(move || {
            recipe.stamp.get_or_init(|| recipe.corpus.stamp());
            total_len.get_or_init(|| recipe.corpus.byte_len().unwrap_or(0));
            let (is_done, send) =
                (|| is_dropped.load(Ordering::Relaxed), |rows, notices| _ = sender.send((rows, notices)));
            recipe.checker().scan(&recipe.corpus, &is_done, |row| keep(row, &recipe), send);
        });
        scan
    }

    /// Hands over the rows that have come in since the last call.
    pub fn poll(&mut self, mut take: impl FnMut(T)) {
        let start = Instant::now();
        while let Some(batches) = self.batches.as_ref().filter(|_| start.elapsed() < SLICE) {
            let (rows, notices) = match batches.try_recv() {
                Ok(batch) => batch,
                Err(TryRecvError::Empty) => return,
                Err(TryRecvError::Disconnected) => return self.batches = None,
            };
            rows.into_iter().for_each(&mut take);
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
        self.batches.as_ref().map(|_| percent.unwrap_or(0).min(99))
    }
}

impl<T> Drop for Scan<T> {
    fn drop(&mut self) {
        self.is_dropped.store(true, Ordering::Relaxed);
    }
}
