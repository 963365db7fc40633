//! The spans of a walk at its current step, as chips.

use super::chips::{Chip, Mark};
use crate::tui::{session::Session, theme::Theme};
use mergewalk::{
    Stepper,
    model::{Role, Span},
    text::visible,
};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Rows are laid out from a multiple of this many bytes, so that a frame costs the same anywhere.
pub const BLOCK_LEN: usize = 512;
/// A longer token shows only its first bytes.
const MAX_VALUES: usize = 8;

/// How the bytes of each span are shown under it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ByteValues {
    #[default]
    Hidden,
    Decimal,
    Hex,
}

impl ByteValues {
    pub fn next(self) -> ByteValues {
        match self {
            ByteValues::Hidden => ByteValues::Decimal,
            ByteValues::Decimal => ByteValues::Hex,
            ByteValues::Hex => ByteValues::Hidden,
        }
    }

    /// Says which row of numbers is which.
    pub fn note(self) -> Option<&'static str> {
        match self {
            ByteValues::Hidden => None,
            ByteValues::Decimal => Some("under each token: its bytes in decimal, then its id"),
            ByteValues::Hex => Some("under each token: its bytes in hex, then its id"),
        }
    }

    fn of(self, bytes: &[u8]) -> Option<String> {
        let value: fn(&u8) -> String = match self {
            ByteValues::Hidden => return None,
            ByteValues::Decimal => u8::to_string,
            ByteValues::Hex => |byte| format!("{byte:#04X}"),
        };
        let more = if bytes.len() > MAX_VALUES { "…" } else { "" };
        Some(Vec::from_iter(bytes.iter().take(MAX_VALUES).map(value)).join(",") + more)
    }
}

#[derive(Default)]
pub struct WalkChips<'a> {
    /// The offset in the walk's text to keep in view.
    pub focus: usize,
    pub selected: Option<Span>,
    /// The place of the pair that is selected in the queue.
    pub picked: Option<Range<usize>>,
    pub conceals_next: bool,
    pub byte_values: ByteValues,
    /// If it is the session's walk, the chips agree with the Input pane.
    pub session: Option<&'a Session>,
}

impl<'a> WalkChips<'a> {
    pub fn of(self, walk: &'a Stepper, theme: Theme) -> impl Iterator<Item = Chip> + 'a {
        let WalkChips { focus, selected, picked, conceals_next, byte_values, session } = self;
        let place_of = |number| Some(walk.step_in_short(number, 0)?.at);
        let marks: [(Option<Range<usize>>, Mark); 3] = [
            (picked, Mark { word: "this", style: theme.accent }),
            (place_of(walk.position() + 1).filter(|_| !conceals_next), Mark { word: "next", style: theme.next }),
            (place_of(walk.position()), Mark { word: "new", style: theme.good }),
        ];
        let start = focus / BLOCK_LEN * BLOCK_LEN;
        let kept = [Role::Text, Role::Pair].map(|role| session?.kept_by_truncation(role));
        let mut piece = walk.spans_before(start).next().map(|span| span.piece);
        walk.spans_from(start).map(move |span| {
            let is_marked = |at: &Option<Range<usize>>| at.as_ref().is_some_and(|at| at.contains(&span.at.start));
            let role = walk.piece_of(&span).role;
            let kept = kept[usize::from(role == Role::Pair)].as_ref().filter(|_| role != Role::Template);
            let is_cut = kept.is_some_and(|kept| !kept.contains(&span.source.start));
            let borders_cut = kept.is_some_and(|kept| span.source.start == kept.end || span.source.end == kept.start);
            let tint =
                session.map_or(Some(walk.final_index_at(span.at.start)), |session| tint_of(walk, &span, session));
            let style = match tint.filter(|_| !is_cut) {
                _ if selected.as_ref() == Some(&span) => theme.selected,
                _ if is_marked(&marks[2].0) => theme.filled(theme.good),
                Some(index) if span.id.is_some() && !conceals_next => theme.chip(index),
                _ => theme.neutral,
            };
            let bytes = if role == Role::Template { &[] } else { &walk.text()[span.at.clone()] };
            let mut chip = Chip::new(walk.label(&span), span.id, style, span.at.start);
            chip.mark = marks.iter().find(|(at, _)| is_marked(at)).map(|&(_, mark)| mark);
            chip.mark = chip.mark.or((is_cut && borders_cut).then_some(Mark { word: "cut", style: theme.bad }));
            chip.edge = piece.replace(span.piece).is_some_and(|previous| previous != span.piece).then_some("┊");
            chip.is_focus = span.at.end > focus;
            chip.ends_line = bytes.contains(&b'\n');
            chip.characters = characters_of(walk, &span);
            chip.byte_values = byte_values.of(bytes);
            chip
        })
    }
}

/// A span that once cut a character keeps the line above it, so that its row stays in place.
fn characters_of(walk: &Stepper, span: &Span) -> Option<Vec<(usize, String)>> {
    let cut: Vec<_> = walk.characters_cut_by(span.at.clone()).map(|at| (at.start, visible(&walk.text()[at]))).collect();
    let was_cut = walk.model().vocab().is_byte_level() && !walk.text()[span.at.clone()].is_ascii();
    (was_cut || !cut.is_empty()).then_some(cut)
}

/// A span has the tint of the final token that it will be part of, as in the Input pane.
pub fn tint_of(walk: &Stepper, span: &Span, session: &Session) -> Option<usize> {
    Some(session.document(walk.piece_of(span).role)?.tokens.index_from(span.source.start))
}
