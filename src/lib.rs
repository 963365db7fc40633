//! A debugger for tokenizers: exactly the reference's ids, one merge at a time.
//!
//! ```
//! let tokenizer = mergewalk::load::open("cl100k")?;
//! assert_eq!(tokenizer.encode("strawberry jam")?, [496, 675, 15717, 20673]);
//!
//! let mut walk = tokenizer.walk("strawberry jam")?;
//! while let Some(step) = walk.merge() {
//!     println!("rank {:?} made {}", step.rank, walk.show(&step.made[0]));
//! }
//! assert_eq!(tokenizer.decode(&walk.ids())?, "strawberry jam");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Each module imports only from those after it in this list: [`teach`], [`chess`], [`check`],
//! [`data`], [`compare`], [`train`], [`explain`], [`export`], [`chat`], [`corpus`], [`load`], [`pipeline`], [`model`],
//! [`vocab`], [`account`], [`text`].
//!
//! What the examples use stays compatible, and that includes `serde_json` 1 in [`chat`].
//! Other items also serve the `mergewalk` program, and may change.

pub mod account;
pub mod chat;
pub mod check;
pub mod chess;
pub mod compare;
pub mod corpus;
pub mod data;
pub mod explain;
pub mod export;
pub mod load;
pub mod model;
pub mod pipeline;
pub mod teach;
#[cfg(test)]
mod testing;
pub mod text;
pub mod train;
pub mod vocab;

pub use model::Stepper;
pub use pipeline::{Options, Tokenizer};
