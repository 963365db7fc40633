//! The small corpora that need no file.

use super::{Recipe, TrainError};

/// A corpus small enough to follow by eye.
#[derive(Debug)]
#[non_exhaustive]
pub struct Sample {
    /// The name that lessons know it by.
    pub name: &'static str,
    /// Its text.
    pub text: &'static str,
    /// A sentence that is not in it, to try the vocabulary on.
    pub test_sentence: &'static str,
    /// The pattern that suits it.
    pub pattern: &'static str,
}

static SAMPLES: &[Sample] = &[
    Sample {
        name: "ten-words",
        text: include_str!("../../assets/corpora/ten-words.txt"),
        test_sentence: "a talker playing chalk",
        pattern: "gpt2",
    },
    Sample {
        name: "story",
        text: include_str!("../../assets/corpora/story.txt"),
        test_sentence: "The stranger counted the other lights.",
        pattern: "gpt2",
    },
    Sample {
        name: "code",
        text: include_str!("../../assets/corpora/code.txt"),
        test_sentence: "for pair in merges: return counts",
        pattern: "cl100k",
    },
    Sample {
        name: "chinese",
        text: include_str!("../../assets/corpora/chinese.txt"),
        test_sentence: "明天学生们去看雨。",
        pattern: "gpt2",
    },
    Sample { name: "aaab", text: "aaabdaaabac", test_sentence: "abaaabaa", pattern: "none" },
];

/// The built-in corpora. Their text is model-written.
pub fn samples() -> &'static [Sample] {
    SAMPLES
}

impl Sample {
    /// The default recipe with its pattern.
    pub fn recipe(&self) -> Result<Recipe, TrainError> {
        Recipe::default().pattern(self.pattern)
    }
}
