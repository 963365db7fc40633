//! A list of words with their counts, as people write it or as `uniq -c` does.

use super::TrainError;
use crate::text::visible_within;

/// With this many bytes in all, no sum of counts can overflow.
const MAX_COUNTED_LEN: u64 = 1 << 60;

/// A whole number, whose thousands may be set off: `6000`, `6,000` or `6 000`.
fn number(text: &str) -> Option<u64> {
    let groups = Vec::from_iter(text.trim().split(|c: char| c == ',' || c.is_whitespace()));
    let are_thousands = groups.len() == 1 || (groups[0].len() <= 3 && groups[1..].iter().all(|group| group.len() == 3));
    groups.concat().parse().ok().filter(|_| are_thousands && !groups[0].is_empty())
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_weak_separator(c: char) -> bool {
    c == ',' || c.is_whitespace()
}

/// How a line divides into a word and its count.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Entry<'l> {
    Clear(&'l str, u64),
    /// Two numbers meet at a space or a comma, which may be within the count or between it and the word.
    Ambiguous,
}

/// `spaces_separate` says that the list sets its counts off with spaces, so that a comma is within a number.
fn count_last(line: &str, spaces_separate: bool) -> Option<Entry<'_>> {
    let split_at = |is_separator: fn(char) -> bool| {
        let (word, count) = line.trim().rsplit_once(is_separator)?;
        Some((word.trim_end(), number(count)?)).filter(|(word, _)| !word.is_empty())
    };
    if let Some((word, count)) = split_at(|c| "\t;:".contains(c)) {
        return Some(Entry::Clear(word, count));
    }
    let (word, count) =
        spaces_separate.then(|| split_at(char::is_whitespace)).flatten().or_else(|| split_at(is_weak_separator))?;
    let ends_in_number = word.rsplit_once(is_weak_separator).is_some_and(|(_, last)| is_digits(last));
    Some(if ends_in_number { Entry::Ambiguous } else { Entry::Clear(word, count) })
}

fn count_first(line: &str) -> Option<Entry<'_>> {
    if let Some((count, word)) = line.trim().split_once('\t').and_then(|(count, word)| Some((number(count)?, word))) {
        return Some(Entry::Clear(word.trim_start(), count));
    }
    let (count, word) = line.trim().split_once(char::is_whitespace)?;
    let count = number(count)?;
    let word = word.trim_start();
    let starts_with_thousands =
        word.split_once(char::is_whitespace).is_some_and(|(first, _)| first.len() == 3 && is_digits(first));
    Some(if starts_with_thousands { Entry::Ambiguous } else { Entry::Clear(word, count) })
}

/// Each word of `list` with its count. `counted_len` is the text that earlier lists stand for, in bytes.
pub(crate) fn read_counts(list: &str, mut counted_len: u64) -> impl Iterator<Item = Result<(&str, u64), TrainError>> {
    let lines = || list.lines().flat_map(|line| line.split('\r'));
    // A word may be a number. Such lines follow the first that can be read only one way.
    let settles =
        |line| Some(count_first(line).is_some()).filter(|&is_first| is_first != count_last(line, false).is_some());
    let is_count_first = lines().find_map(settles).unwrap_or(list.starts_with(' '));
    let spaces_separate = lines()
        .any(|line| line.trim().rsplit_once(' ').is_some_and(|(word, count)| !word.ends_with(',') && is_digits(count)));
    let numbered = (1..).zip(lines()).filter(|(_, text)| !text.trim().is_empty());
    numbered.map(move |(line, text)| {
        let shown = || visible_within(text.trim().as_bytes(), 40);
        match count_first(text).filter(|_| is_count_first).or(count_last(text, spaces_separate)).or(count_first(text)) {
            Some(Entry::Ambiguous) => Err(TrainError::AmbiguousCount { line, text: shown() }),
            Some(Entry::Clear(word, count)) => {
                counted_len = count.saturating_mul(word.len() as u64).saturating_add(counted_len);
                (counted_len < MAX_COUNTED_LEN)
                    .then_some((word, count))
                    .ok_or_else(|| TrainError::NotACount { line, text: shown() })
            }
            None => Err(TrainError::NotACount { line, text: shown() }),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_with_thousands_is_read_whole_or_refused() {
        let last = |list| read_counts(list, 0).last().unwrap().map_err(|error| error.to_string());
        for list in [
            "low 5\nnewest 6,000",
            "newest\t6 000",
            "newest;6\u{A0}000",
            "newest: 6,000",
            "low 5\rnewest 6000\r",
            "6,000 newest",
            "6 000\tnewest",
        ] {
            assert_eq!(last(list), Ok(("newest", 6000)), "{list}");
        }
        assert_eq!(last("route 66\t500"), Ok(("route 66", 500)));
        assert_eq!(last("low,5\nnew york,7"), Ok(("new york", 7)));
        for list in
            ["low 5\nnewest 6 500", "newest 6,000", "newest,6,000", "low,5\nroute 66,500", "5 low\n6 500 newest"]
        {
            assert!(last(list).unwrap_err().contains("put a tab between"), "{list}");
        }
    }
}
