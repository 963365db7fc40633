//! The two numbers that a token has.

/// The number by which a model knows a token.
pub type TokenId = u32;

/// The priority of a merge: lower goes first. It need not equal the id of the result.
pub type Rank = u32;

/// The highest id that a vocabulary may use, which keeps a damaged file from claiming gigabytes.
pub const MAX_ID: TokenId = (1 << 22) - 1;
