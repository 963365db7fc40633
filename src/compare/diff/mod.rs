//! Do two tokenizers give the same ids?

mod blame;
mod model;
mod port;
mod probes;
mod shrink;
mod structure;
mod summary;
#[cfg(test)]
mod tests;

pub use model::{Mismatch, diff_models};
pub use port::{PortDiff, diff_port};

use crate::{
    Options, Tokenizer,
    account::{Account, Topic},
    corpus::{Corpus, DocumentError, Event, Notice, Place},
    explain::code_points,
    model::EncodeError,
    pipeline::{Encoder, Input, Stage},
    text::{Sentence, counted},
    vocab::TokenId,
};
use shrink::Shrinker;
use std::convert::Infallible;
use structure::Structure;
pub use summary::DiffSummary;

/// After the first disagreement, this many more are shrunk in search of other stages.
const MAX_FURTHER: usize = 24;

/// A text on which two tokenizers disagree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Disagreement {
    /// The text, shrunk until no character can be left out.
    pub text: String,
    /// The second text, if they disagree only on pairs.
    pub pair: Option<String>,
    /// The options that it takes.
    pub options: Options,
    /// What each tokenizer makes of it.
    pub ids: [Result<Vec<TokenId>, EncodeError>; 2],
    /// The earliest stage that changes the ids.
    pub stage: Stage,
}

impl Disagreement {
    /// What it takes beyond its text, as flags of `mergewalk encode`.
    #[doc(hidden)]
    pub fn flags(&self) -> Vec<String> {
        let specials =
            [(self.options.add_special, "--add-special"), (!self.options.parse_special, "--no-parse-special")];
        let specials = specials.into_iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| flag.to_owned());
        specials.chain(self.pair.iter().map(|pair| format!("--pair {pair}"))).collect()
    }

    /// The text's code points, unless it is ASCII and so cannot be mistaken for another.
    pub fn code_points(&self) -> Option<String> {
        (!self.text.is_ascii()).then(|| code_points(self.text.as_bytes()).join(" "))
    }

    /// How many ids to pass over, so as to show both lists from just before they part.
    #[doc(hidden)]
    pub fn common_lead(&self) -> usize {
        common_lead(&self.ids)
    }

    /// The text with its options.
    pub fn input(&self) -> Input<'_> {
        self.options.input(&self.text).with_pair(self.pair.as_deref())
    }
}

fn common_lead<E>(ids: &[Result<Vec<TokenId>, E>; 2]) -> usize {
    let [first, second] = ids.each_ref().map(|ids| ids.as_deref().unwrap_or_default());
    first.iter().zip(second).take_while(|(a, b)| a == b).count().saturating_sub(2)
}

/// The outcome of a [`diff`].
#[derive(Debug)]
pub struct Diff {
    /// The first disagreement found, then one for each other stage that was caught. None is no proof.
    pub disagreements: Vec<Disagreement>,
    /// The number of inputs tried.
    pub tried: usize,
    /// How their vocabularies, merges, special tokens and stages differ, whether or not that changes ids.
    pub differences: Vec<Sentence>,
    /// The documents of the corpus that could not be read, up to a hundred.
    pub failures: Vec<(Place, DocumentError)>,
    /// How many documents of the corpus were tried, in whole or in part.
    pub documents: usize,
    /// What else there is to tell of the corpus, such as the files that were passed over.
    pub notices: Vec<Notice>,
    /// How they differ in other ways than in the ids of a whole text.
    pub mismatches: Vec<Mismatch>,
    /// The number of conversations tried.
    pub chats_tried: usize,
    /// What only one side has, or could not be read, and so was not compared.
    pub notes: Vec<Sentence>,
    /// How many of the models' files are damaged.
    pub unreadable_files: usize,
    /// Whether sameness follows from their structure.
    pub is_proved: bool,
    /// What was ignored, respelled or assumed in the files of each.
    pub accounts: [Account; 2],
}

/// Searches for a text on which two tokenizers disagree: among awkward texts, texts made from their
/// vocabularies and settings, and then `corpus`.
pub fn diff(tokenizers: [&Tokenizer; 2], options: Options, corpus: Option<&Corpus>) -> Diff {
    let mut diff = diff_ids(tokenizers, options, corpus);
    diff.note_stored_lengths(tokenizers);
    diff
}

fn diff_ids(tokenizers: [&Tokenizer; 2], options: Options, corpus: Option<&Corpus>) -> Diff {
    let structure = Structure::of(tokenizers);
    let options = options.add_special(false);
    let mut search = Search::new(tokenizers);
    let mut diff = Diff {
        disagreements: Vec::new(),
        tried: 0,
        differences: structure.describe(tokenizers),
        failures: Vec::new(),
        documents: 0,
        notices: Vec::new(),
        mismatches: Vec::new(),
        chats_tried: 0,
        notes: Vec::new(),
        unreadable_files: 0,
        is_proved: false,
        accounts: tokenizers.map(|tokenizer| tokenizer.about().account.clone()),
    };
    let mut shrunk = 0;
    for text in probes::texts(tokenizers, &structure) {
        diff.tried += 1;
        if search.disagrees(options.input(&text)) {
            diff.record(search.shrink(options.input(&text)));
            shrunk += 1;
            if shrunk > MAX_FURTHER {
                break;
            }
        }
    }
    if let Some(corpus) = corpus {
        diff.search(corpus, tokenizers, options);
    }
    let templated = [options.add_special(true).input("a"), options.add_special(true).input("a").with_pair(Some("a"))];
    for input in templated.into_iter().take(if structure::have_pairs(tokenizers) { 2 } else { 1 }) {
        diff.tried += 1;
        if search.disagrees(input) {
            diff.record(search.shrink(input));
        }
    }
    if options.parse_special && diff.disagreements.is_empty() {
        let as_text = probes::added_texts(tokenizers)
            .inspect(|_| diff.tried += 1)
            .find(|text| search.disagrees(options.parse_special(false).input(text)));
        if let Some(text) = as_text {
            diff.record(search.shrink(options.parse_special(false).input(&text)));
        }
    }

    diff.is_proved = structure.is_equivalent && diff.is_same();
    diff.withhold_proof(tokenizers, &[Topic::Ids, Topic::SpecialTokens]);
    diff
}

