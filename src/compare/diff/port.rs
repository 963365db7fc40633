//! A tokenizer against someone's own port of it, which can only be asked for ids.

use super::{common_lead, probes, shrink::Shrinker};
use crate::{
    Options, Tokenizer,
    corpus::{Corpus, Event, Notice},
    explain::{Suspect, blame, slips_giving},
    pipeline::Encoder,
    text::Sentence,
    vocab::TokenId,
};
use std::cell::Cell;

/// The texts that a port is given at once.
const BATCH_LEN: usize = 256;
/// Several mistakes can explain one short text, and this one tells them apart.
const CONTROL_TEXT: &str =
    "The strawberries weren't unquestionably overripe; 1234567 internationalization  handbooks disagreed.\n";

/// The ids of a text, or why there are none.
type Ids = Result<Vec<TokenId>, String>;

/// The outcome of a [`diff_port`].
#[derive(Debug, Default)]
pub struct PortDiff {
    /// The shortest text found on which they disagree, with the ids of the tokenizer and of the port.
    pub disagreement: Option<(String, [Ids; 2])>,
    /// The common mistakes that give the port's ids, for that text and for a longer one.
    pub suspects: Vec<Suspect>,
    /// The number of texts tried.
    pub tried: usize,
    /// How many documents of the corpus were tried, in whole or in part.
    pub documents: usize,
    /// What there is to tell of the corpus.
    pub notices: Vec<Notice>,
}

impl PortDiff {
    /// The suspects in words, if there are any.
    #[doc(hidden)]
    pub fn diagnosis(&self) -> Option<Sentence> {
        (!self.suspects.is_empty()).then(|| Sentence(format!("The command's ids are {}.", blame(&self.suspects))))
    }

    /// How many ids to pass over, so as to show both lists from just before they part.
    #[doc(hidden)]
    pub fn common_lead(&self) -> usize {
        self.disagreement.as_ref().map_or(0, |(_, ids)| common_lead(ids))
    }
}

/// Searches as [`diff`](super::diff) does. `port` gives the ids of each of some texts, or an error that ends the search.
pub fn diff_port<E>(
    tokenizer: &Tokenizer,
    options: Options,
    corpus: Option<&Corpus>,
    port: impl FnMut(&[String]) -> Result<Vec<Ids>, E>,
) -> Result<PortDiff, E> {
    let mut search = Search { tokenizer, encoder: tokenizer.encoder(), options, port };
    let mut diff = PortDiff::default();
    let mut texts = [String::new()].into_iter().chain(probes::of_one(tokenizer)).peekable();
    while diff.disagreement.is_none() && texts.peek().is_some() {
        search.try_texts(&Vec::from_iter(texts.by_ref().take(BATCH_LEN)), &mut diff)?;
    }
    let Some(corpus) = corpus.filter(|_| diff.disagreement.is_none()) else { return Ok(diff) };

    let is_done = Cell::new(false);
    let mut outcome = Ok(());
    let report = |event| match event {
        _ if is_done.get() => {}
        Event::Chunk(text) => {
            outcome = search.try_texts(&[text], &mut diff);
            is_done.set(outcome.is_err() || diff.disagreement.is_some());
        }
        Event::Finished(_) => diff.documents += 1,
        Event::Failed(place, error) => diff.notices.push(Notice::Failed(place, error)),
        Event::Notice(Notice::Progress(_)) => {}
        Event::Notice(notice) => diff.notices.push(notice),
    };
    let text_of = |(): &mut (), chunk: crate::pipeline::Chunk<'_>, _| Ok(chunk.text().to_owned());
    corpus.scan_until(&|| is_done.get(), std::slice::from_ref(tokenizer), || (), text_of, report);
    outcome.map(|()| diff)
}

struct Search<'t, P> {
    tokenizer: &'t Tokenizer,
    encoder: Encoder<'t>,
    options: Options,
    port: P,
}

impl<E, P: FnMut(&[String]) -> Result<Vec<Ids>, E>> Search<'_, P> {
    /// The first of `texts` on which they disagree, by its index.
    fn first_apart(&mut self, texts: &[String]) -> Result<Option<(usize, [Ids; 2])>, E> {
        let own = |text| self.encoder.encode(self.options.input(text)).map_err(|error| error.to_string());
        let both = texts.iter().map(String::as_str).map(own).zip((self.port)(texts)?);
        Ok(both.map(<[Ids; 2]>::from).enumerate().find(|(_, [own, theirs])| own.as_ref().ok() != theirs.as_ref().ok()))
    }

    fn try_texts(&mut self, texts: &[String], diff: &mut PortDiff) -> Result<(), E> {
        let Some((index, mut ids)) = self.first_apart(texts)? else {
            diff.tried += texts.len();
            return Ok(());
        };
        diff.tried += index + 1;
        let still_differs =
            |rest: &str| Ok(self.first_apart(&[rest.to_owned()])?.map(|(_, latest)| ids = latest).is_some());
        let text = Shrinker::default().shrink(&texts[index], still_differs)?;
        let suspects = |text: &str, ids: &Ids| {
            ids.as_ref().map_or_else(|_| Vec::new(), |ids| slips_giving(self.tokenizer, ids, text, self.options))
        };
        diff.suspects = suspects(&text, &ids[1]);
        if !diff.suspects.is_empty() {
            let control = (self.port)(&[CONTROL_TEXT.to_owned()])?
                .first()
                .map_or_else(Vec::new, |ids| suspects(CONTROL_TEXT, ids));
            diff.suspects.retain(|suspect| control.contains(suspect));
        }
        diff.disagreement = Some((text, ids));
        Ok(())
    }
}
