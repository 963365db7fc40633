//! The small corpora that need no file.

use super::{Alphabet, Recipe, Ties, TrainError};

/// A corpus small enough to follow by eye.
#[derive(Debug)]
pub struct Sample {
    /// The name that lessons know it by.
    pub name: &'static str,
    pub text: &'static str,
    /// A sentence that is not in it, to try the vocabulary on.
    pub test_sentence: &'static str,
    /// The pattern that suits it.
    pub pattern: &'static str,
    /// More text of its kind, which is not trained on.
    pub held_out: &'static str,
    /// For a textbook's list of counts, the symbol that ends its words, which may be empty.
    pub(crate) textbook_end: Option<&'static str>,
}

macro_rules! from_assets {
    ($name:literal, $pattern:literal, $test_sentence:literal) => {
        Sample {
            held_out: include_str!(concat!("../../assets/corpora/", $name, "-held-out.txt")),
            ..Sample::new(
                $name,
                include_str!(concat!("../../assets/corpora/", $name, ".txt")),
                $pattern,
                $test_sentence,
            )
        }
    };
}

static SAMPLES: &[Sample] = &[
    Sample::new("ten-words", include_str!("../../assets/corpora/ten-words.txt"), "gpt2", "a talker playing chalk"),
    from_assets!("story", "gpt2", "The stranger counted the other lights."),
    from_assets!("code", "cl100k", "for pair in merges: return counts"),
    from_assets!("chinese", "gpt2", "明天学生们去看雨。"),
    Sample::new("aaab", "aaabdaaabac", "none", "abaaabaa"),
    // Sennrich, Haddow and Birch (2016), Jurafsky and Martin's Speech and Language Processing, and Hugging Face's course.
    Sample::textbook("sennrich", "low 5\nlower 2\nnewest 6\nwidest 3\n", "</w>", "lowest"),
    Sample::textbook("jurafsky", "low 5\nlowest 2\nnewer 6\nwider 3\nnew 2\n", "_", "lower"),
    Sample::textbook("huggingface", "hug 10\npug 5\npun 12\nbun 4\nhugs 5\n", "", "bug mug thug"),
];

/// The built-in corpora. Three are the worked examples of textbooks, and the text of the rest is model-written.
pub fn samples() -> &'static [Sample] {
    SAMPLES
}

impl Sample {
    const fn new(name: &'static str, text: &'static str, pattern: &'static str, test_sentence: &'static str) -> Sample {
        Sample { name, text, test_sentence, pattern, held_out: test_sentence, textbook_end: None }
    }

    const fn textbook(
        name: &'static str,
        counts: &'static str,
        end: &'static str,
        test_sentence: &'static str,
    ) -> Sample {
        Sample { textbook_end: Some(end), ..Sample::new(name, counts, "whitespace", test_sentence) }
    }

    /// The default recipe with its pattern, or that of its textbook.
    pub fn recipe(&self) -> Result<Recipe, TrainError> {
        let recipe = Recipe::default().pattern(self.pattern)?;
        Ok(match self.textbook_end {
            Some(end) => recipe
                .counts(true)
                .alphabet(Alphabet::Seen)
                .ties(Ties::FirstSeen)
                .end_of_word(end)
                .seed_only_parts(true),
            None => recipe,
        })
    }
}
