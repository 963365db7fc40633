//! What the text of one move says, in any notation, before a board is consulted.

use super::{Notation, Piece, Ply, Side, Square, ply::Wing};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Written {
    Null,
    Castle(Wing),
    Move(Description),
}

/// As much as a text tells of a move. Captures and checks are left for the board to decide.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Description {
    pub side: Option<Side>,
    pub piece: Option<Piece>,
    pub from_file: Option<usize>,
    pub from_rank: Option<usize>,
    pub to: Square,
    pub promotion: Option<Piece>,
    pub says_castling: bool,
}

impl Description {
    pub fn origin(&self) -> Option<Square> {
        Square::new(self.from_file?, self.from_rank?)
    }
}

impl Written {
    pub fn parse(word: &str) -> Option<Written> {
        if !word.is_ascii() {
            let plain: String = word.chars().map(plain_character).collect();
            return plain.is_ascii().then(|| Written::parse(&plain))?;
        }
        // `chess-atomic` decodes with a space before a bishop.
        if word.contains(' ') {
            return Written::parse(&word.replace(' ', ""));
        }
        let word = word.trim_end_matches(['!', '?']);
        if matches!(word, "--" | "Z0" | "0000" | "@@@@") {
            return Some(Written::Null);
        }
        if starts_extended(word) {
            return extended(word.as_bytes()).map(Written::Move);
        }
        let bare = without_marks(word);
        let bare = without_marks(bare.strip_suffix("e.p.").or_else(|| bare.strip_suffix("ep")).unwrap_or(bare));
        match bare {
            "O-O" | "0-0" | "o-o" | "OO" => Some(Written::Castle(Wing::King)),
            "O-O-O" | "0-0-0" | "o-o-o" | "OOO" => Some(Written::Castle(Wing::Queen)),
            _ => algebraic(bare.as_bytes()).map(Written::Move),
        }
    }
}

/// What `word` claims of the move that it means, and is not so. A mark that is left out claims nothing.
pub(super) fn false_claim(word: &str, ply: Ply) -> Option<&'static str> {
    let played = ply.0?;
    // An assessment such as `+-` may be glued on.
    let word = word.trim_end_matches(['!', '?']);
    let word = ["+/-", "+/=", "+-", "+=", "-/+", "=/+", "-+", "=+"]
        .iter()
        .find_map(|end| word.strip_suffix(end))
        .unwrap_or(word);
    let has = |marks: &[char]| word.contains(marks);
    let is_extended = starts_extended(&word.replace(' ', ""));
    let claims = [
        (has(&['x', '×']), played.captures, "a capture"),
        (has(&['E']) || word.contains("ep") || word.contains("e.p"), played.is_en_passant, "en passant"),
        (is_extended && has(&['o']), played.castles == Some(Wing::King), "short castling"),
        (is_extended && has(&['O']), played.castles == Some(Wing::Queen), "long castling"),
        (has(&['#', '*']), played.mates, "mate"),
        (has(&['+']), played.checks, "check"),
    ];
    claims.into_iter().find_map(|(is_claimed, is_so, what)| (is_claimed && !is_so).then_some(what))
}

/// How its notation spells the move that `word` means, if not as `word` does. Marks may be left out or added.
pub(super) fn usual_spelling(word: &str, ply: Ply) -> Option<String> {
    let played = ply.0?;
    let spelled = |notation: Notation| {
        let mut text = String::with_capacity(16);
        notation.write(ply, &mut text);
        text
    };
    if let [b'W' | b'B', b'P' | b'N' | b'B' | b'R' | b'Q' | b'K' | b' ', ..] = word.as_bytes() {
        let names_destination = word.contains(&played.to.to_string());
        return (!names_destination).then(|| spelled(Notation::Extended));
    }
    let is_uci = matches!(word.as_bytes(), [b'a'..=b'h', b'1'..=b'8', _, _, ..])
        && word.bytes().filter(u8::is_ascii_digit).count() == 2;
    let usual = spelled(if is_uci { Notation::Uci } else { Notation::San });
    let is_same = without_marks(word)
        .bytes()
        .filter(|&byte| byte != b'x')
        .eq(without_marks(&usual).bytes().filter(|&byte| byte != b'x'));
    (!is_same).then_some(usual)
}

