//! Cuts a line of PGN, or of bare moves, into its parts.

use crate::chess::{
    Side,
    game::result_named,
    written::{Written, starts_extended},
};

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Lexeme<'a> {
    /// Its name, and its value with the escapes still in it.
    Tag(&'a str, &'a str),
    /// The rest of a line, after a `[` that opens no tag.
    BrokenTag(&'a str),
    /// `{`. The comment may go on for lines, so the caller looks for its end.
    OpenComment,
    OpenVariation,
    CloseVariation,
    /// A `;` directly before `1.`, which starts a game or a comment.
    Delimiter,
    Number {
        is_first: bool,
        side: Side,
    },
    Result(&'static str),
    /// A special token in a model's text, such as `[EOS]` or `<|endoftext|>`, other than padding.
    Boundary,
    /// Anything else, which should be a move.
    Word(&'a str),
}

/// Whitespace, the marks that joining files leaves in the middle, and separators of lists.
pub(super) fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{200B}' | '\x1A' | ',')
}

/// Takes the next part off `rest`, passing over annotations.
pub(super) fn next_lexeme<'a>(rest: &mut &'a str) -> Option<Lexeme<'a>> {
    loop {
        let text = rest.trim_start_matches(is_blank);
        let (lexeme, after) = match text.bytes().next()? {
            b'[' => special_token(text).or_else(|| tag(&text[1..])).unwrap_or((Some(Lexeme::BrokenTag(text)), "")),
            b'<' => special_token(text).unwrap_or_else(|| {
                let (word, after) = text.split_at(text[1..].find(ends_word).map_or(text.len(), |at| at + 1));
                (Some(Lexeme::Word(word)), after)
            }),
            b'{' => (Some(Lexeme::OpenComment), &text[1..]),
            b'(' => (Some(Lexeme::OpenVariation), &text[1..]),
            b')' => (Some(Lexeme::CloseVariation), &text[1..]),
            b';' if text.starts_with(";1.") => (Some(Lexeme::Delimiter), &text[1..]),
            b';' => (None, ""),
            b'$' => (None, text[1..].trim_start_matches(|c: char| c.is_ascii_digit())),
            _ => number(text).unwrap_or_else(|| word(text)),
        };
        *rest = after;
        if lexeme.is_some() {
            return lexeme;
        }
    }
}

/// What some text starts with, unless it is to be passed over, and the text after that.
type Cut<'a> = (Option<Lexeme<'a>>, &'a str);

fn ends_word(c: char) -> bool {
    is_blank(c) || matches!(c, '{' | '(' | ')' | '[' | '<' | ';' | '$')
}

/// An unknown token stands where a move was, so it is a word.
fn special_token(text: &str) -> Option<Cut<'_>> {
    let len = text.bytes().take(40).position(|byte| b"]> \"".contains(&byte))? + 1;
    let (token, after) = text.split_at(len);
    let name = token[1..len - 1].trim_matches(['|', '/']).to_ascii_lowercase();
    let lexeme = match &*name {
        _ if !token.ends_with([']', '>']) => return None,
        "unk" => Some(Lexeme::Word(token)),
        "pad" => None,
        "bos" | "eos" | "s" | "cls" | "sep" => Some(Lexeme::Boundary),
        _ if token.starts_with("<|") && token.ends_with("|>") => Some(Lexeme::Boundary),
        _ => return None,
    };
    Some((lexeme, after))
}

/// The text after the last special token that stands between games.
pub(crate) fn after_last_boundary(text: &str) -> &str {
    let mut tokens = text.rmatch_indices(['[', '<']).filter_map(|(at, _)| special_token(&text[at..]));
    tokens.find(|(lexeme, _)| *lexeme == Some(Lexeme::Boundary)).map_or(text, |(_, after)| after)
}

