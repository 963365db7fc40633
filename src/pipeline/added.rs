//! Finds added and special tokens in text, by each reference's rule.

use super::{
    Tokenizer,
    normalize::{self, Normalizer},
    view::{Rewritten, View},
};
use crate::{
    model::EncodeError,
    text::{Class, class_of, counted, visible},
    vocab::{TokenId, Vocab},
};
use aho_corasick::{AhoCorasick, MatchKind};
use std::{cmp::Reverse, collections::BTreeMap, ops::Range, sync::OnceLock};

/// A token that is cut out of the text before the model runs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct AddedToken {
    pub id: TokenId,
    pub content: String,
    /// It is ordinary text when special tokens are not parsed.
    pub special: bool,
    /// It takes the whitespace before it.
    pub lstrip: bool,
    /// It takes the whitespace after it.
    pub rstrip: bool,
    /// It does not count where it touches a word character.
    pub single_word: bool,
    /// It is looked for after normalizing, and is itself normalized.
    pub normalized: bool,
}

impl AddedToken {
    pub fn special(id: TokenId, content: &str) -> Self {
        AddedToken { id, content: content.to_owned(), special: true, ..Self::default() }
    }
}

/// Which of two overlapping tokens wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Matching {
    /// The leftmost, then the longest: Hugging Face and tiktoken.
    #[default]
    Leftmost,
    /// The longest anywhere in the text: llama.cpp. Only ASCII whitespace is stripped.
    LongestFirst,
}

/// Whether a search runs before or after normalizing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pass {
    Raw,
    Normalized,
}

/// Marian takes whatever is between `>>` and `<<` at the start of a segment as one token.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct LanguageCodes {
    pub known: BTreeMap<String, TokenId>,
    pub unknown: TokenId,
}

impl LanguageCodes {
    /// The length and id of the code that `text` starts with.
    fn leading(&self, text: &str) -> Option<(usize, TokenId)> {
        let len = text.strip_prefix(">>")?.find("<<")? + ">><<".len();
        Some((len, self.known.get(&text[..len]).copied().unwrap_or(self.unknown)))
    }
}

