//! Shows the fix of the selected finding, and applies it.

use super::CheckScreen;
use crate::{
    failure::describe_error,
    sandbox::Sandbox,
    settings::{Freshness, TokenizerSpec},
    tui::{pickers::expand, session::Session, widgets::line::Prompt},
};
use anyhow::{Context, Result, ensure};
use mergewalk::{
    check::FindingKind,
    fix::{Draft, FileDiff, Scope, check_destination, repair},
    text::{Overwrite, Sentence, list},
};

/// What `fix` would do about one kind of finding.
#[derive(Default)]
pub struct Proposal {
    draft: Draft,
    pub summaries: Vec<Sentence>,
    pub diffs: Vec<FileDiff>,
    /// Why nothing would be done, or not everything.
    pub obstacle: Option<String>,
}

impl CheckScreen {
    fn proposal_key(&self, session: &Session) -> Option<(u64, FindingKind)> {
        let revision = session.account_revision();
        self.finding()
            .filter(|_| self.outcome.is_for(&revision) && !self.outcome.is_busy())
            .map(|finding| (revision, finding.kind))
    }

    /// It is absent while it is being worked out.
    pub(super) fn proposal(&self) -> Option<&Proposal> {
        self.proposal.get().filter(|_| !self.proposal.is_busy())
    }

    pub(super) fn tick_repair(&mut self, session: &mut Session) {
        match self.applying.poll() {
            Some(Ok((fixed, message))) => {
                session.set_tokenizer(fixed);
                session.tell(message);
            }
            Some(Err(error)) => session.fail(error),
            None => {}
        }
        let Some(key @ (_, kind)) = self.proposal_key(session) else { return self.proposal.reset() };
        self.proposal.refresh(key, |job| {
            let model = session.tokenizer().clone();
            job.spawn_background(move || match repair(&model, Scope { only: &[kind], base: None }, &Sandbox) {
                Ok(repair) => Proposal {
                    summaries: repair.fixed.into_iter().map(|fixed| fixed.summary).collect(),
                    diffs: repair.draft.diff(),
                    draft: repair.draft,
                    obstacle: repair
                        .left
                        .iter()
                        .find(|left| left.finding.kind == kind)
                        .map(|left| left.reason.to_string()),
                },
                Err(error) => Proposal { obstacle: Some(describe_error(&error.into())), ..Proposal::default() },
            });
        });
        self.proposal.poll();
    }

    pub(super) fn ask_to_apply(&mut self, session: &mut Session) {
        let Some(Proposal { draft, .. }) = self.proposal().filter(|proposal| !proposal.draft.is_empty()) else {
            let is_pending = self.proposal.is_busy();
            return session.tell(if is_pending {
                "The fix is still being worked out."
            } else {
                "There is no fix to apply here."
            });
        };
        let files = list(draft.changed_files().map(str::to_owned), "and");
        let hint = match draft.check_in_place() {
            Ok(_) => {
                format!("Enter changes {files}, and keeps the originals. Or name a new folder for a repaired copy.")
            }
            Err(_) => "The model is in the shared cache, so name a new folder for a repaired copy.".to_owned(),
        };
        let draft = draft.clone();
        session.ask(Prompt::new("Apply this fix?", hint), move |screen: &mut CheckScreen, answer, session| {
            screen.apply(draft.clone(), answer.trim(), session)
        });
    }

    fn apply(&mut self, draft: Draft, folder: &str, session: &mut Session) -> Result<()> {
        ensure!(!self.applying.is_busy(), "Another fix is still being written.");
        let own = TokenizerSpec::of(session.tokenizer()).context("The model has no folder.")?;
        let copy = (!folder.is_empty()).then(|| expand(folder));
        match &copy {
            Some(path) => _ = check_destination(path, Overwrite::Never)?,
            None => _ = draft.check_in_place()?,
        }
        session.tell("Writing the fix…");
        self.applying.spawn_reporting(move |job| {
            let is_cancelled = || job.is_cancelled();
            let (spec, message) = match copy {
                Some(path) => {
                    draft.write_copy(&path, Overwrite::Never, &is_cancelled)?;
                    let name = crate::settings::absolute(&path.to_string_lossy());
                    (TokenizerSpec::named(&name), format!("Wrote {}, which is now open.", path.display()))
                }
                None => match draft.write_in_place(&is_cancelled)? {
                    kept if kept.is_empty() => (own, "Fixed.".to_owned()),
                    kept => (own, format!("Fixed, and kept {}.", list(kept, "and"))),
                },
            };
            Ok((spec.open(Freshness::Cached, &|_| {})?, message))
        });
        Ok(())
    }
}
