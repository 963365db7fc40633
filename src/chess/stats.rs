//! What some schemes make of a whole file of games, in memory that does not grow with it.

use super::{
    BadGame, Event, Game, GameEncoder, GameText, Games, ReadError, Scheme, Writing,
    inspect::{dropped, round_trips},
    roles::IdRole,
};
use crate::{
    Options,
    account::Account,
    compare::{Lengths, ratio},
    corpus::Notice,
    model::EncodeError,
    vocab::{TokenId, TokenKind},
};
use serde::{Serialize, Serializer};
use std::{collections::BTreeMap, num::NonZeroUsize, ops::ControlFlow};

const MAX_BINS: usize = 12;

/// What one scheme makes of the games.
#[derive(Clone, Debug, Default, Serialize)]
pub struct SchemeStats {
    pub name: String,
    pub notation: &'static str,
    pub games: usize,
    /// The games that it could not encode, which are in no other figure.
    pub failures: usize,
    pub plies: usize,
    pub tokens: usize,
    pub tokens_per_ply: Option<f64>,
    pub over_context: usize,
    /// The games that decode to their own text.
    pub round_trips: usize,
    pub unknown: usize,
    /// The characters that were dropped, whitespace aside, in all and one by one.
    pub dropped: usize,
    pub dropped_characters: BTreeMap<char, usize>,
    /// The tokens that occur in no game, special and unknown ones aside.
    #[serde(serialize_with = "as_count")]
    pub unused: Vec<TokenId>,
    pub vocabulary_size: usize,
    #[serde(flatten)]
    pub lengths: Lengths,
    /// Every scheme has the same bins.
    pub histogram: Vec<Bin>,
}

fn as_count<S: Serializer>(ids: &[TokenId], serializer: S) -> Result<S::Ok, S::Error> {
    ids.len().serialize(serializer)
}

/// What some schemes make of a file of games.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Stats {
    pub games: usize,
    /// The games that were bad, and are in no other figure.
    pub failures: usize,
    pub plies: usize,
    pub context: usize,
    #[serde(rename = "tokenizers")]
    pub schemes: Vec<SchemeStats>,
    /// The files, fields and tags that were ignored or respelled.
    #[serde(rename = "ignored")]
    pub account: Account,
}

/// The games with from `min` to `max` tokens.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Bin {
    pub min: usize,
    pub max: usize,
    pub games: usize,
}

/// What [`stats`] reports while it runs.
#[derive(Debug)]
pub enum StatsNotice {
    /// There is something to tell about the files.
    Reading(Notice),
    /// A game is left out.
    Bad(Box<BadGame>),
    /// A game is left out of one scheme's figures.
    Unencodable {
        /// The game's place in the file, from 1.
        number: usize,
        /// The scheme's place in the list.
        scheme: usize,
        /// Why.
        error: EncodeError,
    },
}

/// Encodes every game under each of `schemes`, on `threads` threads or else on all cores.
pub fn stats(
    games: Games<'_>,
    schemes: &[Scheme],
    options: Options,
    context: NonZeroUsize,
    threads: Option<NonZeroUsize>,
    mut notify: impl FnMut(StatsNotice),
) -> Result<Stats, ReadError> {
    let mut stats =
        Stats { context: context.get(), schemes: vec![SchemeStats::default(); schemes.len()], ..Stats::default() };
    let new_counters = || schemes.iter().map(Counter::new).collect::<Vec<_>>();
    let count = |counters: &mut Vec<Counter<'_>>, text: GameText| {
        let game = text.play()?;
        Ok((game.plies().len(), Vec::from_iter(counters.iter_mut().map(|counter| counter.add(&game, options).err()))))
    };
    let workers = games.in_parallel(threads, new_counters, count, |event| {
        match event {
            Event::Reading(notice) => {
                if let Notice::Remark(remark) = &notice {
                    stats.account.add(remark.clone());
                }
                notify(StatsNotice::Reading(notice));
            }
            Event::Game(Ok((plies, errors))) => {
                stats.games += 1;
                stats.plies += plies;
                let number = stats.games + stats.failures;
                let errors = errors.into_iter().enumerate().filter_map(|(scheme, error)| Some((scheme, error?)));
                errors.for_each(|(scheme, error)| notify(StatsNotice::Unencodable { number, scheme, error }));
            }
            Event::Game(Err(bad)) => {
                stats.failures += 1;
                notify(StatsNotice::Bad(bad));
            }
        }
        ControlFlow::Continue(())
    })?;

    for (index, (total, scheme)) in stats.schemes.iter_mut().zip(schemes).enumerate() {
        workers.iter().for_each(|counters| total.absorb(&counters[index].stats));
        let text_tokens = scheme.tokenizer.vocab().tokens().filter(|token| scheme.role(token.id()) == IdRole::Text);
        let is_unused = |&id: &TokenId| workers.iter().all(|counters| !counters[index].used[id as usize]);
        total.unused = text_tokens.map(|token| token.id()).filter(is_unused).collect();
        total.name.clone_from(&scheme.tokenizer.about().name);
        total.notation = scheme.writing().name();
        total.tokens_per_ply = ratio(total.tokens, total.plies);
        total.over_context = total.lengths.over(context.get());
        total.dropped = total.dropped_characters.values().sum();
        total.vocabulary_size = scheme.tokenizer.model().usable_len();
    }
    stats.fill_histograms();
    Ok(stats)
}

