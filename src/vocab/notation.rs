//! How tokenizer files spell bytes: GPT-2's printable alphabet, `<0xNN>`, `##` and `▁`.

/// SentencePiece's stand-in for a space.
pub(crate) const SPACE_MARKER: char = '▁';

/// The conventions by which one vocabulary spells its tokens.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Notation {
    /// Tokens are any bytes, spelled one printable character per byte.
    pub byte_level: bool,
    /// `<0xNN>` stands for a byte.
    pub byte_fallback: bool,
    /// What marks a token that continues a word, such as `##`.
    pub continuation: Option<String>,
    /// What marks a token that ends a word, such as `</w>`.
    pub word_end: Option<String>,
    /// What the pipeline turns spaces into.
    pub space_marker: Option<char>,
}

impl Notation {
    /// Whether a token's place in its word shows in its spelling.
    pub fn has_marks(&self) -> bool {
        self.continuation.is_some() || self.word_end.is_some()
    }
}

const fn spells_itself(byte: u8) -> bool {
    matches!(byte, 0x21..=0x7E | 0xA1..=0xAC | 0xAE..=0xFF)
}

/// The other 68 bytes take the code points from U+0100 on, in order.
const ALPHABET_END: usize = 0x100 + 68;

const ALPHABET: ([char; 256], [Option<u8>; ALPHABET_END]) = {
    let mut chars = ['\0'; 256];
    let mut bytes = [None; ALPHABET_END];
    let mut byte = 0;
    let mut spare = 0x100;
    while byte < 256 {
        let mut code = byte;
        if !spells_itself(byte as u8) {
            code = spare;
            spare += 1;
        }
        chars[byte] = char::from_u32(code as u32).expect("these code points are all characters");
        bytes[code] = Some(byte as u8);
        byte += 1;
    }
    (chars, bytes)
};
static CHAR_OF_BYTE: [char; 256] = ALPHABET.0;
static BYTE_OF_CHAR: [Option<u8>; ALPHABET_END] = ALPHABET.1;

pub(crate) fn char_of_byte(byte: u8) -> char {
    CHAR_OF_BYTE[usize::from(byte)]
}

pub(crate) fn byte_of_char(c: char) -> Option<u8> {
    *BYTE_OF_CHAR.get(c as usize)?
}

/// Appends the bytes that a byte-level `spelling` stands for. If it has a character from outside
/// the alphabet, appends nothing and returns false.
pub(crate) fn unspell_into(spelling: &str, bytes: &mut Vec<u8>) -> bool {
    let start = bytes.len();
    bytes.reserve(spelling.len());
    let complete = spelling.chars().all(|c| byte_of_char(c).map(|byte| bytes.push(byte)).is_some());
    if !complete {
        bytes.truncate(start);
    }
    complete
}

pub(crate) fn fallback_spelling(byte: u8) -> String {
    format!("<0x{byte:02X}>")
}

/// The byte that `<0xNN>` names. The references look up only the upper-case form.
pub(crate) fn fallback_byte(key: &[u8]) -> Option<u8> {
    let &[b'<', b'0', b'x', high, low, b'>'] = key else {
        return None;
    };
    let digit = |d: u8| b"0123456789ABCDEF".iter().position(|&known| known == d);
    Some((digit(high)? * 16 + digit(low)?) as u8)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_alphabet_is_gpt2s_and_inverts() {
        assert_eq!([b' ', b'\n', b'a', 0xAD].map(char_of_byte), ['Ġ', 'Ċ', 'a', 'Ń']);
        for byte in 0..=255 {
            assert_eq!(byte_of_char(char_of_byte(byte)), Some(byte));
            assert_eq!(fallback_byte(fallback_spelling(byte).as_bytes()), Some(byte));
        }
        assert_eq!([byte_of_char(' '), byte_of_char('中'), fallback_byte(b"<0x0a>")], [None; 3]);
    }
}
