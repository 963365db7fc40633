//! The selected row, wrapped into lines. The tokens of a pair's rejected side are counted on from the row's own.

use super::{scan::Setup, table::Filter};
use crate::tui::{canvas::width_of, theme::Theme, widgets::list::ListCursor};
use mergewalk::{
    Tokenizer,
    chat::Source,
    data::Row,
    text::{counted, grouped, visible_within},
    vocab::{Token, TokenKind},
};
use ratatui::style::Style;
use std::{cell::RefCell, ops::Range};

pub(super) const ROLE_WIDTH: u16 = 10;
const MAX_LABEL_COLUMNS: usize = 48;

pub(super) enum Line {
    Tokens(Range<usize>),
    /// The context ends before this token.
    Cut(usize),
    /// The document with this number starts at this token.
    Document(usize, usize),
}

impl Line {
    pub(super) fn tokens(&self) -> Range<usize> {
        match self {
            Line::Tokens(tokens) => tokens.clone(),
            Line::Cut(at) | Line::Document(_, at) => *at..*at,
        }
    }
}

/// The lines as they were last drawn.
#[derive(Default)]
pub(super) struct Layout {
    /// The width of a whole line, and of a line in a column.
    pub widths: [u16; 2],
    pub lines: Vec<Line>,
    /// In a pair, the first line of the chosen reply and of the rejected one.
    pub columns: Option<[usize; 2]>,
}

pub struct Shown {
    pub(super) index: usize,
    pub row: Row,
    /// The selected token.
    pub token: usize,
    tokenizer: Tokenizer,
    context: Option<usize>,
    /// In a pair, the number of tokens that are shown once for both sides.
    shared_len: Option<usize>,
    /// The tokens that match the search.
    found: Range<usize>,
    pub(super) layout: RefCell<Layout>,
    pub(super) scroll: RefCell<ListCursor>,
}

impl Shown {
    /// It opens on the match, or else on the fault that the list is about, or else where the loss starts or a pair differs.
    pub fn new(index: usize, row: Row, found: Option<Range<usize>>, filter: Filter, setup: &Setup) -> Self {
        let fault = row.faults.iter().find(|fault| filter == Filter::Kind(fault.kind)).or(row.faults.first());
        let token = found.as_ref().map(|found| found.start).or(fault.and_then(|fault| fault.token));
        let token = token.or(row.shared_len()).or(row.trained.iter().position(|&is_trained| is_trained));
        let mut shown = Shown {
            index,
            shared_len: row.shared_len(),
            row,
            token: 0,
            tokenizer: setup.tokenizer.clone(),
            context: setup.context,
            found: found.unwrap_or_default(),
            layout: RefCell::default(),
            scroll: RefCell::default(),
        };
        shown.select(token.unwrap_or(0));
        shown
    }

    /// The tokens that the rejected side shares with the chosen one, which are not shown again.
    fn repeated(&self) -> Range<usize> {
        self.row.ids.len()..self.row.ids.len() + self.shared_len.unwrap_or(0)
    }

    fn len(&self) -> usize {
        self.row.sequences().map(|side| side.ids.len()).sum()
    }

    pub fn select(&mut self, token: usize) {
        let token = token.min(self.len().saturating_sub(1));
        self.token = if self.repeated().contains(&token) { token - self.repeated().start } else { token };
    }

    pub fn move_by(&mut self, tokens: isize) {
        let repeated = self.repeated();
        let place = if self.token >= repeated.end { self.token - repeated.len() } else { self.token };
        let place = place.saturating_add_signed(tokens).min((self.len() - repeated.len()).saturating_sub(1));
        self.token = if place >= repeated.start { place + repeated.len() } else { place };
    }

    pub fn move_by_lines(&mut self, by: isize) {
        let lines = &self.layout.get_mut().lines;
        let target = line_of(lines, self.token).saturating_add_signed(by).min(lines.len().saturating_sub(1));
        let before = || lines.iter().take(target + 1).rfind(|line| matches!(line, Line::Tokens(_)));
        let line = if by < 0 { before() } else { lines.get(target) };
        self.token = line.map_or(self.token, |line| line.tokens().start);
    }

    fn id(&self, at: usize) -> i64 {
        let (side, at) = self.row.side_of(at);
        side.ids[at]
    }