/// One thread's figures for one scheme.
struct Counter<'s> {
    scheme: &'s Scheme,
    encoder: GameEncoder<'s>,
    used: Vec<bool>,
    stats: SchemeStats,
}

impl<'s> Counter<'s> {
    fn new(scheme: &'s Scheme) -> Self {
        let used = vec![false; scheme.tokenizer.vocab().id_limit() as usize];
        Counter { scheme, encoder: scheme.encoder(), used, stats: SchemeStats::default() }
    }

    fn add(&mut self, game: &Game, options: Options) -> Result<(), EncodeError> {
        let (ids, round_trips) = self.encode(game, options).inspect_err(|_| self.stats.failures += 1)?;
        let stats = &mut self.stats;
        stats.games += 1;
        stats.plies += game.plies().len();
        stats.tokens += ids.len();
        stats.lengths.add(self.scheme.rows(&ids).next().map_or(0, <[_]>::len));
        stats.round_trips += usize::from(round_trips);
        for &id in &ids {
            self.used[id as usize] = true;
            stats.unknown += usize::from(self.scheme.tokenizer.vocab().kind(id) == Some(TokenKind::Unknown));
        }
        Ok(())
    }

    /// The ids, and whether they decode to the game. It counts the characters that a text loses.
    fn encode(&mut self, game: &Game, options: Options) -> Result<(Vec<TokenId>, bool), EncodeError> {
        let &Writing::Text(notation) = self.scheme.writing() else {
            let ids = self.encoder.encode(game, options)?;
            let round_trips = self.scheme.gives_back(game, &ids);
            return Ok((ids, round_trips));
        };
        let transcript = game.transcript(notation);
        let text = transcript.text();
        let encoding = self.encoder.encoder.encode_with_spans(options.input(text))?;
        for character in dropped(text, &encoding).into_iter().flat_map(|span| text[span].chars()) {
            *self.stats.dropped_characters.entry(character).or_default() += 1;
        }
        let round_trips = round_trips(&self.scheme.tokenizer, text, &encoding);
        Ok((encoding.ids, round_trips))
    }
}

impl SchemeStats {
    fn absorb(&mut self, part: &SchemeStats) {
        self.games += part.games;
        self.failures += part.failures;
        self.plies += part.plies;
        self.tokens += part.tokens;
        self.unknown += part.unknown;
        self.round_trips += part.round_trips;
        part.dropped_characters
            .iter()
            .for_each(|(&character, count)| *self.dropped_characters.entry(character).or_default() += count);
        part.lengths.iter().for_each(|(length, count)| (0..count).for_each(|_| self.lengths.add(length)));
    }
}

impl Stats {
    /// The lengths of the games, in bins that end at multiples or halvings of `context`. The last
    /// bin is widened to take the longest hundredth, which would otherwise stretch them all.
    fn fill_histograms(&mut self) {
        let longest = |percent| self.schemes.iter().map(|scheme| scheme.lengths.percentile(percent)).max().unwrap_or(0);
        let mut width = self.context;
        let bulk = longest(99).max(1);
        while width > 1 && bulk.div_ceil(width.div_ceil(2)) <= MAX_BINS {
            width = width.div_ceil(2);
        }
        while bulk.div_ceil(width) > MAX_BINS {
            width *= 2;
        }
        let count = bulk.div_ceil(width);
        let last = longest(100).max(count * width);
        for scheme in &mut self.schemes {
            let bin = |index: usize| {
                let min = index * width + usize::from(index > 0);
                let max = if index + 1 == count { last } else { (index + 1) * width };
                let within = scheme.lengths.iter().filter(|(length, _)| (min..=max).contains(length));
                Bin { min, max, games: within.map(|(_, games)| games).sum() }
            };
            scheme.histogram = (0..count).map(bin).collect();
        }
    }
}
