#![doc = include_str!("../docs/library.md")]

#[doc(hidden)]
pub mod account;
pub mod chat;
pub mod check;
pub mod chess;
#[doc(hidden)]
pub mod compare;
pub mod corpus;
pub mod data;
pub mod explain;
#[doc(hidden)]
pub mod export;
#[doc(hidden)]
pub mod fix;
pub mod load;
pub mod model;
pub mod pipeline;
pub mod teach;
#[cfg(test)]
mod testing;
pub mod text;
pub mod train;
pub mod vocab;
#[doc(hidden)]
pub mod weights;

pub use model::Stepper;
pub use pipeline::{Options, Tokenizer};