/// A quicker search, for two setups of one vocabulary. An everyday text is preferred, and is left whole.
pub(crate) fn first_disagreement(tokenizers: [&Tokenizer; 2]) -> Option<Disagreement> {
    let options = Options::default();
    let mut search = Search::new(tokenizers);
    let templated = options.add_special(true).input(probes::EVERYDAY[0]);
    let mut everyday = probes::EVERYDAY.into_iter().map(|text| options.input(text)).collect::<Vec<_>>();
    everyday.insert(1, templated);
    if let Some(input) = everyday.into_iter().find(|&input| search.disagrees(input)) {
        return Some(search.describe(input));
    }
    let text = probes::of_stages(tokenizers).find(|text| search.disagrees(options.input(text)))?;
    Some(search.shrink(options.input(&text)))
}

impl Diff {
    /// Whether no difference was found.
    pub fn is_same(&self) -> bool {
        self.disagreements.is_empty() && self.mismatches.is_empty()
    }

    /// What can be said if no disagreement was found.
    pub fn agreement(&self) -> Option<Sentence> {
        let tried = counted(self.tried, "input");
        let chats = (self.chats_tried > 0)
            .then(|| format!(", or in the text of {}", counted(self.chats_tried, "conversation")));
        let sentence = match chats.unwrap_or_default() {
            _ if self.is_proved => {
                "No difference, and that is proved: their stages are equal, and so are their models.".into()
            }
            _ if !self.mismatches.is_empty() => format!("No difference in the ids of {tried} of plain text."),
            chats => format!("No difference in the ids of {tried}{chats}. That is evidence, not proof."),
        };
        self.disagreements.is_empty().then_some(Sentence(sentence))
    }

    fn record(&mut self, found: Disagreement) {
        if self.disagreements.iter().all(|known| known.stage != found.stage) {
            self.disagreements.push(found);
        }
    }

    /// If they are known to disagree, reading goes only as far as it takes to see that the corpus can be read.
    fn search(&mut self, corpus: &Corpus, tokenizers: [&Tokenizer; 2], options: Options) {
        use std::sync::atomic::{AtomicU64, Ordering};
        // Chunks after a disagreement are skipped, so the first one wins on any number of threads.
        let first_found = AtomicU64::new(u64::MAX);
        let is_settled = !self.disagreements.is_empty();
        let try_chunk = |search: &mut Search<'_>, chunk: crate::pipeline::Chunk<'_>, offset: u64| {
            let input = options.input(chunk.text());
            let is_needed = !is_settled && offset <= first_found.load(Ordering::Relaxed);
            let found = (is_needed && search.disagrees(input)).then(|| search.shrink(input));
            found.iter().for_each(|_| _ = first_found.fetch_min(offset, Ordering::Relaxed));
            Ok(found)
        };
        let is_done = std::cell::Cell::new(false);
        let report = |event| match event {
            _ if is_done.get() => {}
            Event::Chunk(found) => {
                self.tried += usize::from(!is_settled);
                self.disagreements.extend(found);
                is_done.set(!self.disagreements.is_empty());
                self.documents += usize::from(is_done.get());
            }
            Event::Finished(_) => self.documents += 1,
            Event::Failed(place, error) if self.failures.len() < 100 => self.failures.push((place, error)),
            Event::Failed(..) | Event::Notice(Notice::Progress(_)) => {}
            Event::Notice(notice) => self.notices.push(notice),
        };
        corpus.scan_until(
            &|| is_done.get(),
            &tokenizers.map(Tokenizer::clone),
            || Search::new(tokenizers),
            try_chunk,
            report,
        );
    }
}

struct Search<'t> {
    tokenizers: [&'t Tokenizer; 2],
    encoders: [Encoder<'t>; 2],
    shrinker: Shrinker,
}

impl<'t> Search<'t> {
    fn new(tokenizers: [&'t Tokenizer; 2]) -> Self {
        Search { tokenizers, encoders: tokenizers.map(Tokenizer::encoder), shrinker: Shrinker::default() }
    }

    fn encode(&mut self, input: Input<'_>) -> [Result<Vec<TokenId>, EncodeError>; 2] {
        self.encoders.each_mut().map(|encoder| encoder.encode(input))
    }

    fn disagrees(&mut self, input: Input<'_>) -> bool {
        let [first, second] = self.encode(input).map(Result::ok);
        first != second
    }

    fn shrink(&mut self, input: Input<'_>) -> Disagreement {
        let mut shrinker = std::mem::take(&mut self.shrinker);
        let still_differs =
            |rest: &str| Ok::<_, Infallible>(self.disagrees(input.options.input(rest).with_pair(input.pair)));
        let Ok(text) = shrinker.shrink(input.text, still_differs);
        self.shrinker = shrinker;
        self.describe(input.options.input(&text).with_pair(input.pair))
    }

    fn describe(&mut self, input: Input<'_>) -> Disagreement {
        let ids = self.encode(input);
        let stage = blame::first_stage(self.tokenizers, input);
        Disagreement {
            text: input.text.to_owned(),
            pair: input.pair.map(str::to_owned),
            options: input.options,
            ids,
            stage,
        }
    }
}
