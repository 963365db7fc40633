//! Notices a pattern that reads far beyond each of its matches, and so takes quadratic time.
//!
//! `\s+x|\s` reads a whole run of spaces in order to match one of them. No regex engine reports
//! that, so one search in many is repeated here, with an automaton that can be stepped.

use fancy_regex::{Expr, LookAround};
use regex_automata::{
    Input,
    hybrid::dfa::{Cache, DFA},
};
use std::sync::{Mutex, PoisonError};

/// A shorter text takes well under a second at worst.
pub(super) const MIN_WATCHED_LEN: usize = 8 << 10;
/// How many bytes may be read in vain: this many, and this many more for each byte of the text.
const ALLOWANCE: (usize, usize) = (1 << 27, 64);

#[derive(Debug)]
pub(super) struct Automaton {
    dfa: DFA,
    cache: Mutex<Cache>,
}

impl Automaton {
    pub fn new(pattern: &str) -> Option<Self> {
        let mut tree = Expr::parse_tree(pattern).ok()?;
        let mut relaxed = String::new();
        relax(&mut tree.expr);
        tree.expr.to_str(&mut relaxed, 0);
        let dfa = DFA::builder().configure(DFA::config().skip_cache_capacity_check(true)).build(&relaxed).ok()?;
        Some(Automaton { cache: Mutex::new(dfa.create_cache()), dfa })
    }

    /// How many bytes a search of `text` reads before it can settle on a match.
    fn reach(&self, text: &[u8]) -> Option<usize> {
        let cache = &mut *self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        let mut state = self.dfa.start_state_forward(cache, &Input::new(text)).ok()?;
        for (read, &byte) in text.iter().enumerate() {
            state = self.dfa.next_state(cache, state, byte).ok()?;
            if state.is_dead() {
                return Some(read);
            }
        }
        Some(text.len())
    }
}

/// Leaves what an automaton can do, and reads about as far.
fn relax(expr: &mut Expr) {
    expr.children_iter_mut().for_each(relax);
    *expr = match std::mem::replace(expr, Expr::Empty) {
        Expr::AtomicGroup(inner) => Expr::Group((*inner).into()),
        Expr::LookAround(child, LookAround::LookAhead | LookAround::LookAheadNeg) => {
            Expr::Repeat { child: Box::new(Expr::Group((*child).into())), lo: 0, hi: 1, greedy: true }
        }
        Expr::Repeat { child, .. } if *child == Expr::Empty => Expr::Empty,
        plain @ (Expr::Any { .. }
        | Expr::Literal { .. }
        | Expr::Concat(_)
        | Expr::Group(_)
        | Expr::Alt(_)
        | Expr::Repeat { .. }
        | Expr::Delegate { .. }) => plain,
        _ => Expr::Empty,
    };
}

/// An estimate of the bytes that the searches of one text have read in vain.
pub(super) struct Meter<'a> {
    automaton: &'a Automaton,
    text: &'a [u8],
    interval: usize,
    searches: usize,
    wasted: usize,
}

impl<'a> Meter<'a> {
    pub fn new(automaton: &'a Automaton, text: &'a str) -> Self {
        // Odd, so as not to fall in step with a text that repeats.
        let interval = ((1 << 28) / text.len().max(1)).clamp(16, 256) | 1;
        Meter { automaton, text: text.as_bytes(), interval, searches: 0, wasted: 0 }
    }

    /// Notes that a search from `from` found a match up to `end`. Fails with the limit that is passed.
    pub fn charge(&mut self, from: usize, end: usize) -> Result<(), usize> {
        self.searches += 1;
        if self.searches.is_multiple_of(self.interval) {
            let reach = self.automaton.reach(&self.text[from..]).unwrap_or(0);
            self.wasted = self.wasted.saturating_add((from + reach).saturating_sub(end).saturating_mul(self.interval));
        }
        let limit = self.text.len().saturating_mul(ALLOWANCE.1).saturating_add(ALLOWANCE.0);
        if self.wasted > limit { Err(limit) } else { Ok(()) }
    }
}
