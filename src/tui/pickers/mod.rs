//! Boxes in which to choose a tokenizer or a file. A failure leaves the box open, with its reason.

mod chooser;
pub mod file;
mod tokenizer;

pub use chooser::keys;
pub use file::TextFilePicker;
pub use tokenizer::TokenizerPicker;

use super::screen::Wake;

pub enum Outcome<T> {
    Pending(Wake),
    Picked(T),
}