/// Whether a word opens with a side, a piece and two squares.
pub(super) fn starts_extended(word: &str) -> bool {
    matches!(
        word.as_bytes(),
        [b'W' | b'B', b'P' | b'N' | b'B' | b'R' | b'Q' | b'K', b'a'..=b'h', b'1'..=b'8', b'a'..=b'h', b'1'..=b'8', ..]
    )
}

/// Figurines, and the signs that word processors put in place of ASCII.
fn plain_character(c: char) -> char {
    match c {
        '♔'..='♟' => ['K', 'Q', 'R', 'B', 'N', 'P'][(c as usize - '♔' as usize) % 6],
        '‐'..='—' | '−' => '-',
        '×' => 'x',
        '†' | '‡' | '±' | '∓' | '⩲' | '⩱' | '∞' => '+',
        _ => c,
    }
}

/// Takes off check marks and glued assessments such as `!?` and `+/-`.
fn without_marks(word: &str) -> &str {
    word.trim_end_matches(['+', '#', '!', '?', '-', '/', '='])
}

fn promoted(letter: u8) -> Option<Piece> {
    Piece::from_letter(letter.to_ascii_uppercase()).filter(|piece| !matches!(piece, Piece::Pawn | Piece::King))
}

fn extended(word: &[u8]) -> Option<Description> {
    let (&[side, piece, from_file, from_rank, to_file, to_rank], rest) = word.split_first_chunk()?;
    let from = Square::from_name(from_file, from_rank)?;
    let (mut promotion, group) = match rest {
        [b'=', letter, group @ ..] => (Some(promoted(*letter)?), group),
        _ => (None, rest),
    };
    let flags = match group {
        [b'(', flags @ .., b')'] => flags,
        // `chess-atomic` has no tokens for the brackets.
        flags => flags,
    };
    for &flag in flags.iter().filter(|flag| !b"xEoO+*#".contains(flag)) {
        let piece = promoted(flag)?;
        if *promotion.get_or_insert(piece) != piece {
            return None;
        }
    }
    Some(Description {
        side: Some(if side == b'W' { Side::White } else { Side::Black }),
        piece: Piece::from_letter(piece),
        from_file: Some(from.file()),
        from_rank: Some(from.rank()),
        to: Square::from_name(to_file, to_rank)?,
        promotion,
        says_castling: flags.iter().any(|flag| flag.eq_ignore_ascii_case(&b'o')),
    })
}

/// SAN, long algebraic and UCI, read from the end, where they agree.
fn algebraic(word: &[u8]) -> Option<Description> {
    let (word, promotion) = match word {
        [.., b'1'..=b'8'] => (word, None),
        [rest @ .., b'=' | b'/', letter] | [rest @ .., letter] => (rest, Some(promoted(*letter)?)),
        [] => return None,
    };
    let (word, &[to_file, to_rank]) = word.split_last_chunk()?;
    let to = Square::from_name(to_file, to_rank)?;
    let (word, is_joined) = strip_last(word, |sign| b"x:-".contains(&sign).then_some(()));
    let (word, from_rank) = strip_last(word, |rank| Some(Square::from_name(b'a', rank)?.rank()));
    let (word, mut from_file) = strip_last(word, |file| Some(Square::from_name(file, b'1')?.file()));
    let piece = match word {
        // Two whole squares may move any piece, as in UCI.
        [] if from_file.is_some() && from_rank.is_some() => None,
        [] => Some(Piece::Pawn),
        &[letter] => Some(Piece::from_letter(letter)?),
        _ => return None,
    };
    if piece == Some(Piece::Pawn) && is_joined.is_none() {
        from_file.get_or_insert(to.file());
    }
    Some(Description { side: None, piece, from_file, from_rank, to, promotion, says_castling: false })
}

fn strip_last<T>(word: &[u8], read: impl Fn(u8) -> Option<T>) -> (&[u8], Option<T>) {
    word.split_last().and_then(|(&last, rest)| Some((rest, Some(read(last)?)))).unwrap_or((word, None))
}