/// The length of an extended move. `chess-atomic` decodes a space before each bishop, as in `W Bf1c4` and `WPa7a8 B`.
fn extended_len(text: &str) -> Option<usize> {
    let squares_end = match text.as_bytes() {
        [b'W' | b'B', b' ', b'B', b'a'..=b'h', b'1'..=b'8', b'a'..=b'h', b'1'..=b'8', ..] => 7,
        _ if starts_extended(text) => 6,
        _ => return None,
    };
    // The brackets hold flags, not a variation.
    let unclosed = std::cell::Cell::new(false);
    let end_from = |start: usize| {
        let len = text[start..].find(|c| match c {
            '(' => unclosed.replace(true),
            ')' => !unclosed.replace(false),
            _ => ends_word(c),
        });
        len.map_or(text.len(), |len| start + len)
    };
    let end = end_from(squares_end);
    let awaits_piece = matches!(
        &text.as_bytes()[..end],
        [_, b'P', _, _, _, b'1' | b'8'] | [_, b'P', _, _, _, b'1' | b'8', b'x' | b'=']
    );
    let bishop = text[end..].strip_prefix(" B").filter(|rest| !rest.starts_with(|c: char| c.is_ascii_alphanumeric()));
    Some(if awaits_piece && bishop.is_some() { end_from(end + 2) } else { end })
}

fn number(text: &str) -> Option<Cut<'_>> {
    let after_digits = text.strip_prefix(|c| matches!(c, '1'..='9'))?.trim_start_matches(|c: char| c.is_ascii_digit());
    if !(after_digits.is_empty() || after_digits.starts_with(|c| matches!(c, '.' | '…') || ends_word(c))) {
        return None;
    }
    let after = after_digits.trim_start_matches(['.', '…', ' ']);
    let dots = &after_digits[..after_digits.len() - after.len()];
    let side = if dots.contains("..") || dots.contains('…') { Side::Black } else { Side::White };
    Some((Some(Lexeme::Number { is_first: &text[..text.len() - after_digits.len()] == "1", side }), after))
}

fn word(text: &str) -> Cut<'_> {
    let extended = extended_len(text);
    let word = &text[..extended.or_else(|| text.find(ends_word)).unwrap_or(text.len())];
    // A result may be glued to the last move. In extended notation, `*` is mate.
    let before_result = ["*", "1-0", "0-1", "1/2-1/2"].iter().find_map(|result| word.strip_suffix(result));
    let word = before_result.filter(|word| extended.is_none() && Written::parse(word).is_some()).unwrap_or(word);
    let after = &text[word.len()..];
    let lexeme = match result_named(word) {
        Some(result) => Some(Lexeme::Result(result)),
        None if is_annotation(word) || is_novelty(word, after) => None,
        None => Some(Lexeme::Word(word.trim_start_matches(['.', '…']))),
    };
    (lexeme, after)
}

/// A lone `N` marks a novelty, unless it could be a knight that stands apart from its square.
fn is_novelty(word: &str, after: &str) -> bool {
    let after = after.trim_start_matches(is_blank);
    word.trim_end_matches(['!', '?']) == "N" && !after.is_empty() && !may_be_square(after)
}

/// Whether `text` starts as a move does after its piece's letter.
pub(super) fn may_be_square(text: &str) -> bool {
    text.starts_with(|c| matches!(c, 'a'..='h' | 'x'))
}

/// `!?`, `+/-`, `∞`, `e.p.` and the like, standing alone.
fn is_annotation(word: &str) -> bool {
    let is_sign = |c| "!?+-=/#~.…±∓⩲⩱∞□".contains(c);
    matches!(word.trim_end_matches(['+', '#', '!', '?']), "e.p." | "ep" | "TN")
        || (word != "--" && word.chars().all(is_sign))
}

fn tag(text: &str) -> Option<Cut<'_>> {
    let text = text.trim_start();
    let (name, rest) = text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric() && !"_+#=:-".contains(c))?);
    let quoted = rest.trim_start().strip_prefix('"').filter(|_| !name.is_empty())?;
    // Many programs escape nothing, so a quote ends the value only before `]`, and `\"]` may end it too.
    quoted.match_indices('"').find_map(|(at, _)| {
        let value = &quoted[..at];
        let after = quoted[at + 1..].trim_start().strip_prefix(']')?;
        let is_escaped = (value.len() - value.trim_end_matches('\\').len()) % 2 == 1;
        let is_last = matches!(after.trim_start().chars().next(), None | Some('['));
        (!is_escaped || is_last).then_some((Some(Lexeme::Tag(name, value)), after))
    })
}

/// A backslash escapes a quote or a backslash, and otherwise stands for itself.
pub(super) fn unescape(value: &str) -> String {
    let mut characters = value.chars().peekable();
    let next = || match characters.next()? {
        '\\' => characters.next_if(|c| matches!(c, '"' | '\\')).or(Some('\\')),
        c => Some(c),
    };
    std::iter::from_fn(next).collect()
}
