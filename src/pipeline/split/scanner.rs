//! The well-known split patterns without a regex engine: linear time, and no stack to exhaust.

use crate::text::{BLOCK_LEN, Class, Places, class_of, starts_with_han};
use std::ops::Range;

const NOT_SYMBOL: Class = Class::LETTER.or(Class::NUMBER).or(Class::SPACE);
/// With less text ahead than this, masks cost more than they save.
const MIN_BLOCK_LEN: usize = 16;

/// The three ways in which the patterns find words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Words {
    /// GPT-2: letters, digits or symbols, after an optional space.
    AfterSpace,
    /// cl100k: letters, after any one symbol or space.
    AfterAnything,
    /// o200k: the same, but a capital after lower case starts a new word.
    ByCase { contractions: bool },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Scanner {
    pub words: Words,
    pub max_digits: usize,
    /// Whitespace that ends the text is one piece, even if it holds a newline.
    pub final_space_is_whole: bool,
    pub as_llama_cpp: bool,
}

/// Where the next pieces end.
#[derive(Clone, Copy)]
pub(crate) struct Ends {
    /// Those within a block from the start of the first piece, or else [only](Places::only) one.
    pub places: Places,
    pub is_ascii_block: bool,
}

impl Scanner {
    /// The matches in `text`, which cover all of it.
    #[inline(always)]
    pub fn pieces(self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let blocks = std::iter::successors(self.next_ends(text, text.as_bytes(), 0), move |ends| {
            self.next_ends(text, text.as_bytes(), ends.places.last()?)
        });
        blocks.flat_map(|ends| ends.places.iter()).scan(0, |start, end| Some(std::mem::replace(start, end)..end))
    }

    /// The ends of at least one piece from `start` on. `readable` is the text, and may go on after it.
    #[inline(always)]
    pub fn next_ends(&self, text: &str, readable: &[u8], start: usize) -> Option<Ends> {
        if start == text.len() {
            return None;
        }
        let cursor = Cursor { text, as_llama_cpp: self.as_llama_cpp };
        let rest = &readable[start..];
        let mut padded = None;
        let block = rest.first_chunk().or_else(|| {
            (rest.len() >= MIN_BLOCK_LEN).then(|| {
                let padded = padded.insert([0; BLOCK_LEN]);
                padded[..rest.len()].copy_from_slice(rest);
                &*padded
            })
        });
        if let Some(block) = block
            && let ends = self.ends_in(block, cursor, start)
            && ends.places.bits != 0
        {
            return Some(ends);
        }
        self.piece_end(text, start).map(|end| Ends { places: Places::only(end), is_ascii_block: false })
    }

    /// The end of the match that starts at `start`, unless the text ends there.
    #[inline(never)]
    fn piece_end(&self, text: &str, start: usize) -> Option<usize> {
        let cursor = Cursor { text, as_llama_cpp: self.as_llama_cpp };
        let (class, second) = cursor.class_at(start)?;
        let first = text.as_bytes()[start];
        let word_end = match self.words {
            Words::AfterSpace => cursor.contraction(start, false).or_else(|| {
                let body = start + usize::from(first == b' ');
                cursor.nonempty_run(body, Class::LETTER).or_else(|| cursor.nonempty_run(body, Class::NUMBER))
            }),
            Words::AfterAnything if class.has(Class::LETTER) => Some(cursor.run(second, Class::LETTER)),
            Words::AfterAnything => cursor
                .contraction(start, true)
                .or_else(|| can_lead_word(first, class).then(|| cursor.nonempty_run(second, Class::LETTER))?),
            Words::ByCase { contractions } => cursor
                .cased_word(start, can_lead_word(first, class).then_some(second))
                .map(|end| cursor.contraction(end, true).filter(|_| contractions).unwrap_or(end)),
        };
        Some(word_end.unwrap_or_else(|| self.other_piece_end(cursor, start, class)))
    }

    fn other_piece_end(self, cursor: Cursor<'_>, start: usize, class: Class) -> usize {
        let bytes = cursor.text.as_bytes();
        if class.has(Class::NUMBER) {
            let next_digit =
                |&at: &usize| cursor.class_at(at).filter(|(class, _)| class.has(Class::NUMBER)).map(|(_, end)| end);
            return std::iter::successors(next_digit(&start), next_digit).take(self.max_digits).last().unwrap_or(start);
        }
        let body = start + usize::from(bytes[start] == b' ');
        let end = cursor.run_while(body, |class| !class.has(NOT_SYMBOL));
        if end == body {
            return self.whitespace_end(cursor, start);
        }
        let tail: &[u8] = match self.words {
            Words::AfterSpace => b"",
            Words::AfterAnything => b"\r\n",
            Words::ByCase { .. } => b"\r\n/",
        };
        end + bytes[end..].iter().take_while(|byte| tail.contains(byte)).count()
    }

