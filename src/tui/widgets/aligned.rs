//! Two named lists of ids for one text, one above the other, with their differences marked.

use crate::tui::canvas::{Canvas, row_of, width_of};
use mergewalk::{
    explain::{Group, align_ids},
    vocab::{TokenId, Vocab},
};
use ratatui::layout::Rect;

const NAME_WIDTH: u16 = 9;

pub struct Aligned {
    /// The list in question comes first, and the one that it is held against second.
    rows: [(&'static str, Vec<TokenId>); 2],
    groups: Vec<Group>,
    /// The places of the groups that differ.
    differing: Vec<usize>,
}

impl Aligned {
    /// The rows that it takes with ids, and without.
    pub const HEIGHTS: [u16; 2] = [5, 3];

    pub fn new(vocab: &Vocab, rows: [(&'static str, Vec<TokenId>); 2]) -> Self {
        let groups = align_ids(vocab, &rows[0].1, &rows[1].1);
        let differing = (0..groups.len()).filter(|&index| !groups[index].is_same).collect();
        Aligned { rows, groups, differing }
    }

    /// Shows the lists from shortly before the difference with this index, or before the last.
    pub fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, vocab: &Vocab, difference: usize) {
        let theme = canvas.theme;
        let lines_per_side = if area.height >= Self::HEIGHTS[0] - 1 { 2 } else { 1 };
        let lines_of = |group: &Group| [0, 1].map(|side| group.lines(side, vocab, &self.rows[side].1));
        let width = |group: &Group| lines_of(group).iter().map(|[_, ids]| width_of(ids)).max().unwrap_or(0);
        let focus = self.differing.get(difference).or(self.differing.last()).copied().unwrap_or(self.groups.len());
        let mut lead = 0_u16;
        let too_wide = self.groups[..focus].iter().rposition(|group| {
            lead = lead.saturating_add(width(group));
            lead > area.width.saturating_sub(NAME_WIDTH) / 3
        });
        for (side, (name, _)) in self.rows.iter().enumerate() {
            let mut pen = canvas.pen(row_of(area, lines_per_side * side));
            pen.column(name, NAME_WIDTH - 1, theme.quiet).text(if too_wide.is_some() { "…" } else { "" }, theme.quiet);
        }
        let mut x = NAME_WIDTH;
        for group in &self.groups[too_wide.map_or(0, |index| index + 1)..] {
            if x >= area.width {
                break;
            }
            for (side, [labels, ids]) in lines_of(group).iter().enumerate() {
                let style = if group.is_same { theme.text } else { [theme.next, theme.good][side].bold() };
                canvas.pen(row_of(area, lines_per_side * side)).skip(x).text(labels, style);
                if lines_per_side > 1 {
                    canvas
                        .pen(row_of(area, 2 * side + 1))
                        .skip(x)
                        .text(ids, if group.is_same { theme.quiet } else { style.not_bold() });
                }
            }
            let width = width(group);
            if !group.is_same {
                let mut pen = canvas.pen(row_of(area, 2 * lines_per_side));
                pen.skip(x)
                    .text("╰", theme.next)
                    .repeat("─", width.saturating_sub(3), theme.next)
                    .text("╯", theme.next);
            }
            x = x.saturating_add(width);
        }
    }
}
