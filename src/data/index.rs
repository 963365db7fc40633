//! The little that is kept of every row, so that any of them can be listed and found again.

use super::{KindSet, Shape};
use crate::{chat::MaskSource, corpus::Place};
use std::sync::Arc;

const CHUNK_LEN: usize = 4096;

/// A row in 20 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Summary {
    /// Its length, or that of the longer side of a pair.
    pub tokens: u32,
    /// Its tokens that are in the loss.
    pub trained: u32,
    /// The line of its file, or 0 if that has none.
    pub(super) line: u32,
    /// What is wrong with it.
    pub faults: KindSet,
    /// `None` if it could not be read.
    pub shape: Option<Shape>,
    /// How the mask of a conversation was found.
    pub mask_source: Option<MaskSource>,
}

/// The summaries of a dataset's rows, in order. Clones share nearly all of them.
#[derive(Clone, Debug, Default)]
pub struct Index {
    full: Vec<Arc<[Summary]>>,
    last: Vec<Summary>,
    /// The first place of each file, with its index.
    files: Vec<(usize, Place)>,
}

impl Index {
    /// Adds the next row.
    pub fn push(&mut self, summary: Summary, place: &Place) {
        if place.row.is_none_or(|row| row == 1) {
            self.files.push((self.len(), place.clone()));
        }
        self.last.push(summary);
        if self.last.len() == CHUNK_LEN {
            self.full.push(std::mem::take(&mut self.last).into());
        }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.full.len() * CHUNK_LEN + self.last.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The row at `index`, from 0.
    pub fn get(&self, index: usize) -> Option<Summary> {
        match self.full.get(index / CHUNK_LEN) {
            Some(chunk) => Some(chunk[index % CHUNK_LEN]),
            None => self.last.get(index - self.full.len() * CHUNK_LEN).copied(),
        }
    }

    /// Where that row is.
    pub fn place(&self, index: usize) -> Option<Place> {
        let (first, place) = self.files[..self.files.partition_point(|(first, _)| *first <= index)].last()?;
        let line = Some(self.get(index)?.line as usize).filter(|&line| line > 0);
        Some(Place { line, row: place.row.map(|_| index - first + 1), ..place.clone() })
    }

    /// The number of files so far.
    pub fn file_count(&self) -> usize {
        self.files.len()
    }
}
