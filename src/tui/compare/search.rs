//! A search of the text.

use mergewalk::text::{ceil_char, floor_char};
use std::ops::Range;

pub struct Search {
    pub query: String,
    pub(super) at: Option<usize>,
}

impl Search {
    pub fn of(query: &str) -> Option<Search> {
        (!query.is_empty()).then(|| Search { query: query.to_owned(), at: None })
    }

    pub fn found(&self) -> Option<Range<usize>> {
        self.at.map(|at| at..at + self.query.len())
    }

    /// Goes to the first match from byte `from` on, or to the last before it, around the text's ends.
    pub(super) fn seek(&mut self, text: &str, from: usize, is_forwards: bool) {
        let query = self.query.as_str();
        let from = ceil_char(text, from);
        self.at = match is_forwards {
            true => text[from..].find(query).map(|at| from + at).or_else(|| text.find(query)),
            false => text[..floor_char(text, from + query.len() - 1)].rfind(query).or_else(|| text.rfind(query)),
        };
    }
}
