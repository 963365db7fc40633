//! A list of words with their counts, as people write it or as `uniq -c` does.

use super::TrainError;
use crate::text::visible_within;

/// With this many bytes in all, no sum of counts can overflow.
const MAX_COUNTED_LEN: u64 = 1 << 60;

fn count_last(line: &str) -> Option<(&str, u64)> {
    let (word, count) = line.trim().rsplit_once(|c: char| c.is_whitespace() || ",;:".contains(c))?;
    Some((word.trim_end(), count.parse().ok()?)).filter(|(word, _)| !word.is_empty())
}

fn count_first(line: &str) -> Option<(&str, u64)> {
    let (count, word) = line.trim().split_once(char::is_whitespace)?;
    Some((word.trim_start(), count.parse().ok()?))
}

/// Each word of `list` with its count. `counted_len` is the text that earlier lists stand for, in bytes.
pub(crate) fn read_counts(list: &str, mut counted_len: u64) -> impl Iterator<Item = Result<(&str, u64), TrainError>> {
    // A word may be a number. Such lines follow the first that can be read only one way.
    let settles = |line| Some(count_first(line).is_some()).filter(|&is_first| is_first != count_last(line).is_some());
    let is_count_first = list.lines().find_map(settles).unwrap_or(list.starts_with(' '));
    let lines = (1..).zip(list.lines()).filter(|(_, text)| !text.trim().is_empty());
    lines.map(move |(line, text)| {
        let fits = |&(word, count): &(&str, u64)| {
            counted_len = count.saturating_mul(word.len() as u64).saturating_add(counted_len);
            counted_len < MAX_COUNTED_LEN
        };
        let entry = count_first(text).filter(|_| is_count_first).or(count_last(text)).or(count_first(text));
        entry
            .filter(fits)
            .ok_or_else(|| TrainError::NotACount { line, text: visible_within(text.trim().as_bytes(), 40) })
    })
}
