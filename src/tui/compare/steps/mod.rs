//! The Steps view: a walk for each row, all moved by the same keys.

mod view;
mod walks;

pub use view::{ZONE, draw};
pub use walks::Steps;
