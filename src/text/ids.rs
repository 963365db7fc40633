//! Lists of token ids, as people paste them.

use super::{Sentence, counted, visible_within};
use regex::Regex;
use std::{ops::Range, str::FromStr, sync::LazyLock};

/// The fields in which a record keeps its ids, in the order that they are tried.
pub const ID_FIELDS: [&str; 3] = ["ids", "input_ids", "labels"];
/// The label that PyTorch leaves out of the loss.
const IGNORED_LABEL: &str = "-100";

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// A key of a dict or a JSON object, or a variable's name that opens the text.
static KEY: LazyLock<Regex> = LazyLock::new(|| regex(r#"(?:["'](\w+)["']\s*:|\A\s*(\w+)\s*[:=])\s*"#));
/// A line of `llama-tokenize` output. The token follows the arrow, and may contain anything.
static LISTED: LazyLock<Regex> = LazyLock::new(|| regex(r"(?mR)(?:^|' )[ \t]*(-?\d+) -> '|^[ \t]*(\.\.\.|…)[ \t]*$"));
/// Matches a word. Keyword arguments and function names are matched as units, so that they can be skipped.
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?-u:,\s*[a-z_]+=(?:\([ ,0-9]*\)|['\x22<>:.\w]+)|[A-Za-z][.\w]*\()|[^\s,;\[\]()\x{FEFF}]+")
});

/// A list with no nested list, which is one row of a batch.
static INNERMOST_LIST: LazyLock<Regex> = LazyLock::new(|| regex(r"\[[^\[\]]*\]"));

/// A word in an id list that is not an id.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{word}` on line {line} {}", self.fault())]
#[non_exhaustive]
pub struct IdListError {
    /// The word, escaped so that it is safe to print.
    pub word: String,
    /// Its line, from 1.
    pub line: usize,
}

impl IdListError {
    fn fault(&self) -> &'static str {
        if self.word.contains("...") || self.word.contains('…') {
            "shows that the list was shortened for printing; print all of it, as with `.tolist()`"
        } else {
            "is not a token id; give whole numbers separated by spaces or commas"
        }
    }
}

/// Token ids, parsed from a plain list, from what Python prints of a list, an array, a tensor or a
/// dict with one of [`ID_FIELDS`], or from the output of `llama-tokenize`.
///
/// ```
/// let list: mergewalk::text::IdList = "{'labels': tensor([-100, 496, 675])}".parse()?;
/// assert_eq!((list.ids, list.skipped), (vec![496, 675], 1));
/// # Ok::<(), mergewalk::text::IdListError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct IdList {
    /// The ids.
    pub ids: Vec<u32>,
    /// How many labels of -100 were left out.
    pub skipped: usize,
    /// Where each row after the first starts, if the ids came as a batch of several lists.
    row_starts: Vec<usize>,
}

/// The ids are a batch of several lists, but a single list is needed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("these ids are a batch of {0} lists; give one of them")]
pub struct BatchError(usize);

#[doc(hidden)]
impl IdList {
    /// The ids of each list of a batch, such as `[[1, 2], [3]]`, or else all of them as one row.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[u32]> {
        let start =
            |row: usize| row.checked_sub(1).map_or(0, |row| *self.row_starts.get(row).unwrap_or(&self.ids.len()));
        (0..self.row_starts.len() + 1).map(move |row| &self.ids[start(row)..start(row + 1)])
    }

    /// The same list, unless it is a batch.
    pub fn single(self) -> Result<IdList, BatchError> {
        if self.row_starts.is_empty() { Ok(self) } else { Err(BatchError(self.rows().len())) }
    }

    /// A note about the skipped labels, if there were any.
    pub fn note(&self) -> Option<Sentence> {
        (self.skipped > 0).then(|| {
            Sentence(format!(
                "Skipped {} of {IGNORED_LABEL}, which marks a position that the loss ignores.",
                counted(self.skipped, "label")
            ))
        })
    }

    fn push(&mut self, text: &str, word: Range<usize>) -> Result<(), IdListError> {
        match text[word.clone()].trim_matches(['"', '\'']) {
            IGNORED_LABEL => self.skipped += 1,
            digits => self.ids.push(digits.parse().map_err(|_| IdListError {
                line: 1 + text[..word.start].matches('\n').count(),
                word: visible_within(text[word].as_bytes(), 24),
            })?),
        }
        Ok(())
    }
}

impl FromStr for IdList {
    type Err = IdListError;

    fn from_str(text: &str) -> Result<Self, IdListError> {
        let mut list = IdList::default();
        let values = id_values(text);
        if values.is_empty() && text.contains(" -> '") && LISTED.is_match(text) {
            let mut words = LISTED.captures_iter(text).filter_map(|line| line.get(1).or(line.get(2)));
            return words.try_for_each(|word| list.push(text, word.range())).map(|()| list);
        }
        let whole = values.is_empty().then_some(0..text.len());
        let mut has_row = false;
        for value in values.into_iter().chain(whole) {
            let mut rows = INNERMOST_LIST.find_iter(&text[value.clone()]).map(|row| row.start()).peekable();
            let words = WORD.find_iter(&text[value.clone()]);
            let words = words.filter(|word| !word.as_str().starts_with(',') && !word.as_str().ends_with('('));
            for word in words.map(|word| Some(word.range())).chain([None]) {
                while rows.next_if(|&start| word.as_ref().is_none_or(|word| start < word.start)).is_some() {
                    list.row_starts.extend(std::mem::replace(&mut has_row, true).then_some(list.ids.len()));
                }
                if let Some(word) = word {
                    list.push(text, value.start + word.start..value.start + word.end)?;
                }
            }
        }
        Ok(list)
    }
}

