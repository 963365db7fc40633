//! All bytes are turned into visible text here. The output never contains terminal control sequences.

use std::{borrow::Cow, ops::Range};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// A longer run of combining marks is shown in parts, because terminals drop the excess.
const MAX_CHARS_PER_GLYPH: usize = 10;

/// What a [`Glyph`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GlyphKind {
    /// The text itself.
    Plain,
    /// A space, tab or newline, drawn as `·`, `⇥` or `↵`.
    Blank,
    /// A control, bidi or zero-width character, drawn by name as in `‹ZWJ›`.
    Escape,
    /// A byte that is only part of a character, drawn as `‹E4›`.
    Byte,
}

/// One unit of visible text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Glyph<'a> {
    /// What to draw.
    pub text: Cow<'a, str>,
    /// The bytes that it stands for.
    pub range: Range<usize>,
    /// Whether it is the text itself or a stand-in.
    pub kind: GlyphKind,
}

impl Glyph<'_> {
    /// The terminal columns that it takes.
    pub fn width(&self) -> usize {
        // Terminals give the half-width sound marks a column, although Unicode gives them none.
        self.text.width() + self.text.matches(['\u{FF9E}', '\u{FF9F}']).count()
    }
}

/// Splits any bytes into glyphs that hide nothing.
pub fn glyphs(bytes: &[u8]) -> impl Iterator<Item = Glyph<'_>> {
    let mut next_chunk = 0;
    bytes.utf8_chunks().flat_map(move |chunk| {
        let start = next_chunk;
        let broken = next_chunk + chunk.valid().len();
        next_chunk = broken + chunk.invalid().len();
        let whole = chunk.valid().grapheme_indices(true);
        let partial = chunk.invalid().iter().zip(broken..).map(|(byte, at)| Glyph {
            text: format!("‹{byte:02X}›").into(),
            range: at..at + 1,
            kind: GlyphKind::Byte,
        });
        whole.flat_map(move |(at, grapheme)| grapheme_glyphs(grapheme, start + at)).chain(partial)
    })
}

/// Any bytes as text that hides nothing: `a b\n` gives `a·b↵`.
pub fn visible(bytes: &[u8]) -> String {
    glyphs(bytes).map(|glyph| glyph.text).collect()
}

/// Like [`visible`], cut to `columns` with an ellipsis.
pub fn visible_within(bytes: &[u8], columns: usize) -> String {
    let mut text = String::new();
    push_visible_within(&mut text, bytes, columns);
    text
}

pub(super) fn push_visible_within(text: &mut String, bytes: &[u8], columns: usize) {
    if bytes.len() <= columns && is_plain(bytes) {
        return text.extend(bytes.iter().map(|&byte| if byte == b' ' { '·' } else { char::from(byte) }));
    }
    let enough = bytes.len().min(columns.saturating_add(2).saturating_mul(4 * MAX_CHARS_PER_GLYPH));
    let mut width = 0;
    let mut fits_with_ellipsis = text.len();
    for glyph in glyphs(&bytes[..enough]) {
        width += glyph.width();
        if width > columns {
            text.truncate(fits_with_ellipsis);
            text.push('…');
            break;
        }
        text.push_str(&glyph.text);
        if width < columns {
            fits_with_ellipsis = text.len();
        }
    }
}

/// The text itself, or its visible form if it has only part of a character.
pub fn text_or_visible(bytes: &[u8]) -> String {
    str::from_utf8(bytes).map_or_else(|_| visible(bytes), str::to_owned)
}

/// Prose that is safe to print: like [`visible`], but spaces, tabs and newlines stay as they are.
pub fn printable(text: &str) -> String {
    let shown = glyphs(text.as_bytes()).map(|glyph| match glyph.kind {
        GlyphKind::Blank => Cow::Borrowed(&text[glyph.range]),
        _ => glyph.text,
    });
    shown.collect()
}

/// Whether `c` is in one of the blocks that Unicode keeps for right-to-left scripts, such as Arabic and Hebrew.
pub fn is_right_to_left(c: char) -> bool {
    matches!(c, '\u{590}'..='\u{8FF}' | '\u{FB1D}'..='\u{FDFF}' | '\u{FE70}'..='\u{FEFC}' | '\u{10800}'..='\u{10FFF}' | '\u{1E800}'..='\u{1EFFF}')
}

/// Whether each byte is a character that takes one column.
fn is_plain(bytes: &[u8]) -> bool {
    bytes.iter().all(|byte| (b' '..=b'~').contains(byte))
}

