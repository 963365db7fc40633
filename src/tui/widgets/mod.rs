//! Parts that several screens use.

pub mod account;
pub mod chips;
pub mod input;
pub mod line;
pub mod list;
pub mod menu;
pub mod playback;
pub mod tree;
