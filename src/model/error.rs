//! Why a text could not be encoded.

use crate::text::visible_within;

/// Why a text could not be encoded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EncodeError {
    /// These bytes have no token, and nothing stands in for them.
    #[error("`{}` has no token, and this tokenizer has no unknown token", visible_within(.0, 40))]
    NoToken(Vec<u8>),
    /// Offsets inside the engine have 32 bits.
    #[error("the text is too long to encode in one go (4 GiB after normalizing)")]
    TooLong,
    /// The tokenizer reads chess positions, and the text is none, for this reason.
    #[error("this tokenizer reads one chess position as FEN, and the text is not one: {0}")]
    NotFen(String),
    /// A regular expression gave up.
    #[error("the pattern `{}` gave up on this text ({cause}); simplify the pattern", visible_within(.pattern.as_bytes(), 60))]
    #[non_exhaustive]
    Pattern {
        /// The expression.
        pattern: String,
        /// The limit that it hit.
        cause: String,
    },
}
