//! Lists of token ids, as people paste them.

use super::visible_within;

/// A word in an id list that is not an id.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{word}` on line {line} is not a token id; give whole numbers separated by spaces or commas")]
#[non_exhaustive]
pub struct IdListError {
    /// The word, made visible.
    pub word: String,
    /// Its line, from 1.
    pub line: usize,
}

/// Reads ids separated by spaces, commas or newlines, in brackets or wrapped as `tensor([[…]])`.
///
/// ```
/// let ids = mergewalk::text::parse_ids("tensor([[496, 675]], device='cuda:0')")?;
/// assert_eq!(ids, [496, 675]);
/// # Ok::<(), mergewalk::text::IdListError>(())
/// ```
pub fn parse_ids(text: &str) -> Result<Vec<u32>, IdListError> {
    let list = unwrapped(text);
    let first_line = 1 + text[..list.start].matches('\n').count();
    let is_separator = |c: char| c.is_whitespace() || ",;[]()\u{FEFF}".contains(c);
    let mut ids = Vec::new();
    for (line, words) in (first_line..).zip(text[list].lines()) {
        for word in words.split(is_separator).filter(|word| !word.is_empty()) {
            let id = word.trim_matches(['"', '\'']).parse();
            ids.push(id.map_err(|_| IdListError { word: visible_within(word.as_bytes(), 24), line })?);
        }
    }
    Ok(ids)
}

/// The bracketed part of a call such as `array([1, 2], dtype=int32)`, or else all of `text`.
fn unwrapped(text: &str) -> std::ops::Range<usize> {
    let is_name = |name: &str| name.trim().chars().all(|c| c.is_ascii_alphabetic() || c == '.');
    match (text.split_once('('), text.find('['), text.rfind(']')) {
        (Some((name, _)), Some(open), Some(close))
            if is_name(name) && open < close && text.matches(name.trim()).count() == 1 =>
        {
            open..close
        }
        _ => 0..text.len(),
    }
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
    fn names_the_word_that_is_not_an_id() {
        for (text, word, line) in
            [("1\n-100", "-100", 2), ("tensor([1, ..., 3])", "...", 1), ("4294967296", "4294967296", 1)]
        {
            assert_eq!(parse_ids(text), Err(IdListError { word: word.into(), line }));
        }
    }
}
