//! Parts that several screens use.

pub mod account;
pub mod aligned;
pub mod candidates;
pub mod chips;
pub mod input;
pub mod line;
pub mod list;
pub mod menu;
pub mod playback;
pub mod queue;
pub mod tree;
pub mod walk_chips;
