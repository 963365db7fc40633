//! Steering the walk: taking a merge out of turn, banning a token, dropout, and undoing each.
//!
//! Bans and dropout change the session's tokenizer, as their flags do. Takes belong to one walk of one text.

mod changes;
mod view;

pub use changes::WhatIf;
pub use view::{ZONE, draw, height};

use super::{Pane, WalkScreen, Wanted, walker::Goal};
use crate::tui::{
    keys::{Keymap, Section, bind, command, shared},
    session::Session,
    widgets::line::Prompt,
};
use anyhow::{Context, Result, ensure};
use changes::Change;
use mergewalk::{
    model::{Dropout, Role, Take},
    vocab::TokenId,
};

const USUAL_DROPOUT: &str = "0.1";

#[derive(Clone, Copy)]
pub enum Action {
    Take,
    Remove,
    UndoLast,
    UndoAll,
    Draw,
    AskDropout,
    Difference(isize),
}

pub const KEYS: Keymap<Action> = Keymap {
    title: "What if",
    bindings: &[
        bind("!", Action::Take, "merge the pair that is selected in the queue now, out of turn"),
        bind("x Del", Action::Remove, shared::REMOVE),
        bind("D", Action::Draw, "turn dropout on, or draw the skipped merges again"),
        bind("Backspace", Action::UndoLast, "undo the last change to the walk"),
        bind("n", Action::Difference(1), "go to the next difference from the real tokens"),
        bind("N", Action::Difference(-1), "go to the previous difference from the real tokens"),
        command(Action::AskDropout, "set the probability of dropout"),
        command(Action::UndoAll, "undo every change to the walk"),
    ],
};

impl WalkScreen {
    pub(super) fn changes(&self, session: &Session) -> Vec<Change> {
        let steering = session.tokenizer().model().steering();
        let takes = self.walker.takes().iter().filter(|_| self.walker.is_for(session)).copied().map(Change::Take);
        steering
            .dropout
            .map(|_| Change::Dropout)
            .into_iter()
            .chain(steering.banned.iter().copied().map(Change::Ban))
            .chain(takes)
            .collect()
    }

    /// Its keys with the footer that suits the focus, as the part that goes before the screen's own or after them.
    pub(super) fn what_if_keys(&self) -> (Option<Section>, Option<Section>) {
        let walk = self.walk();
        let is_steered = self.walker.real.is_some();
        let has_dropout = walk.is_some_and(|walk| walk.model().steering().dropout.is_some());
        let has_pair = self.selected_pair().is_some();
        let remove = match self.focus {
            Pane::WhatIf => Some("undo it"),
            _ if has_pair || self.selection.is_some() => Some("ban"),
            _ => None,
        };
        let keys = KEYS
            .section()
            .with_footer("!", (has_pair && !has_dropout).then_some("merge now"))
            .with_footer("x", remove)
            .with_footer("D", has_dropout.then_some("draw again"))
            .with_footer("Backspace", (is_steered && !has_dropout && self.focus != Pane::WhatIf).then_some("undo"));
        if is_steered || remove.is_some() { (Some(keys), None) } else { (None, Some(keys)) }
    }

    pub(super) fn change(&mut self, action: Action, session: &mut Session) {
        self.follow(session);
        let changes = self.changes(session);
        let dropout = session.tokenizer().model().steering().dropout;
        let outcome = match (action, dropout) {
            (Action::Take, _) => self.take(session),
            (Action::Remove, _) if self.focus == Pane::WhatIf => {
                self.undo(changes.get(self.what_if.cursor.selected).copied().as_slice(), session)
            }
            (Action::Remove, _) => self.ban(session),
            (Action::UndoLast, _) => {
                let last = self.what_if.made.iter().rfind(|made| changes.contains(made)).or(changes.last());
                self.undo(last.copied().as_slice(), session)
            }
            (Action::UndoAll, _) => self.undo(&changes, session),
            (Action::Draw, Some(dropout)) => self.set_dropout(dropout.redrawn(1), session),
            (Action::Draw | Action::AskDropout, _) => ask_for_dropout(session),
            (Action::Difference(direction), _) => self.go_to_difference(direction),
        };
        if let Err(error) = outcome {
            session.tell(format!("{error:#}"));
        }
    }

    /// Walks again with these takes and the session's tokenizer, and returns to `step` of the walk in view.
    fn restart(&mut self, takes: Vec<Take>, step: usize, session: &Session) {
        let is_limited = self.walker.is_limited();
        let selected = self.selected_span().or_else(|| self.walk().filter(|_| is_limited)?.span_at(0));
        let source = selected.zip(self.walk()).map(|(span, walk)| (walk.piece_of(&span).role, span.source.start));
        let source = source.filter(|&(role, _)| role != Role::Template);
        let wanted = source.map(|source| Wanted { source, word_step: is_limited.then_some(step) }).or(self.wanted);
        self.walker.set_takes(takes, session);
        self.follow(session);
        self.wanted = wanted;
        self.head_for(Goal::Step(step));
    }

