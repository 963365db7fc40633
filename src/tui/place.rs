//! Where on a screen the explorer stands, in terms that a command line and a saved state share.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Place {
    /// Views of one screen, by the names that it is registered with.
    pub views: Vec<String>,
    pub step: Option<usize>,
    /// What is selected: a byte of the text, a token's id, or the number of a built-in corpus or game.
    pub at: Option<usize>,
    /// Whether only the word at `at` is walked.
    pub word: bool,
    pub search: Option<String>,
    /// What is on screen, and none of the above can say.
    pub left_out: Vec<String>,
}

impl Place {
    /// The views that are marked as shown.
    pub fn of<const N: usize>(views: [(&str, bool); N]) -> Place {
        let shown = views.into_iter().filter(|&(_, is_shown)| is_shown);
        Place { views: shown.map(|(name, _)| name.to_owned()).collect(), ..Place::default() }
    }

    pub fn shows(&self, view: &str) -> bool {
        self.views.iter().any(|name| name == view)
    }

    pub fn leaving_out(mut self, what: &str, is_on_screen: bool) -> Place {
        self.left_out.extend(is_on_screen.then(|| what.to_owned()));
        self
    }
}