fn grapheme_glyphs(grapheme: &str, start: usize) -> impl Iterator<Item = Glyph<'_>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let rest = &grapheme[end..];
        let first = rest.chars().next()?;
        let (text, len, kind) = match stand_in(first) {
            Some((text, kind)) => (text, first.len_utf8(), kind),
            None if first.width() == Some(0) && !can_follow_base(first) => {
                (format!("‹U+{:04X}›", first as u32).into(), first.len_utf8(), GlyphKind::Escape)
            }
            None => {
                let drawn = rest.chars().take(MAX_CHARS_PER_GLYPH).take_while(|&c| stand_in(c).is_none());
                let cluster = &rest[..drawn.map(char::len_utf8).sum()];
                (with_base(cluster, first), cluster.len(), GlyphKind::Plain)
            }
        };
        end += len;
        Some(Glyph { text, range: start + end - len..start + end, kind })
    })
}

/// Gives a leading mark a dotted circle to sit on, so that it cannot join the cell before it.
fn with_base(cluster: &str, first: char) -> Cow<'_, str> {
    let is_mark = !first.is_ascii() && unicode_normalization::char::is_combining_mark(first);
    if (is_mark || first.width() == Some(0)) && can_follow_base(first) {
        format!("◌{cluster}").into()
    } else {
        cluster.into()
    }
}

fn can_follow_base(c: char) -> bool {
    format!("◌{c}").graphemes(true).count() == 1
}

fn stand_in(c: char) -> Option<(Cow<'static, str>, GlyphKind)> {
    let blank = |mark: &'static str| Some((mark.into(), GlyphKind::Blank));
    let name = match c {
        '!'..='~' => return None,
        ' ' => return blank("·"),
        '\n' => return blank("↵"),
        '\t' => return blank("⇥"),
        '\0' => "NUL".into(),
        '\r' => "CR".into(),
        '\x1B' => "ESC".into(),
        '\x7F' => "DEL".into(),
        '\u{A0}' => "NBSP".into(),
        '\u{AD}' => "SHY".into(),
        '\u{200B}' => "ZWSP".into(),
        '\u{200C}' => "ZWNJ".into(),
        '\u{200D}' => "ZWJ".into(),
        '\u{200E}' => "LRM".into(),
        '\u{200F}' => "RLM".into(),
        '\u{FEFF}' => "BOM".into(),
        '\u{FE00}'..='\u{FE0F}' => format!("VS{}", c as u32 - 0xFE00 + 1),
        _ if is_unseen(c) => format!("U+{:04X}", c as u32),
        _ => return None,
    };
    Some((format!("‹{name}›").into(), GlyphKind::Escape))
}

/// Controls, unusual spaces, default ignorables, private use, and the replacement character.
fn is_unseen(c: char) -> bool {
    c.is_control()
        || c.is_whitespace()
        || matches!(c,
            '\u{34F}' | '\u{61C}' | '\u{115F}' | '\u{1160}' | '\u{17B4}' | '\u{17B5}'
            | '\u{180B}'..='\u{180F}' | '\u{202A}'..='\u{202E}' | '\u{2060}'..='\u{206F}' | '\u{3164}'
            | '\u{E000}'..='\u{F8FF}' | '\u{FFA0}' | '\u{FFF0}'..='\u{FFFF}' | '\u{1BCA0}'..='\u{1BCA3}'
            | '\u{1D173}'..='\u{1D17A}' | '\u{E0000}'..)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hides_nothing() {
        let cases: [(&[u8], &str); 8] = [
            (b"a b\t\r\n", "a·b⇥‹CR›↵"),
            (b"\x1B[31m\x07", "‹ESC›[31m‹U+0007›"),
            (b"\xE4\xB8a\xAD", "‹E4›‹B8›a‹AD›"),
            ("中文 हिन्दी".as_bytes(), "中文·हिन्दी"),
            ("👩\u{200D}🔬❤\u{FE0F}".as_bytes(), "👩‹ZWJ›🔬❤‹VS16›"),
            ("\u{301}e\u{301} \u{301}".as_bytes(), "◌\u{301}e\u{301}·◌\u{301}"),
            ("\u{202E}x\u{9B}".as_bytes(), "‹U+202E›x‹U+009B›"),
            ("\u{FFFD}".as_bytes(), "‹U+FFFD›"),
        ];
        for (bytes, shown) in cases {
            assert_eq!(visible(bytes), shown);
        }
    }

    #[test]
    fn every_character_takes_room_and_none_is_a_control() {
        for c in (char::MIN..='\u{323AF}').chain('\u{E0000}'..='\u{E01FF}') {
            for glyph in glyphs(c.encode_utf8(&mut [0; 4]).as_bytes()) {
                assert!(glyph.width() > 0 && !glyph.text.contains(char::is_control), "{c:?}");
                assert_eq!(visible(glyph.text.as_bytes()), glyph.text, "showing it twice changes nothing");
            }
        }
    }

    #[test]
    fn cuts_at_a_width() {
        assert_eq!(visible_within(b"abcd", 4), "abcd");
        assert_eq!(visible_within(b"abcde", 4), "abc…");
        assert_eq!(visible_within("中文字".as_bytes(), 4), "中…");
    }

    #[test]
    fn prose_keeps_its_blanks() {
        assert_eq!(printable("a b\n\x1B]0;x"), "a b\n‹ESC›]0;x");
    }
}