    fn token_at(&self, at: usize) -> Option<Token<'_>> {
        self.tokenizer.vocab().token(self.id(at).try_into().ok()?)
    }

    fn source(&self, at: usize) -> Option<Source> {
        let (side, at) = self.row.side_of(at);
        side.source(at)
    }

    pub(super) fn label(&self, at: usize) -> String {
        let id = self.id(at);
        match self.token_at(at) {
            Some(token) => visible_within(token.label(), MAX_LABEL_COLUMNS),
            None if id.try_into().is_ok_and(|id| self.tokenizer.is_hole(id)) => format!("‹hole {id}›"),
            None => format!("‹id {id}›"),
        }
    }

    /// The columns of space before a token that no token spells.
    pub(super) fn gap(&self, at: usize) -> u16 {
        let (side, at) = self.row.side_of(at);
        side.has_space_before(at, &self.tokenizer).into()
    }

    pub(super) fn lay_out(&self, widths: [u16; 2]) -> Layout {
        let own_len = self.row.ids.len();
        let mut lines = self.lines(0..self.shared_len.unwrap_or(own_len), widths[0]);
        let columns = self.shared_len.map(|shared| {
            [shared..own_len, self.repeated().end..self.len()].map(|tokens| {
                let first = lines.len();
                lines.extend(self.lines(tokens, widths[1]));
                first
            })
        });
        Layout { widths, lines, columns }
    }

    /// A line ends after a newline, before another message or document, at the cut, and where it is full.
    fn lines(&self, tokens: Range<usize>, width: u16) -> Vec<Line> {
        let mut lines = Vec::new();
        let mut start = tokens.start;
        let mut used = 0;
        let mut speaker = None;
        let mut follows_newline = false;
        for at in tokens.clone() {
            let label = self.label(at);
            let columns = self.gap(at) + width_of(&label);
            let message = self.source(at).filter(|source| matches!(source, Source::Message(_)));
            let is_other_message = message.zip(speaker).is_some_and(|(own, earlier)| own != earlier);
            let (side, place) = self.row.side_of(at);
            let cut = (side.cut(self.context) == Some(place)).then_some(Line::Cut(at));
            let document = side.document_starts.binary_search(&place).ok().map(|index| Line::Document(index + 2, at));
            if at > start
                && (follows_newline
                    || is_other_message
                    || cut.is_some()
                    || document.is_some()
                    || used + columns > width)
            {
                lines.push(Line::Tokens(start..at));
                start = at;
                used = 0;
                speaker = None;
            }
            lines.extend(cut.into_iter().chain(document));
            used += columns;
            speaker = message.or(speaker);
            follows_newline = label.ends_with('↵') || label == "<0x0A>";
        }
        lines.extend((start < tokens.end).then_some(Line::Tokens(start..tokens.end)));
        lines
    }

    /// Whose words the first of these tokens with any are. A tool call is the assistant's, though the template writes it.
    pub(super) fn speaker(&self, mut tokens: Range<usize>) -> &str {
        let message = tokens.clone().find_map(|at| {
            if let Some(Source::Message(index)) = self.row.source(at) { self.row.roles.get(index) } else { None }
        });
        let is_assistants = self.row.mask_source.is_some() && tokens.any(|at| self.row.trained[at]);
        message.map_or(if is_assistants { "assistant" } else { "template" }, String::as_str)
    }

    /// Whether the token is in the loss, and within the context.
    pub(super) fn is_learned(&self, at: usize) -> bool {
        let (side, at) = self.row.side_of(at);
        side.trained[at] && side.cut(self.context).is_none_or(|cut| at < cut)
    }

    pub(super) fn style(&self, at: usize, theme: &Theme) -> Style {
        let tint = theme.loss_tint(at, self.is_learned(at));
        let inked = |ink: Style| Style { fg: ink.fg, ..tint };
        let is_template = matches!(self.source(at), Some(Source::Template | Source::PostProcessor));
        match self.token_at(at).map(Token::kind) {
            _ if at == self.token => theme.selected,
            _ if self.found.contains(&at) => theme.filled(theme.next),
            None => theme.filled(theme.bad),
            Some(TokenKind::Special) => inked(theme.next).bold(),
            _ if is_template && self.is_learned(at) => tint.italic(),
            _ if is_template => inked(theme.quiet).italic(),
            _ => tint,
        }
    }

    /// The heading of each column of a pair.
    pub(super) fn headings(&self) -> impl Iterator<Item = String> {
        let replies = self.row.sequences().map(|side| counted(side.ids.len() - side.prompt_len.unwrap_or(0), "token"));
        ["chosen", "rejected"].into_iter().zip(replies).map(|(name, len)| format!("{name}, {len}"))
    }

    pub(super) fn describe_token(&self) -> Option<String> {
        let (side, at) = self.row.side_of(self.token);
        let id = side.ids.get(at)?;
        let source = side.source(at).map(|source| match source {
            Source::Message(index) => format!(" · message {}", index + 1),
            other => format!(" · {}", other.name()),
        });
        let loss = match side.trained[at] {
            true if self.is_learned(self.token) => "trained",
            true => "lost to the context",
            false => "masked",
        };
        Some(format!(
            "token {}: {} id {id} · {loss}{}",
            grouped(at + 1),
            self.label(self.token),
            source.unwrap_or_default()
        ))
    }
}

pub(super) fn line_of(lines: &[Line], token: usize) -> usize {
    lines.partition_point(|line| line.tokens().end <= token).min(lines.len().saturating_sub(1))
}