    fn take(&mut self, session: &mut Session) -> Result<()> {
        let model = session.tokenizer().model();
        ensure!(model.kind().is_bpe(), "This model has no merges to take. Press x to ban a token.");
        ensure!(model.steering().dropout.is_none(), "Dropout decides the order of this walk. Undo it first.");
        let Some(pair) = self.selected_pair() else {
            self.show_queue();
            anyhow::bail!("Select a pair in the queue with ↑ and ↓, then press ! to merge it now.");
        };
        let (shown, whole) = self.walk().zip(self.walker.whole()).context("The walk is not ready yet.")?;
        ensure!(shown.next_pair().as_ref() != Some(&pair), "That pair is next anyway. Press ↓ to select a later one.");
        let take = whole.take_for(shown, &pair).context("That pair makes no token.")?;
        let step = shown.position() + 1;
        let others = self.walker.takes().iter().copied().filter(|other| other.step != take.step);
        self.restart(others.chain([take]).collect(), step, session);
        self.what_if.made.push(Change::Take(take));
        Ok(())
    }

    fn show_queue(&mut self) {
        self.focus = Pane::Queue;
        self.lower = Default::default();
        self.why = None;
        self.lattice = None;
    }

    /// The selected token. A starting symbol stands for the final token that it becomes part of.
    fn token_to_ban(&self, session: &Session) -> Option<TokenId> {
        let walk = self.walk()?;
        let final_at = |offset| walk.final_spans_from(offset).next()?.id;
        match self.focus {
            _ if self.lattice.is_some() => final_at(self.selection.unwrap_or(0)),
            Pane::Vocabulary if self.browser.has_query() => self.browser.selected(),
            Pane::Queue if !walk.model().kind().is_bpe() => final_at(self.span_of_step(walk.position() + 1)?.at.start),
            _ => {
                let span = self.marked_span()?;
                span.id.filter(|&id| session.tokenizer().can_ban(id)).or_else(|| final_at(span.at.start))
            }
        }
    }

    fn ban(&mut self, session: &mut Session) -> Result<()> {
        let id = self
            .token_to_ban(session)
            .context("Select a token with ], or a pair in the queue, then press x to ban it.")?;
        let before_made = self.walk().and_then(|walk| walk.first_step_making(id)).map_or(usize::MAX, |step| step - 1);
        session.steer(session.tokenizer().with_ban(id)?);
        self.restart(self.walker.takes().to_vec(), self.walker.destination().0.min(before_made), session);
        self.what_if.made.push(Change::Ban(id));
        Ok(())
    }

    fn set_dropout(&mut self, dropout: Dropout, session: &mut Session) -> Result<()> {
        session.steer(session.tokenizer().with_dropout(Some(dropout))?);
        self.restart(Vec::new(), self.step_to_keep(), session);
        self.what_if.made.push(Change::Dropout);
        Ok(())
    }

    /// A walk that was at its end stays there, however many steps it has next.
    fn step_to_keep(&self) -> usize {
        let (step, count) = self.walker.destination();
        if step > 0 && step == count { usize::MAX } else { step }
    }

    fn undo(&mut self, changes: &[Change], session: &mut Session) -> Result<()> {
        ensure!(!changes.is_empty(), "The walk has no change to undo.");
        let mut takes = self.walker.takes().to_vec();
        for &change in changes {
            match change {
                Change::Ban(id) => session.steer(session.tokenizer().without_ban(id)),
                Change::Dropout => session.steer(session.tokenizer().with_dropout(None)?),
                Change::Take(undone) => takes.retain(|&take| take != undone),
            }
        }
        self.restart(takes, self.step_to_keep(), session);
        let left = self.changes(session).len();
        self.what_if.cursor.move_by(0, left);
        if left == 0 && self.focus == Pane::WhatIf {
            self.focus = Pane::Tokens;
        }
        Ok(())
    }

    fn go_to_difference(&mut self, direction: isize) -> Result<()> {
        let real =
            self.walker.real.as_ref().context("This is the real walk. Press x to ban a token, or D for dropout.")?;
        let count = real.differences.len();
        ensure!(count > 0, "The changes make no difference to the final tokens.");
        let is_selected = |index: usize| self.selection.is_some_and(|at| real.differences[index].contains(&at));
        let shown = self.difference_in_view().unwrap_or(0);
        let index = if is_selected(shown) { (shown + count).saturating_add_signed(direction) % count } else { shown };
        let offset = real.differences[index].start;
        self.walker.widen();
        self.selection = Some(offset);
        Ok(())
    }

    /// The index of the difference at the token in view or after it, or else of the last.
    fn difference_in_view(&self) -> Option<usize> {
        let differences = &self.walker.real.as_ref()?.differences;
        let offset = self.walk()?.offset_in_whole() + self.followed_span().map_or(0, |span| span.at.start);
        Some(differences.partition_point(|range| range.end <= offset).min(differences.len().checked_sub(1)?))
    }
}

fn ask_for_dropout(session: &mut Session) -> Result<()> {
    ensure!(session.tokenizer().model().kind().is_bpe(), "Dropout skips merges, and this model has none.");
    let hint = format!("The chance that a merge is skipped, from 0 to 1. Enter alone takes {USUAL_DROPOUT}.");
    session.ask(Prompt::new("BPE dropout", hint), |screen: &mut WalkScreen, answer: String, session| {
        let probability =
            if answer.is_empty() { USUAL_DROPOUT } else { &answer }.parse().map_err(anyhow::Error::msg)?;
        let seed = session.tokenizer().model().steering().dropout.map_or(0, |dropout| dropout.seed);
        screen.set_dropout(Dropout { probability, seed }, session)
    });
    Ok(())
}
