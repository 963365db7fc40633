//! The explorer opens a hub model from the cache at once. This checks that copy against the hub meanwhile,
//! and puts the hub's version in its place.

use super::{
    job::Job,
    screen::Wake,
    screens::{Screens, Tab},
    session::Session,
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

impl HubCheck {
    pub fn tick(&mut self, screens: &mut Screens, session: &mut Session) -> Wake {
        if let Some((spec, opened)) = self.job.poll() {
            self.asked.push((spec, opened.map_err(|error| session.fail(error)).ok()));
        }
        let unconfirmed = screens.tokenizers(session).filter(|tokenizer| tokenizer.about().is_unconfirmed);
        for spec in Vec::from_iter(unconfirmed.filter_map(TokenizerSpec::of)) {
            match self.asked.iter().find(|(asked, _)| *asked == spec) {
                Some((_, Some(latest))) => confirm(&spec, latest, screens, session),
                Some((_, None)) => {}
                None if self.job.is_busy() => {}
                None => self.job.spawn_background(move || {
                    let opened = spec.open(Freshness::Latest, &|_| {});
                    (spec, opened)
                }),
            }
        }
        if self.job.is_busy() { Wake::After(POLL) } else { Wake::Never }
    }
}

/// Puts `latest` wherever the cached copy of `spec` is in use.
fn confirm(spec: &TokenizerSpec, latest: &Tokenizer, screens: &mut Screens, session: &mut Session) {
    let is_cached_copy =
        |tokenizer: &Tokenizer| tokenizer.about().is_unconfirmed && TokenizerSpec::of(tokenizer).as_ref() == Some(spec);
    let has_changed =
        screens.tokenizers(session).any(|copy| is_cached_copy(copy) && copy.about().files != latest.about().files);
    if is_cached_copy(session.tokenizer()) {
        session.confirm_tokenizer(latest.clone(), has_changed);
    }
    for &tab in Tab::ALL {
        let held = screens.get(tab).tokenizers();
        if held.iter().copied().any(is_cached_copy) {
            let updated = held.into_iter().map(|tokenizer| if is_cached_copy(tokenizer) { latest } else { tokenizer });
            let updated = updated.cloned().collect();
            screens.get_mut(tab).replace_tokenizers(updated);
        }
    }
    if has_changed {
        session.tell(format!("{} has been brought up to date with the hub.", short_name(&latest.about().name)));
    }
}
