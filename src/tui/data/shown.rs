//! The selected row, wrapped into lines.

use super::table::Filter;
use crate::tui::{canvas::width_of, theme::Theme, widgets::list::ListCursor};
use mergewalk::{
    chat::Source,
    data::Row,
    text::{grouped, visible_within},
    vocab::{TokenKind, Vocab},
};
use ratatui::style::Style;
use std::{cell::RefCell, ops::Range};

pub(super) enum Line {
    Tokens(Range<usize>),
    /// The context ends before this token.
    Cut(usize),
}

impl Line {
    pub(super) fn tokens(&self) -> Range<usize> {
        match self {
            Line::Tokens(tokens) => tokens.clone(),
            Line::Cut(at) => *at..*at,
        }
    }
}

pub struct Shown {
    pub(super) index: usize,
    pub row: Row,
    /// The selected token.
    pub token: usize,
    /// The tokens that match the search.
    found: Range<usize>,
    /// The lines as last drawn, with the width that they were made for.
    pub(super) layout: RefCell<(u16, Vec<Line>)>,
    pub(super) scroll: RefCell<ListCursor>,
}

impl Shown {
    /// It opens on the match, or else on the fault that the list is about, or else on the first trained token.
    pub fn new(index: usize, row: Row, found: Option<Range<usize>>, filter: Filter) -> Self {
        let fault = row.faults.iter().find(|fault| filter == Filter::Kind(fault.kind)).or(row.faults.first());
        let token = found.as_ref().map(|found| found.start).or(fault.and_then(|fault| fault.token));
        let token = token.or(row.trained.iter().position(|&is_trained| is_trained)).unwrap_or(0);
        Shown {
            index,
            row,
            token,
            found: found.unwrap_or_default(),
            layout: RefCell::default(),
            scroll: RefCell::default(),
        }
    }

    pub fn move_by(&mut self, tokens: isize) {
        self.token = self.token.saturating_add_signed(tokens).min(self.row.ids.len().saturating_sub(1));
    }

    pub fn move_by_lines(&mut self, by: isize) {
        let lines = &self.layout.get_mut().1;
        let target = line_of(lines, self.token).saturating_add_signed(by).min(lines.len().saturating_sub(1));
        let is_cut = matches!(lines.get(target), Some(Line::Cut(_)));
        let line = lines.get(if is_cut && by < 0 { target.saturating_sub(1) } else { target });
        self.token = line.map_or(self.token, |line| line.tokens().start);
    }

    pub(super) fn label(&self, at: usize, vocab: &Vocab) -> String {
        match u32::try_from(self.row.ids[at]).ok().and_then(|id| vocab.token(id)) {
            Some(token) => visible_within(token.label(), MAX_LABEL_COLUMNS),
            None => format!("‹id {}›", self.row.ids[at]),
        }
    }

    /// A line ends after a newline, before another message, at the cut, and where it is full.
    pub(super) fn lines(&self, width: u16, cut: Option<usize>, vocab: &Vocab) -> Vec<Line> {
        let mut lines = Vec::new();
        let mut start = 0;
        let mut used = 0;
        let mut speaker = None;
        let mut follows_newline = false;
        for at in 0..self.row.ids.len() {
            let label = self.label(at, vocab);
            let message = self.row.source(at).filter(|source| matches!(source, Source::Message(_)));
            let is_other_message = message.zip(speaker).is_some_and(|(own, earlier)| own != earlier);
            if at > start && (follows_newline || is_other_message || cut == Some(at) || used + width_of(&label) > width)
            {
                lines.push(Line::Tokens(start..at));
                start = at;
                used = 0;
                speaker = None;
            }
            lines.extend((cut == Some(at)).then_some(Line::Cut(at)));
            used += width_of(&label);
            speaker = message.or(speaker);
            follows_newline = label.ends_with('↵') || label == "<0x0A>";
        }
        lines.extend((start < self.row.ids.len()).then_some(Line::Tokens(start..self.row.ids.len())));
        lines
    }

    /// Whose words the first of these tokens with any are. A tool call is the assistant's, though the template writes it.
    pub(super) fn speaker(&self, mut tokens: Range<usize>) -> &str {
        let message = tokens.clone().find_map(|at| {
            if let Some(Source::Message(index)) = self.row.source(at) { self.row.roles.get(index) } else { None }
        });
        message.map_or_else(
            || if tokens.any(|at| self.row.trained[at]) { "assistant" } else { "template" },
            String::as_str,
        )
    }

    /// Whether the token is in the loss, and within the context.
    pub(super) fn is_learned(&self, at: usize, cut: Option<usize>) -> bool {
        self.row.trained[at] && cut.is_none_or(|cut| at < cut)
    }

    pub(super) fn style(&self, at: usize, cut: Option<usize>, vocab: &Vocab, theme: &Theme) -> Style {
        let tint = theme.loss_tint(at, self.is_learned(at, cut));
        let inked = |ink: Style| Style { fg: ink.fg, ..tint };
        let kind = u32::try_from(self.row.ids[at]).ok().and_then(|id| vocab.token(id)).map(|token| token.kind());
        let is_template = matches!(self.row.source(at), Some(Source::Template | Source::PostProcessor));
        match kind {
            _ if at == self.token => theme.selected,
            _ if self.found.contains(&at) => theme.filled(theme.next),
            None => theme.filled(theme.bad),
            Some(TokenKind::Special) => inked(theme.next).bold(),
            _ if is_template && self.is_learned(at, cut) => tint.italic(),
            _ if is_template => inked(theme.quiet).italic(),
            _ => tint,
        }
    }

    pub(super) fn describe_token(&self, cut: Option<usize>, vocab: &Vocab) -> Option<String> {
        let at = self.token;
        let row = &self.row;
        let source = row.source(at).map(|source| match source {
            Source::Message(index) => format!(" · message {}", index + 1),
            other => format!(" · {}", other.name()),
        });
        let id = row.ids.get(at)?;
        let loss = match row.trained[at] {
            true if self.is_learned(at, cut) => "trained",
            true => "lost to the context",
            false => "masked",
        };
        Some(format!(
            "token {}: {} id {id} · {loss}{}",
            grouped(at + 1),
            self.label(at, vocab),
            source.unwrap_or_default()
        ))
    }
}

pub(super) fn line_of(lines: &[Line], token: usize) -> usize {
    lines.partition_point(|line| line.tokens().end <= token).min(lines.len().saturating_sub(1))
}

pub(super) const ROLE_WIDTH: u16 = 10;

const MAX_LABEL_COLUMNS: usize = 48;
