//! Lessons: pages that each set up a screen and say what to press and what to notice.
//!
//! A lesson names its figures instead of stating them, and they are worked out when it is read.
//!
//! ```
//! use mergewalk::{load, teach::lesson::Lesson};
//!
//! let source = "mergewalk lesson 1\n# Jam\n## Count\n@text strawberry jam\nThis takes {count} tokens.";
//! let lesson = Lesson::read(source, &load::open)?;
//! assert_eq!(lesson.pages[0].to_string(), "This takes 4 tokens.");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod figure;
mod outline;
mod phrase;
mod prose;
mod scene;
#[cfg(test)]
mod tests;

pub use phrase::Phrase;
pub use scene::{Scene, Screen, Training};

use crate::{Tokenizer, load::LoadError};
pub use error::LessonError;
use error::with_causes;
use outline::Outline;
use std::fmt;

/// The most bytes that a lesson file may have.
#[doc(hidden)]
pub const MAX_LESSON_LEN: usize = 1 << 20;

macro_rules! lessons {
    ($($name:literal),*) => {
        &[$(BuiltInLesson { name: $name, source: include_str!(concat!("../../../assets/lessons/", $name, ".lesson")) }),*]
    };
}

static BUILT_INS: &[BuiltInLesson] = lessons![
    "bytes",
    "training",
    "ranks",
    "splitting",
    "scripts",
    "special",
    "size",
    "textbook",
    "models",
    "chat",
    "chess",
    "what-if"
];

/// Opens the tokenizers that a lesson names.
pub type Opener<'a> = &'a dyn Fn(&str) -> Result<Tokenizer, LoadError>;

/// A lesson that is ready to play. Its text is safe to print.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lesson {
    /// Its title.
    pub title: String,
    /// Its pages, of which there is at least one.
    pub pages: Vec<Page>,
}

/// One screen, and one paragraph about it. It displays as that paragraph.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Page {
    /// Its heading.
    pub heading: String,
    /// What to put on screen.
    pub scene: Scene,
    /// What to say, with the figures filled in.
    pub prose: Vec<Phrase>,
}

impl fmt::Display for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.prose.iter().try_for_each(|phrase| f.write_str(phrase.text()))
    }
}

impl Lesson {
    /// Reads a lesson, opens its tokenizers, and works out its figures.
    pub fn read(source: &str, open: Opener<'_>) -> Result<Lesson, LessonError> {
        // `fs::read_to_string` leaves a byte order mark in.
        let source = crate::text::decode_text(source.as_bytes()).unwrap_or(source.into());
        let outline = Outline::parse(&source)?;
        // Pages share their tokenizers, and a file or a download is slow to open twice.
        let mut opened = std::collections::BTreeMap::new();
        let mut open_once = |name: &str| {
            let tokenizer = opened.entry(name.to_owned()).or_insert_with(|| open(name).map_err(with_causes));
            tokenizer.clone()
        };
        let pages = outline.pages.iter().map(|page| {
            let scene = Scene::of(page, &mut open_once)?;
            Ok(Page { heading: phrase::plain(page.heading), prose: prose::fill(&page.prose, &scene)?, scene })
        });
        Ok(Lesson { title: phrase::plain(outline.title), pages: pages.collect::<Result<_, _>>()? })
    }
}

/// A lesson that is part of mergewalk.
#[derive(Debug)]
#[doc(hidden)]
pub struct BuiltInLesson {
    /// The name that opens it.
    pub name: &'static str,
    /// Its file.
    pub source: &'static str,
}

impl BuiltInLesson {
    /// Its title, without the work of reading it.
    pub fn title(&self) -> &'static str {
        Outline::parse(self.source).map_or(self.name, |outline| outline.title)
    }
}

/// The built-in lessons, in the order to take them. They are model-written.
#[doc(hidden)]
pub fn built_ins() -> &'static [BuiltInLesson] {
    BUILT_INS
}
