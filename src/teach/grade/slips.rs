//! The usual mistakes in a first BPE trainer.

use crate::{
    text::serialize_by_name,
    train::{Recipe, Ties},
};

const END_OF_TEXT: &str = "<|endoftext|>";

/// A way to train that differs from the one that was asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slip {
    Unweighted,
    OncePerWord,
    NoOverlaps,
    MissesLastPair,
    NeverRecounts,
    StaleCounts,
    UnweightedUpdates,
    OldNeighbours,
    MergesOnce,
    KeepsSpecials,
    CutsEndOfText,
    Pattern(&'static str),
    TiesBy(Ties),
    TiesByHighestIds,
    TiesByLeastBytes,
    TiesByJoinedBytes,
}

serialize_by_name!(Slip);

impl Slip {
    /// Those that change the counts.
    pub(super) const IN_COUNTS: [Slip; 15] = [
        Slip::Unweighted,
        Slip::KeepsSpecials,
        Slip::CutsEndOfText,
        Slip::StaleCounts,
        Slip::NeverRecounts,
        Slip::UnweightedUpdates,
        Slip::OncePerWord,
        Slip::NoOverlaps,
        Slip::MissesLastPair,
        Slip::OldNeighbours,
        Slip::MergesOnce,
        Slip::Pattern("gpt2"),
        Slip::Pattern("cl100k"),
        Slip::Pattern("whitespace"),
        Slip::Pattern("none"),
    ];
    pub(super) const IN_TIES: [Slip; 6] = [
        Slip::TiesBy(Ties::Greatest),
        Slip::TiesBy(Ties::LowestIds),
        Slip::TiesBy(Ties::FirstSeen),
        Slip::TiesByHighestIds,
        Slip::TiesByLeastBytes,
        Slip::TiesByJoinedBytes,
    ];

    /// Its name in JSON.
    pub fn name(&self) -> String {
        self.words().0
    }

    /// The start of a sentence that goes on with "reproduces".
    pub(super) fn description(self) -> String {
        self.words().1
    }

    fn words(self) -> (String, String) {
        let (name, description) = match self {
            Slip::Unweighted => ("unweighted", "Counting each distinct word once, without its frequency,"),
            Slip::OncePerWord => ("once-per-word", "Counting a pair once for a word that has it several times"),
            Slip::NoOverlaps => ("no-overlaps", "Leaving out overlapping pairs, so that aaa has a + a once,"),
            Slip::MissesLastPair => ("misses-last-pair", "Leaving the last pair of each word uncounted"),
            Slip::NeverRecounts => ("never-recounts", "Counting once at the start, and never again after a merge,"),
            Slip::StaleCounts => ("stale-counts", "Keeping the stale counts of the pairs that a merge destroys"),
            Slip::UnweightedUpdates => {
                ("unweighted-updates", "Updating the counts by 1 after a merge, and not by the word's frequency,")
            }
            Slip::OldNeighbours => (
                "old-neighbours",
                "Updating the counts from the word as it was before a merge, which goes wrong where the pair repeats as in abab,",
            ),
            Slip::MergesOnce => ("merges-once", "Merging only the first occurrence of the pair in each word"),
            Slip::KeepsSpecials => ("keeps-specials", "Leaving the special tokens in the corpus"),
            Slip::CutsEndOfText => {
                ("cuts-endoftext", "Cutting out <|endoftext|>, which was not named as a special token here,")
            }
            Slip::Pattern("none") => ("pattern:none", "Not splitting the text into words"),
            Slip::Pattern(name) => return (format!("pattern:{name}"), format!("Splitting by the {name} pattern")),
            Slip::TiesBy(Ties::Greatest) => ("ties:greatest", "Giving a tie to the pair with the greatest bytes"),
            Slip::TiesBy(Ties::LowestIds) => ("ties:lowest-ids", "Giving a tie to the pair with the lowest ids"),
            Slip::TiesBy(Ties::FirstSeen) => {
                ("ties:first-seen", "Giving a tie to the pair that is met first, as Python's max does,")
            }
            Slip::TiesByHighestIds => ("ties:highest-ids", "Comparing the ids of tied pairs, and not their bytes,"),
            Slip::TiesByLeastBytes => {
                ("ties:least", "Giving a tie to the pair with the least bytes, as a min-heap does,")
            }
            Slip::TiesByJoinedBytes => {
                ("ties:joined", "Comparing tied pairs by their joined bytes, and not half by half,")
            }
        };
        (name.to_owned(), description.to_owned())
    }

    /// Whether it finds other words in the corpus, or needs them in another order.
    pub(super) fn reads_differently(self) -> bool {
        matches!(self, Slip::KeepsSpecials | Slip::CutsEndOfText | Slip::Pattern(_) | Slip::TiesBy(Ties::FirstSeen))
    }

    /// The recipe that reads the corpus its way, unless that would be no different.
    pub(super) fn recipe(self, asked: &Recipe) -> Option<Recipe> {
        let recipe = asked.clone();
        match self {
            Slip::KeepsSpecials => (!asked.special_tokens().is_empty()).then(|| recipe.without_special_tokens()),
            Slip::CutsEndOfText => recipe.special_token(END_OF_TEXT).ok(),
            Slip::Pattern(name) => recipe.pattern(name).ok().filter(|_| name != asked.pattern_name()),
            _ => Some(recipe.ties(Ties::FirstSeen)),
        }
    }
}