/// Whether a line holds only ids, bare or in brackets. A lone `1` is treated as the start of a numbered list.
pub fn is_id_line(line: &str) -> bool {
    let line = line.trim();
    let list = ["tensor(", "array("].into_iter().find_map(|call| line.strip_prefix(call)?.rsplit_once(']'));
    let words = list.map_or(line, |(list, _)| list).split([' ', '\t', ',', '[', ']']).filter(|word| !word.is_empty());
    let is_id = |word: &str| {
        ["0", IGNORED_LABEL].contains(&word)
            || (!word.starts_with('0') && word.bytes().all(|byte| byte.is_ascii_digit()))
    };
    line != "1" && words.clone().next().is_some() && words.into_iter().all(is_id)
}

/// The ids of an [`IdList`].
///
/// ```
/// let ids = mergewalk::text::parse_ids("tensor([[496, 675]], device='cuda:0')")?;
/// assert_eq!(ids, [496, 675]);
/// # Ok::<(), mergewalk::text::IdListError>(())
/// ```
pub fn parse_ids(text: &str) -> Result<Vec<u32>, IdListError> {
    text.parse().map(|list: IdList| list.ids)
}

/// The values under the first of [`ID_FIELDS`] that `text` has as a key.
fn id_values(text: &str) -> Vec<Range<usize>> {
    let values_of = |field: &str| {
        let mut end = 0;
        let keys =
            KEY.captures_iter(text).filter(|key| key.get(1).or(key.get(2)).is_some_and(|name| name.as_str() == field));
        let values = keys.filter_map(|key| {
            let start = Some(key.get_match().end()).filter(|&start| start >= end)?;
            end = if key.get(1).is_some() { start + value_len(&text[start..]) } else { text.len() };
            Some(start..end)
        });
        Some(values.collect::<Vec<_>>()).filter(|values| !values.is_empty())
    };
    ID_FIELDS.into_iter().filter(|field| text.contains(field)).find_map(values_of).unwrap_or_default()
}

/// The length of the value that `text` starts with, up to the comma or brace that ends it.
fn value_len(text: &str) -> usize {
    let mut depth = 0;
    let is_end = |c: char| {
        depth += i32::from(matches!(c, '[' | '(')) - i32::from(matches!(c, ']' | ')'));
        depth <= 0 && matches!(c, ',' | '}')
    };
    text.find(is_end).unwrap_or(text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_usual_spelling() {
        let spellings = [
            "1 2 3",
            "1,2,3,",
            "\u{FEFF}1\r\n2\r\n\r\n3\r\n",
            "[1, 2, 3]",
            "(1, 2, 3)",
            "[\"1\", \"2\", \"3\"]",
            "tensor([[1, 2,\n 3]], device='cuda:0')",
            "np.array([1, 2, 3], dtype=int32)",
            "array([1, 2, 3], shape=(3,), dtype=uint16)",
            "[np.int64(1), np.int64(2), np.int64(3)]",
            "[tensor(1, device='cuda:0'), tensor(2, device='cuda:0'), tensor(3)]",
            "[-100, -100, 1, 2, 3, -100]",
            "{'token_type_ids': [0, 0], 'input_ids': tensor([[1, 2, 3]]), 'labels': [-100, 2, 3]}",
            "{\"text\": \"7 -> 'ids: 8'\", \"ids\": [1, 2, 3], \"spans\": [[0, 1]]}",
            "{\"ids\": [1]}\n{\"ids\": [2, 3]}\n",
            "input_ids = [1, 2, 3]",
            "init: loaded 9 tensors\r\n     1 -> '...'\r\n     2 -> '\r\n'\r\n     3 -> ' 4'\r\n",
        ];
        for text in spellings {
            assert_eq!(parse_ids(text), Ok(vec![1, 2, 3]), "{text}");
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded(500))]

        #[test]
        fn a_damaged_list_is_read_or_refused_in_safe_text(text in r#"(tensor|np\.array|[0-9]{1,11}|[]\[(), \n"'.=é\x1B-]){0,12}"#) {
            match parse_ids(&text) {
                Ok(ids) => assert!(ids.iter().all(|id| text.contains(&id.to_string()))),
                Err(error) => assert!(!error.word.contains(char::is_control) && error.line <= text.lines().count()),
            }
        }
    }

    #[test]
    fn several_lists_are_the_rows_of_a_batch() {
        let rows = |text: &str| Vec::from_iter(text.parse::<IdList>().unwrap().rows().map(<[_]>::to_vec));
        assert_eq!(rows("[[1, 2], [], [-100, 3], []]"), [vec![1, 2], vec![], vec![3], vec![]]);
        assert_eq!(rows("{'input_ids': tensor([[1],\n [2]]), 'attention_mask': [[1], [1]]}"), [[1], [2]]);
        assert_eq!(rows("{\"ids\": [1]}\n{\"ids\": [2]}\n"), [[1], [2]]);
        assert_eq!([rows("tensor([[1, 2]])"), rows("1\n2\n")], [[[1, 2]]; 2]);
    }

    #[test]
    fn names_the_word_that_is_not_an_id() {
        for (text, word, line) in [("1\n-1", "-1", 2), ("{'ids':\nNone}", "None", 2), ("4294967296", "4294967296", 1)] {
            assert_eq!(parse_ids(text), Err(IdListError { word: word.into(), line }));
        }
    }

    #[test]
    fn a_shortened_list_is_refused() {
        for text in ["tensor([1, ..., 3])", "[1 2 ... 8 9]", "1, 2…", "{'input_ids': [1, ...]}", "1 -> 'a'\n...\n"] {
            assert!(parse_ids(text).unwrap_err().to_string().contains("shortened"), "{text}");
        }
    }
}
