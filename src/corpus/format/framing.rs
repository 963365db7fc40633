//! How the ids in a shard are laid out.

use super::{megatron, number::Number};

pub(super) enum Shape {
    Flat,
    /// With rows of this length.
    Matrix(u64),
    Indexed(Box<megatron::Index>),
}

/// What a header, an index or the user says of the ids in a file.
pub(super) struct Framing {
    /// What messages call the file.
    pub name: &'static str,
    pub number: Number,
    pub shape: Shape,
    pub count: u64,
}