    fn whitespace_end(self, cursor: Cursor<'_>, start: usize) -> usize {
        let end = cursor.run(start, Class::SPACE);
        let run = &cursor.text[start..end];
        let ends_text = end == cursor.text.len();
        let stops_at_newline = self.words != Words::AfterSpace && !(ends_text && self.final_space_is_whole);
        match run.bytes().rposition(|byte| stops_at_newline && matches!(byte, b'\r' | b'\n')) {
            Some(newline) => start + newline + 1,
            // The last space is left to lead the next piece.
            None => match run.char_indices().next_back() {
                Some((last, _)) if last > 0 && !ends_text => start + last,
                _ => end,
            },
        }
    }
}

fn can_lead_word(byte: u8, class: Class) -> bool {
    !class.has(Class::LETTER.or(Class::NUMBER)) && !matches!(byte, b'\r' | b'\n')
}

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub text: &'a str,
    as_llama_cpp: bool,
}

impl Cursor<'_> {
    /// The class and end of the character at `at`.
    #[inline(always)]
    pub fn class_at(self, at: usize) -> Option<(Class, usize)> {
        let byte = *self.text.as_bytes().get(at)?;
        if byte.is_ascii() {
            return Some((class_of(byte.into()), at + 1));
        }
        if starts_with_han(&self.text.as_bytes()[at..]) {
            return Some((class_of('中'), at + '中'.len_utf8()));
        }
        let c = self.text[at..].chars().next()?;
        let class = class_of(c);
        let is_known = !self.as_llama_cpp || class.has(Class::IN_UNICODE_15);
        Some((if is_known { class } else { Class::NONE }, at + c.len_utf8()))
    }

    #[inline(always)]
    fn run_while(self, mut at: usize, belongs: impl Fn(Class) -> bool) -> usize {
        while let Some((class, end)) = self.class_at(at)
            && belongs(class)
        {
            at = end;
        }
        at
    }

    #[inline(always)]
    fn run(self, at: usize, of: Class) -> usize {
        self.run_while(at, |class| class.has(of))
    }

    #[inline(always)]
    fn nonempty_run(self, at: usize, of: Class) -> Option<usize> {
        Some(self.run(at, of)).filter(|&end| end > at)
    }

    /// The end of `'s`, `'t`, `'m`, `'d`, `'re`, `'ve` or `'ll` at `at`.
    #[inline]
    pub fn contraction(self, at: usize, any_case: bool) -> Option<usize> {
        let rest = self.text.as_bytes().get(at..)?.strip_prefix(b"'")?;
        let letter = |i: usize| rest.get(i).map_or(0, |byte| if any_case { byte.to_ascii_lowercase() } else { *byte });
        match [letter(0), letter(1)] {
            [b's' | b't' | b'm' | b'd', _] => Some(at + 2),
            [b'r' | b'v', b'e'] | [b'l', b'l'] => Some(at + 3),
            // The long s, U+017F, folds to s.
            [0xC5, 0xBF] if any_case && !self.as_llama_cpp => Some(at + 3),
            _ => None,
        }
    }

    /// `lead? upper* lower+ | lead? upper+ lower*`, tried in the order that a regex would.
    #[inline]
    fn cased_word(self, start: usize, after_lead: Option<usize>) -> Option<usize> {
        let starts = || after_lead.into_iter().chain([start]);
        starts()
            .find_map(|at| self.word_with_lower(at))
            .or_else(|| starts().find_map(|at| self.nonempty_run(at, Class::MAY_BE_UPPER)))
    }

    /// Caseless letters and marks count as both cases, so the capitals may have to give some back.
    #[inline]
    fn word_with_lower(self, mut at: usize) -> Option<usize> {
        let mut last_caseless = None;
        while let Some((class, end)) = self.class_at(at)
            && class.has(Class::MAY_BE_UPPER)
        {
            at = end;
            if class.has(Class::MAY_BE_LOWER) {
                last_caseless = Some(end);
            }
        }
        self.nonempty_run(at, Class::MAY_BE_LOWER).or(last_caseless)
    }
}
