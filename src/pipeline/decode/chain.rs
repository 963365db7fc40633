//! The decoders of `tokenizer.json`.

use super::lossy;
use crate::{
    model::EncodeError,
    pipeline::split::Matcher,
    vocab::notation::{fallback_byte, unspell_into},
};

#[derive(Clone, Debug)]
pub(crate) enum DecodeStep {
    ByteLevel,
    ByteFallback,
    Fuse,
    Replace { matcher: Matcher, with: String },
    Strip { content: char, start: usize, stop: usize },
    Metaspace { marker: char, strips_first: bool },
    WordPiece { prefix: String, cleanup: bool },
    WordSuffix(String),
    Ctc { pad: String, delimiter: String, cleanup: bool },
}

impl DecodeStep {
    pub(super) fn apply(&self, mut strings: Vec<String>) -> Result<Vec<String>, EncodeError> {
        match self {
            DecodeStep::ByteLevel => {
                let mut bytes = Vec::new();
                for string in &strings {
                    if !unspell_into(string, &mut bytes) {
                        bytes.extend(string.bytes());
                    }
                }
                return Ok(vec![lossy(bytes)]);
            }
            DecodeStep::ByteFallback => return Ok(join_fallback_bytes(&strings)),
            DecodeStep::Fuse => return Ok(vec![strings.concat()]),
            DecodeStep::Ctc { .. } => strings.dedup(),
            _ => {}
        }
        let last = strings.len().saturating_sub(1);
        for (position, string) in strings.iter_mut().enumerate() {
            *string = self.rewrite(string, position == 0, position == last)?;
        }
        if matches!(self, DecodeStep::Ctc { .. }) {
            strings.retain(|string| !string.is_empty());
        }
        Ok(strings)
    }

    fn rewrite(&self, string: &str, is_first: bool, is_last: bool) -> Result<String, EncodeError> {
        Ok(match self {
            DecodeStep::Replace { matcher, with } => replace_matches(string, matcher, with)?,
            DecodeStep::Strip { content, start, stop } => {
                let count =
                    |chars: &mut dyn Iterator<Item = char>, most| chars.take(most).take_while(|c| c == content).count();
                let rest = &string[count(&mut string.chars(), *start) * content.len_utf8()..];
                rest[..rest.len() - count(&mut rest.chars().rev(), *stop) * content.len_utf8()].to_owned()
            }
            DecodeStep::Metaspace { marker, strips_first } => {
                string.replace(*marker, if is_first && *strips_first { "" } else { " " })
            }
            DecodeStep::WordPiece { prefix, cleanup } => {
                let joined = match string.strip_prefix(prefix.as_str()) {
                    _ if is_first => string.to_owned(),
                    Some(rest) => rest.to_owned(),
                    None => format!(" {string}"),
                };
                if *cleanup { clean_up(joined) } else { joined }
            }
            DecodeStep::WordSuffix(suffix) => string.replace(suffix.as_str(), if is_last { "" } else { " " }),
            DecodeStep::Ctc { pad, delimiter, cleanup } => {
                let unpadded = string.replace(pad.as_str(), "");
                if *cleanup { clean_up(unpadded).replace(delimiter.as_str(), " ") } else { unpadded }
            }
            DecodeStep::ByteLevel | DecodeStep::ByteFallback | DecodeStep::Fuse => string.to_owned(),
        })
    }
}

fn replace_matches(string: &str, matcher: &Matcher, with: &str) -> Result<String, EncodeError> {
    let mut replaced = String::new();
    let mut done = 0;
    if !string.is_empty() {
        matcher.for_each_match(string, |range| {
            replaced.extend([&string[done..range.start], with]);
            done = range.end;
            Ok(())
        })?;
    }
    Ok(replaced + &string[done..])
}

/// A run of bytes that is not all valid becomes one U+FFFD per byte.
fn join_fallback_bytes(strings: &[String]) -> Vec<String> {
    let byte_of = |string: &String| {
        fallback_byte(&[b"<0x", string.strip_prefix("<0x")?.to_ascii_uppercase().as_bytes()].concat())
    };
    let mut joined = Vec::new();
    for run in strings.chunk_by(|a, b| byte_of(a).is_some() && byte_of(b).is_some()) {
        match run.iter().map(byte_of).collect::<Option<Vec<u8>>>().map(String::from_utf8) {
            None => joined.extend_from_slice(run),
            Some(Ok(text)) => joined.push(text),
            Some(Err(_)) => joined.extend(run.iter().map(|_| "\u{FFFD}".to_owned())),
        }
    }
    joined
}

fn clean_up(string: String) -> String {
    let rules = [
        (" .", "."),
        (" ?", "?"),
        (" !", "!"),
        (" ,", ","),
        (" ' ", "'"),
        (" n't", "n't"),
        (" 'm", "'m"),
        (" do not", " don't"),
        (" 's", "'s"),
        (" 've", "'ve"),
        (" 're", "'re"),
    ];
    rules
        .iter()
        .fold(string, |string, (from, to)| if string.contains(from) { string.replace(from, to) } else { string })
}
