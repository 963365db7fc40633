//! The changes that steer a walk.

use crate::tui::widgets::list::ListCursor;
use mergewalk::{model::Take, vocab::TokenId};

#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Ban(TokenId),
    Dropout,
    Take(Take),
}

#[derive(Default)]
pub struct WhatIf {
    pub cursor: ListCursor,
    /// The changes that were made here, with the latest last. Some may be gone since.
    pub(super) made: Vec<Change>,
}
