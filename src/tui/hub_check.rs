//! The explorer opens a hub model from the cache at once. This checks that copy against the hub meanwhile,
//! and puts the hub's version in its place.

use super::{
    App,
    job::Job,
    screen::{Screen, Wake},
};
use crate::settings::{Freshness, TokenizerSpec};
use anyhow::Result;
use mergewalk::{Tokenizer, text::short_name};
use std::time::Duration;

/// The hub may be silent for a long time, so the answer is not looked for with every frame.
const POLL: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct HubCheck {
    job: Job<(TokenizerSpec, Result<Tokenizer>)>,
    /// The tokenizers that have been asked for, each with the answer once it has come.
    asked: Vec<(TokenizerSpec, Option<Tokenizer>)>,
}

impl App {
    pub(super) fn check_against_hub(&mut self) -> Wake {
        if let Some((spec, opened)) = self.hub_check.job.poll() {
            let latest = opened.map_err(|error| self.session.fail(error)).ok();
            self.hub_check.asked.push((spec, latest));
        }
        let unconfirmed = self.tokenizers().filter(|tokenizer| tokenizer.about().is_unconfirmed);
        for spec in Vec::from_iter(unconfirmed.filter_map(TokenizerSpec::of)) {
            match self.hub_check.asked.iter().find(|(asked, _)| *asked == spec) {
                Some((_, Some(latest))) => self.confirm(&spec, &latest.clone()),
                Some((_, None)) => {}
                None if self.hub_check.job.is_busy() => {}
                None => self.hub_check.job.spawn_background(move || {
                    let opened = spec.open(Freshness::Latest, &|_| {});
                    (spec, opened)
                }),
            }
        }
        if self.hub_check.job.is_busy() { Wake::After(POLL) } else { Wake::Never }
    }

    /// Puts `latest` wherever the cached copy of `spec` is in use.
    fn confirm(&mut self, spec: &TokenizerSpec, latest: &Tokenizer) {
        let is_cached_copy = |tokenizer: &Tokenizer| {
            tokenizer.about().is_unconfirmed && TokenizerSpec::of(tokenizer).as_ref() == Some(spec)
        };
        let has_changed =
            self.tokenizers().any(|copy| is_cached_copy(copy) && copy.about().files != latest.about().files);
        if is_cached_copy(self.session.tokenizer()) {
            self.session.confirm_tokenizer(latest.clone(), has_changed);
        }
        let replaced = |tokenizers: Vec<&Tokenizer>| {
            let each = tokenizers.iter().map(|&tokenizer| if is_cached_copy(tokenizer) { latest } else { tokenizer });
            tokenizers.iter().any(|&tokenizer| is_cached_copy(tokenizer)).then(|| Vec::from_iter(each.cloned()))
        };
        let screens = &mut self.screens;
        if let Some(rows) = replaced(screens.compare.tokenizers()) {
            screens.compare.update_rows(rows);
        }
        if let Some(Err(error)) = replaced(screens.chess.tokenizers()).map(|stack| screens.chess.set_stack(stack)) {
            self.session.fail(error);
        }
        if screens.vocab.other().is_some_and(is_cached_copy) {
            screens.vocab.compare_with(latest.clone());
        }
        if has_changed {
            self.session
                .tell(format!("{} has been brought up to date with the hub.", short_name(&latest.about().name)));
        }
    }
}
