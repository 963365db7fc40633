//! The model's input for a whole text: its pieces end to end, and where they came from.

use crate::{
    text::{Alignment, Origin},
    vocab::TokenId,
};
use std::ops::Range;

/// Which input a token comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Text,
    /// The second text of a pair.
    Pair,
    /// The template around them, such as `[CLS]`.
    Template,
}

/// A stretch of text that no token reaches out of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    /// Its place in the [model's text](super::Stepper::text).
    pub at: Range<usize>,
    /// Its bytes in the original text.
    pub source: Range<usize>,
    /// Its token, if that was settled before the model ran, as an added token is.
    pub fixed: Option<TokenId>,
    /// The input that it belongs to.
    pub role: Role,
    /// The type id that the template gives it.
    pub type_id: u32,
}

#[derive(Clone, Copy, Debug)]
struct Section {
    first_piece: usize,
    role: Role,
    type_id: u32,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Layout {
    pub(super) text: Vec<u8>,
    alignment: Alignment,
    /// The start and fixed token of each piece.
    pieces: Vec<(usize, Option<TokenId>)>,
    sections: Vec<Section>,
}

impl Layout {
    /// The pieces pushed from here on play `role`.
    pub fn begin_section(&mut self, role: Role, type_id: u32) {
        self.sections.push(Section { first_piece: self.pieces.len(), role, type_id });
    }

    pub fn push(&mut self, bytes: &[u8], origin: Origin<'_>, fixed: Option<TokenId>) {
        if !bytes.is_empty() {
            self.pieces.push((self.text.len(), fixed));
            self.text.extend_from_slice(bytes);
            self.alignment.push_copy(origin, 0..bytes.len());
        }
    }

    /// Adds a token that comes from no text. It takes up one byte, so that it has a place.
    pub fn push_inserted(&mut self, id: TokenId) {
        self.pieces.push((self.text.len(), Some(id)));
        self.text.push(b' ');
        self.alignment.push_replacement(1, 0..0);
    }

    pub fn pieces(&self) -> impl ExactSizeIterator<Item = Piece> {
        (0..self.pieces.len()).map(|index| self.piece(index))
    }

    pub(super) fn start_of(&self, piece: usize) -> usize {
        self.pieces.get(piece).map_or(self.text.len(), |&(start, _)| start)
    }

    /// The place and fixed token of each piece.
    pub(super) fn ranges(&self) -> impl Iterator<Item = (Range<usize>, Option<TokenId>)> {
        self.pieces.iter().enumerate().map(|(index, &(start, fixed))| (start..self.start_of(index + 1), fixed))
    }

    pub(super) fn piece(&self, index: usize) -> Piece {
        let at = self.start_of(index)..self.start_of(index + 1);
        let section = self.sections[..self.sections.partition_point(|section| section.first_piece <= index)].last();
        let (role, type_id) = section.map_or((Role::Text, 0), |section| (section.role, section.type_id));
        let fixed = self.pieces.get(index).and_then(|&(_, fixed)| fixed);
        Piece { source: self.source(at.clone()), at, fixed, role, type_id }
    }

    pub(super) fn piece_at(&self, offset: usize) -> usize {
        self.pieces.partition_point(|&(start, _)| start <= offset).saturating_sub(1)
    }

    pub(super) fn source(&self, at: Range<usize>) -> Range<usize> {
        self.alignment.source(at)
    }

    pub(super) fn offset_of(&self, role: Role, source: usize) -> usize {
        let within = match self.sections.iter().position(|section| section.role == role) {
            Some(index) => {
                let end = self.sections.get(index + 1).map_or(self.pieces.len(), |next| next.first_piece);
                self.start_of(self.sections[index].first_piece)..self.start_of(end)
            }
            None => 0..self.text.len(),
        };
        self.alignment.find(within, source)
    }

    /// A layout of part of one piece.
    pub(super) fn slice(&self, range: Range<usize>) -> Layout {
        let piece = self.piece(self.piece_at(range.start));
        let mut slice = Layout::default();
        slice.begin_section(piece.role, piece.type_id);
        slice.push(&self.text[range.clone()], Origin::through(&self.alignment).advanced(range.start), piece.fixed);
        slice
    }
}
