//! Makes a text on which two tokenizers disagree as short as it can be.

/// The bytes that one search may encode for this. It is reached only by texts of thousands of characters.
const BUDGET: usize = 16 << 20;

pub(super) struct Shrinker {
    budget: usize,
}

impl Default for Shrinker {
    fn default() -> Self {
        Shrinker { budget: BUDGET }
    }
}

impl Shrinker {
    /// Leaves out ever smaller runs of characters for as long as the rest `still_differs`.
    pub fn shrink<E>(
        &mut self,
        text: &str,
        mut still_differs: impl FnMut(&str) -> Result<bool, E>,
    ) -> Result<String, E> {
        // Halving takes twice a text's length, and each text is allowed that.
        self.budget = self.budget.saturating_add(8 * text.len());
        let mut chars: Vec<char> = text.chars().collect();
        let mut run = chars.len().div_ceil(2);
        while run > 0 {
            let mut at = 0;
            let len_before = chars.len();
            while at < chars.len() && chars.len() > 1 && self.budget > 0 {
                let end = chars.len().min(at + run);
                // Leaving out either of two equal neighbours gives the same text, which was just tried.
                let is_new = end - at < chars.len()
                    && at.checked_sub(run).is_none_or(|before| chars[before..at] != chars[at..end]);
                let rest: String =
                    if is_new { chars[..at].iter().chain(&chars[end..]).collect() } else { String::new() };
                self.budget = self.budget.saturating_sub(rest.len());
                if is_new && still_differs(&rest)? {
                    chars.drain(at..end);
                } else {
                    at = end;
                }
            }
            run = if run == 1 && chars.len() < len_before { 1 } else { run / 2 };
        }
        Ok(chars.into_iter().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::Shrinker;

    #[test]
    fn a_long_run_that_cannot_shrink_takes_a_try_for_each_halving() {
        let mut tries = 0;
        let shrunk = Shrinker::default().shrink(&"a".repeat(4096), |text| {
            tries += 1;
            Ok::<_, ()>(text.len() >= 2048)
        });
        assert_eq!(shrunk.unwrap().len(), 2048);
        assert!(tries < 30, "{tries}");
    }
}
