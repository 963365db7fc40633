//! A searchable list of tokens. The Vocabulary pane and the Vocab screen each have one.

use crate::tui::{
    canvas::{Canvas, Pen, below, row_of},
    keys::{Key, Keymap, bind},
    session::Session,
    task::Task,
    widgets::{line::LineInput, list::ListCursor},
};
use mergewalk::{
    explain::{Order, Query},
    text::{counted, grouped},
    vocab::{Token, TokenId, TokenKind, Vocab},
};
use ratatui::layout::Rect;
use std::sync::Arc;

pub const ZONE: &str = "vocabulary";
const SYNTAX: &str = "Search by text, by id (496), by bytes (0xE4B8) or by /regex/.";

#[derive(Clone, Copy)]
pub enum SearchAction {
    Keep,
    Clear,
    Move(isize),
}

pub const SEARCH_KEYS: Keymap<SearchAction> = Keymap {
    title: "Searching: text, 496, 0xE4B8 or /regex/",
    bindings: &[
        bind("Enter", SearchAction::Keep, "keep the results").in_footer("keep"),
        bind("↓", SearchAction::Move(1), "select the next").in_footer("next"),
        bind("↑", SearchAction::Move(-1), "select the previous").in_footer("previous"),
        bind("Esc", SearchAction::Clear, "clear the search").always_in_footer("clear"),
    ],
};

#[derive(Default)]
pub struct Browser {
    query: LineInput,
    pub is_typing: bool,
    pub order: Order,
    /// If set, only these sorted ids are listed.
    filter: Option<Arc<[TokenId]>>,
    results: Vec<TokenId>,
    pub cursor: ListCursor,
    complaint: Option<String>,
    task: Task<Vec<TokenId>>,
    /// The tokenizer revision that was last searched, or 0 if the search has changed since.
    searched: u64,
}

impl Browser {
    pub fn has_query(&self) -> bool {
        self.is_typing || !self.query.text().is_empty()
    }

    pub fn clear(&mut self) {
        (self.query, self.is_typing, self.searched) = (LineInput::default(), false, 0);
    }

    pub fn set_order(&mut self, order: Order) {
        (self.order, self.searched) = (order, 0);
    }

    pub fn set_filter(&mut self, filter: Option<Arc<[TokenId]>>) {
        (self.filter, self.searched) = (filter, 0);
    }

    /// Handles a key while the query is being typed.
    pub fn type_key(&mut self, key: Key) {
        match SEARCH_KEYS.action(key) {
            Some(SearchAction::Keep) => self.is_typing = false,
            Some(SearchAction::Clear) => self.clear(),
            Some(SearchAction::Move(rows)) => self.move_by(rows),
            None if self.query.key(key) => self.searched = 0,
            None => {}
        }
    }

    pub fn paste(&mut self, text: &str) {
        self.query.paste(text);
        self.searched = 0;
    }

    pub fn move_by(&mut self, rows: isize) {
        self.cursor.move_by(rows, self.results.len());
    }

    pub fn selected(&self) -> Option<TokenId> {
        self.results.get(self.cursor.selected).copied()
    }

    /// Selects a token if it is listed, and says whether it is.
    pub fn select(&mut self, id: TokenId) -> bool {
        // In the full list, a token is at its id or just before.
        let near = self.results[..self.results.len().min(id as usize + 1)].iter().rposition(|&listed| listed == id);
        let found = near.or_else(|| self.results.iter().position(|&listed| listed == id));
        found.inspect(|&index| self.cursor = ListCursor::at(index)).is_some()
    }

    /// Searches again if anything changed, and says whether results are still to come.
    pub fn tick(&mut self, session: &Session) -> bool {
        if std::mem::replace(&mut self.searched, session.tokenizer_revision()) != self.searched {
            let (model, order, filter) = (session.tokenizer().model().clone(), self.order, self.filter.clone());
            let query = self.query.text().parse::<Query>();
            self.complaint = query.as_ref().err().map(ToString::to_string);
            self.task.start(move || {
                let mut found = query.map_or_else(|_| Vec::new(), |query| query.search(model.vocab(), order));
                found.retain(|id| filter.as_ref().is_none_or(|filter| filter.binary_search(id).is_ok()));
                found
            });
        }
        if let Some(results) = self.task.poll() {
            (self.results, self.cursor) = (results, ListCursor::default());
        }
        self.task.is_busy()
    }

    /// Writes the query, or else the size of the list, on a pane's top edge.
    pub fn draw_title(&self, pen: &mut Pen<'_, '_>) {
        let theme = pen.canvas.theme;
        pen.text("─ ", theme.border);
        if self.has_query() {
            self.query.draw(pen.text("/", theme.accent), self.is_typing);
            pen.text(&format!("  {} ", grouped(self.results.len())), theme.quiet);
        } else {
            pen.text(&format!("{} ", counted(self.results.len(), "token")), theme.quiet);
        }
    }

    /// Draws the list, with more columns where there is room.
    pub fn draw_list(&self, canvas: &mut Canvas<'_>, area: Rect, vocab: &Vocab, is_active: bool) {
        let theme = canvas.theme;
        if self.results.is_empty() && !self.task.is_busy() {
            let (message, style) = match &self.complaint {
                Some(why) => (why.clone(), theme.bad),
                None => (format!("No token matches. {SYNTAX}"), theme.quiet),
            };
            canvas.paragraph(area, &message, style);
            return;
        }
        let (has_rank, has_facts) = (area.width >= 36, area.width >= 56);
        let label_width = area.width.saturating_sub(8 + 8 * u16::from(has_rank) + 22 * u16::from(has_facts));
        let mut pen = canvas.pen(area);
        pen.right_column("id", 6, theme.quiet).skip(2).column("token", label_width, theme.quiet);
        if has_rank {
            let priority = if vocab.tokens().next().is_some_and(|token| token.score().is_some())
                && vocab.token_by_rank(0).is_none()
            {
                "score"
            } else {
                "rank"
            };
            pen.right_column(priority, 8, theme.quiet);
        }
        if has_facts {
            pen.right_column("bytes", 7, theme.quiet).skip(2).text("kind", theme.quiet);
        }
        let list = below(area, 1);
        for (row, index) in self.cursor.window(self.results.len(), list.height).enumerate() {
            let Some(token) = vocab.token(self.results[index]) else { continue };
            let is_selected = index == self.cursor.selected;
            let mut pen = canvas.list_row(row_of(list, row), ZONE, index, is_selected && is_active);
            let style = if is_selected { theme.accent.bold() } else { theme.text };
            pen.right_column(&token.id().to_string(), 6, theme.quiet).skip(2);
            let after_label = pen.x + label_width;
            pen.token(token.label(), label_width, style).x = after_label;
            if has_rank {
                pen.right_column(&priority_of(token), 8, theme.quiet);
            }
            if has_facts {
                pen.right_column(&token.bytes().len().to_string(), 7, theme.quiet).skip(2);
                pen.clipped(if token.kind() == TokenKind::Ordinary { "" } else { token.kind().name() }, 13, theme.next);
            }
        }
    }
}

fn priority_of(token: Token<'_>) -> String {
    let score = || token.score().filter(|score| score.abs() < 1e4).map(|score| format!("{score:.2}"));
    token.rank().map(|rank| rank.to_string()).or_else(score).unwrap_or_default()
}