pub(super) enum Found<'a> {
    Token(TokenId, View<'a>),
    Text(View<'a>),
}

#[derive(Debug)]
struct Searcher {
    automaton: AhoCorasick,
    /// For each pattern, the index of its token.
    tokens: Vec<usize>,
}

#[derive(Debug, Default)]
pub(crate) struct AddedTokens {
    /// In the order given.
    tokens: Vec<AddedToken>,
    /// What is searched for each token: its content, normalized if it asks for that.
    needles: Vec<String>,
    /// Token indices by id, for the needles that differ from the vocabulary's spelling.
    respelled: Vec<(TokenId, usize)>,
    pub matching: Matching,
    /// Special tokens are ordinary text whatever the options, as with `split_special_tokens`.
    pub splits_special: bool,
    pub language_codes: Option<LanguageCodes>,
    searchers: [OnceLock<Option<Searcher>>; 2],
    unrecognised: OnceLock<Option<(AhoCorasick, Vec<TokenId>)>>,
}

impl AddedTokens {
    pub fn new(tokens: Vec<AddedToken>, matching: Matching, normalizers: &[Normalizer]) -> Result<Self, EncodeError> {
        let mut needles = Vec::new();
        let mut respelled = Vec::new();
        for (index, token) in tokens.iter().enumerate() {
            let content = View::original(&token.content, false);
            let rewritten = if token.normalized { normalize::apply(normalizers, content)? } else { None };
            respelled.extend(rewritten.is_some().then_some((token.id, index)));
            needles.push(Rewritten::or(&rewritten, content).text.to_owned());
        }
        respelled.sort_unstable();
        Ok(AddedTokens { tokens, needles, respelled, matching, ..Self::default() })
    }

    /// Tokens that are searched for exactly as they are spelled.
    pub fn verbatim(tokens: Vec<AddedToken>, matching: Matching) -> Self {
        let needles = tokens.iter().map(|token| token.content.clone()).collect();
        AddedTokens { tokens, needles, matching, ..Self::default() }
    }

    /// These tokens and one more, which is searched for in the raw text.
    pub fn with(&self, token: AddedToken) -> Self {
        let needles = self.needles.iter().cloned().chain([token.content.clone()]).collect();
        let tokens = self.tokens.iter().cloned().chain([token]).collect();
        let respelled = self.respelled.clone();
        let language_codes = self.language_codes.clone();
        let AddedTokens { matching, splits_special, .. } = *self;
        AddedTokens { tokens, needles, respelled, matching, splits_special, language_codes, ..Self::default() }
    }

    pub fn tokens(&self) -> &[AddedToken] {
        &self.tokens
    }

    /// The normalized spelling of a token, which is what Hugging Face decodes it to.
    pub fn respelling(&self, id: TokenId) -> Option<&str> {
        let found = self.respelled.binary_search_by_key(&id, |&(id, _)| id).ok()?;
        Some(&self.needles[self.respelled[found].1])
    }

    /// A note on the first token that normalizing erases, which Hugging Face then finds everywhere.
    pub fn note_on_erased(&self) -> Option<String> {
        let (token, _) = self.tokens.iter().zip(&self.needles).find(|(_, needle)| needle.is_empty())?;
        Some(format!(
            "the added token `{}` normalizes to nothing and is ignored; Hugging Face cuts between all characters instead",
            visible(token.content.as_bytes())
        ))
    }

    pub fn describe(&self) -> Vec<String> {
        let special = self.tokens.iter().filter(|token| token.special).count();
        let counts = [(special, "special token"), (self.tokens.len() - special, "added token")];
        let counts = counts.into_iter().filter(|&(count, _)| count > 0).map(|(count, noun)| counted(count, noun));
        let rules = [
            (self.splits_special, "special tokens stay text"),
            (self.language_codes.is_some(), "a leading language code"),
        ];
        counts.chain(rules.into_iter().filter(|(holds, _)| *holds).map(|(_, rule)| rule.to_owned())).collect()
    }

    fn searcher(&self, pass: Pass) -> Option<&Searcher> {
        let build = || {
            let in_pass = |&index: &usize| {
                self.tokens[index].normalized == (pass == Pass::Normalized) && !self.needles[index].is_empty()
            };
            let tokens: Vec<usize> = (0..self.tokens.len()).filter(in_pass).collect();
            let kind =
                if self.matching == Matching::Leftmost { MatchKind::LeftmostLongest } else { MatchKind::Standard };
            let automaton = automaton(tokens.iter().map(|&index| self.needles[index].as_bytes()), kind)?;
            Some(Searcher { automaton, tokens })
        };
        self.searchers[pass as usize].get_or_init(build).as_ref()
    }

    /// Reports the tokens of `view` and the non-empty stretches between them, in order.
    pub(super) fn cut_out<'a>(
        &self,
        view: View<'a>,
        pass: Pass,
        parse_special: bool,
        mut report: impl FnMut(Found<'a>) -> Result<(), EncodeError>,
    ) -> Result<(), EncodeError> {
        let mut done = 0;
        for (range, id) in self.matches(view.text, pass, parse_special) {
            if done < range.start {
                report(Found::Text(view.slice(done..range.start)))?;
            }
            done = range.end;
            report(Found::Token(id, view.slice(range)))?;
        }
        if done < view.text.len() { report(Found::Text(view.slice(done..view.text.len()))) } else { Ok(()) }
    }

    fn matches(&self, text: &str, pass: Pass, parse_special: bool) -> Vec<(Range<usize>, TokenId)> {
        let parse_special = parse_special && !self.splits_special;
        let mut matches = match (self.searcher(pass), self.matching) {
            (None, _) => Vec::new(),
            (Some(searcher), Matching::Leftmost) => self.leftmost(searcher, text, parse_special),
            (Some(searcher), Matching::LongestFirst) => self.longest_first(searcher, text, parse_special),
        };
        if let (Some(codes), Pass::Raw) = (&self.language_codes, pass) {
            let starts = [0].into_iter().chain(matches.iter().map(|(range, _)| range.end));
            let segments = starts.zip(matches.iter().map(|(range, _)| range.start).chain([text.len()]));
            let code = |(start, end)| codes.leading(&text[start..end]).map(|(len, id)| (start..start + len, id));
            matches.extend(Vec::from_iter(segments.filter_map(code)));
            matches.sort_by_key(|(range, _)| range.start);
        }
        matches
    }

    fn leftmost(&self, searcher: &Searcher, text: &str, parse_special: bool) -> Vec<(Range<usize>, TokenId)> {
        let mut matches: Vec<(Range<usize>, TokenId)> = Vec::new();
        for found in searcher.automaton.find_iter(text) {
            let token = &self.tokens[searcher.tokens[found.pattern()]];
            let neighbours = [text[..found.start()].chars().next_back(), text[found.end()..].chars().next()];
            let touches_word = || neighbours.into_iter().flatten().any(|c| class_of(c).has(Class::WORD));
            if (token.special && !parse_special) || (token.single_word && touches_word()) {
                continue;
            }
            // A token made of whitespace still counts inside whitespace that the one before took.
            let floor = matches.last().map_or(0, |(last, _)| last.end);
            if token.lstrip && floor >= found.end() {
                continue;
            }
            if let Some((last, _)) = matches.last_mut() {
                last.end = last.end.min(found.start());
            }
            let room = floor.min(found.start())..text.len();
            matches.push((token.with_whitespace(text, found.range(), room, char::is_whitespace), token.id));
        }
        matches
    }

    fn longest_first(&self, searcher: &Searcher, text: &str, parse_special: bool) -> Vec<(Range<usize>, TokenId)> {
        let mut occurs = vec![false; searcher.tokens.len()];
        searcher.automaton.find_overlapping_iter(text).for_each(|found| occurs[found.pattern()] = true);
        let present = searcher.tokens.iter().zip(occurs).filter(|&(_, occurs)| occurs);
        let mut tokens: Vec<_> =
            present.map(|(&index, _)| &self.tokens[index]).filter(|token| parse_special || !token.special).collect();
        tokens.sort_by_key(|token| Reverse(token.content.len()));

        let is_space = |c: char| c.is_ascii_whitespace() || c == '\x0B';
        let mut matches = Vec::new();
        let mut free = Vec::from([Range { start: 0, end: text.len() }]);
        for token in tokens {
            let finder = memchr::memmem::Finder::new(&token.content);
            for mut room in std::mem::take(&mut free) {
                while let Some(at) = finder.find(text[room.clone()].as_bytes()).map(|at| room.start + at) {
                    let taken = token.with_whitespace(text, at..at + token.content.len(), room.clone(), is_space);
                    free.extend((room.start < taken.start).then_some(room.start..taken.start));
                    room.start = taken.end;
                    matches.push((taken, token.id));
                }
                free.extend((!room.is_empty()).then_some(room));
            }
        }
        matches.sort_unstable_by_key(|(range, _)| range.start);
        matches
    }

    /// Whether any token could be found overlapping `near` in `text`, whatever the options.
    pub(super) fn may_touch(&self, pass: Pass, text: &str, near: Range<usize>) -> bool {
        let Some(Searcher { automaton, .. }) = self.searcher(pass) else { return false };
        let reach = automaton.max_pattern_len();
        let window = near.start.saturating_sub(reach)..text.len().min(near.end + reach);
        let from = |start: usize| aho_corasick::Input::new(text).range(start..window.end);
        let touches = |found: aho_corasick::Match| found.start() < near.end && found.end() > near.start;
        match self.matching {
            Matching::LongestFirst => automaton.find_overlapping_iter(from(window.start)).any(touches),
            Matching::Leftmost => std::iter::successors(automaton.find(from(window.start)), |found| {
                automaton.find(from(found.start() + 1))
            })
            .any(touches),
        }
    }

    pub(super) fn has_normalized(&self) -> bool {
        self.searcher(Pass::Normalized).is_some()
    }

    /// The length of the longest text that is searched for.
    pub(super) fn reach(&self) -> usize {
        [Pass::Raw, Pass::Normalized]
            .into_iter()
            .filter_map(|pass| self.searcher(pass))
            .map(|searcher| searcher.automaton.max_pattern_len())
            .max()
            .unwrap_or(0)
    }

    pub(super) fn find_unrecognised(&self, vocab: &Vocab, text: &str) -> Option<TokenId> {
        let build = || {
            let recognised: rustc_hash::FxHashSet<_> = self.tokens.iter().map(|token| token.id).collect();
            let mut specials = vocab.special_tokens();
            specials.retain(|token| !recognised.contains(&token.id()));
            let automaton = automaton(specials.iter().map(|token| token.bytes()), MatchKind::LeftmostLongest)?;
            Some((automaton, specials.iter().map(|token| token.id()).collect()))
        };
        let (automaton, ids) = self.unrecognised.get_or_init(build).as_ref()?;
        automaton.find(text).map(|found| ids[found.pattern()])
    }
}

impl Tokenizer {
    /// Whether spelling this token after a text only adds its id, if special tokens are parsed.
    pub(crate) fn is_cut_off_after_any_text(&self, id: TokenId) -> bool {
        let AddedTokens { tokens, needles, .. } = &*self.added;
        let Some(spelling) = self.vocab().token(id).map(|token| token.spelling()) else { return false };
        let starts_with_symbol = spelling.starts_with(|c| !class_of(c).has(Class::WORD.or(Class::SPACE)));
        let looks_back = |token: &AddedToken| {
            token.lstrip || token.single_word || (token.normalized && !self.normalizers.is_empty())
        };
        let may_straddle = |needle: &String| {
            let mut tails = needle.char_indices().skip(1).map(|(at, _)| &needle[at..]);
            tails.any(|tail| tail.starts_with(&*spelling) || spelling.starts_with(tail))
        };
        starts_with_symbol
            && tokens.iter().any(|token| token.id == id && token.content == spelling && !looks_back(token))
            && !needles.iter().any(may_straddle)
            && !self.has_dropout()
            && self.encode(&*spelling).is_ok_and(|ids| ids == [id])
    }
}

impl AddedToken {
    /// `found`, grown within `room` over the whitespace that this token takes.
    fn with_whitespace(
        &self,
        text: &str,
        found: Range<usize>,
        room: Range<usize>,
        is_space: fn(char) -> bool,
    ) -> Range<usize> {
        let before = &text[room.start..found.start];
        let after = &text[found.end..room.end];
        let start = if self.lstrip { room.start + before.trim_end_matches(is_space).len() } else { found.start };
        let end = if self.rstrip { room.end - after.trim_start_matches(is_space).len() } else { found.end };
        start..end
    }
}

/// `None` if there is nothing to search for.
pub(super) fn automaton<'a>(needles: impl ExactSizeIterator<Item = &'a [u8]>, kind: MatchKind) -> Option<AhoCorasick> {
    (needles.len() > 0).then(|| {
        let built = AhoCorasick::builder().match_kind(kind).build(needles);
        built.expect("the limit on a tokenizer file's size keeps an automaton within 2^31 states")
    })
}
