//! Tokens and merges as the rows of a table, with more columns where there is room.

use super::detail::label_of;
use crate::tui::canvas::{Canvas, Pen, row_of};
use mergewalk::{
    explain::Lineage,
    vocab::{Token, TokenId, TokenKind, Vocab},
    weights::Undertraining,
};
use ratatui::layout::Rect;

pub const ZONE: &str = "vocabulary";

const NUMBER_WIDTH: u16 = 6;
const LEAST_LABEL_WIDTH: u16 = 14;

/// The rows in view.
pub struct Rows<'a> {
    pub ids: &'a [TokenId],
    /// The index in the whole list of the first of them, and of the selection.
    pub first: usize,
    pub selected: usize,
    pub vocab: &'a Vocab,
    pub undertraining: Option<&'a Undertraining>,
}

/// A column after the label.
struct Column {
    heading: &'static str,
    width: u16,
    cell: fn(&Rows<'_>, Token<'_>) -> String,
}

impl Rows<'_> {
    /// The columns in the order in which they are given room. One that is empty in every row comes last.
    fn columns(&self, width: u16) -> Vec<Column> {
        let is_scored =
            self.vocab.token_by_rank(0).is_none() && self.vocab.tokens().next().is_some_and(|it| it.score().is_some());
        let kind = |_: &Rows<'_>, token: Token<'_>| {
            if token.kind() == TokenKind::Ordinary { "" } else { token.kind().name() }.to_owned()
        };
        let mut columns = vec![
            (3, Column { heading: "kind", width: 15, cell: kind }),
            (0, Column { heading: if is_scored { "score" } else { "rank" }, width: 8, cell: priority_of }),
            (1, Column { heading: "length", width: 7, cell: |_, token| token.bytes().len().to_string() }),
        ];
        if self.undertraining.is_some() {
            columns.insert(0, (2, Column { heading: "trained", width: 9, cell: training_of }));
        }
        let tokens = || self.ids.iter().filter_map(|&id| self.vocab.token(id));
        columns.sort_by_key(|(_, column)| tokens().all(|token| (column.cell)(self, token).is_empty()));
        let mut room = width.saturating_sub(NUMBER_WIDTH + 2 + LEAST_LABEL_WIDTH);
        let fitting = columns.into_iter().map_while(|(place, column)| {
            room = room.checked_sub(column.width)?;
            Some((place, column))
        });
        let mut fitting: Vec<_> = fitting.collect();
        fitting.sort_by_key(|&(place, _)| place);
        fitting.into_iter().map(|(_, column)| column).collect()
    }

    pub fn draw_tokens(&self, canvas: &mut Canvas<'_>, area: Rect) {
        let theme = canvas.theme;
        let columns = self.columns(area.width);
        let label_width = area.width.saturating_sub(NUMBER_WIDTH + 2 + columns.iter().map(|it| it.width).sum::<u16>());
        let mut pen = canvas.pen(area);
        pen.right_column("id", NUMBER_WIDTH, theme.quiet).skip(2).column("token", label_width, theme.quiet);
        columns.iter().for_each(|column| _ = pen.right_column(column.heading, column.width, theme.quiet));

        for (row, (index, &id)) in (self.first..).zip(self.ids).enumerate() {
            let Some(token) = self.vocab.token(id) else { continue };
            let mut pen = canvas.list_row(row_of(area, row + 1), ZONE, index, index == self.selected);
            pen.right_column(&id.to_string(), NUMBER_WIDTH, theme.quiet).skip(2);
            let after_label = pen.x + label_width;
            let style = if index == self.selected { theme.accent.bold() } else { theme.text };
            pen.token(token.label(), label_width, style).x = after_label;
            for column in &columns {
                pen.right_column(
                    &(column.cell)(self, token),
                    column.width,
                    if column.heading == "kind" { theme.next } else { theme.quiet },
                );
            }
        }
    }

    pub fn draw_merges(&self, canvas: &mut Canvas<'_>, area: Rect, lineage: &Lineage) {
        let theme = canvas.theme;
        let id_width = if area.width >= 56 { NUMBER_WIDTH + 2 } else { 0 };
        let labels_width = area.width.saturating_sub(NUMBER_WIDTH + 2 + id_width);
        let widths = [labels_width * 3 / 10, labels_width * 3 / 10, labels_width - labels_width * 3 / 10 * 2];
        let draw = |pen: &mut Pen<'_, '_>, rank: &str, labels: [String; 3], id: &str, styles: [_; 3]| {
            pen.right_column(rank, NUMBER_WIDTH, theme.quiet).skip(2);
            for ((label, width), style) in labels.iter().zip(widths).zip(styles) {
                pen.column(label, width.saturating_sub(1), style).skip(1);
            }
            pen.flush_right(id, theme.quiet);
        };
        draw(&mut canvas.pen(area), "rank", ["left", "right", "result"].map(str::to_owned), "id", [theme.quiet; 3]);
        for (row, (index, &id)) in (self.first..).zip(self.ids).enumerate() {
            let Some(rule) = lineage.merge_of(id) else { continue };
            let labels = [rule.halves[0], rule.halves[1], Some(id)].map(|id| label_of(self.vocab, id));
            let styles =
                [theme.text, theme.text, if index == self.selected { theme.accent.bold() } else { theme.strong }];
            let mut pen = canvas.list_row(row_of(area, row + 1), ZONE, index, index == self.selected);
            draw(&mut pen, &rule.rank.to_string(), labels, &id.to_string(), styles);
        }
    }
}

fn training_of(rows: &Rows<'_>, token: Token<'_>) -> String {
    rows.undertraining
        .and_then(|scores| scores.score(token.id()))
        .map(|score| format!("{score:.4}"))
        .unwrap_or_default()
}

fn priority_of(_: &Rows<'_>, token: Token<'_>) -> String {
    let score = || token.score().filter(|score| score.abs() < 1e4).map(|score| format!("{score:.2}"));
    token.rank().map(|rank| rank.to_string()).or_else(score).unwrap_or_default()
}
