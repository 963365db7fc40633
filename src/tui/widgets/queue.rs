//! The Merge queue pane. A model without merges has the Candidates pane in its place.

use super::{candidates, list::ListCursor};
use crate::tui::canvas::{Canvas, Pen, below, row_of, width_of};
use mergewalk::{
    Stepper,
    explain::why_apart,
    model::{Model, Pair, Span},
    text::{grouped, visible},
};
use ratatui::{layout::Rect, style::Style};

pub const ZONE: &str = "queue";
const LEAST_RESULT_WIDTH: u16 = 8;

pub fn title(model: &Model) -> &'static str {
    if model.kind().is_bpe() { "Merge queue" } else { candidates::TITLE }
}

pub struct Queue<'a> {
    pub walk: &'a Stepper,
    pub cursor: &'a ListCursor,
    pub is_focused: bool,
    /// The offset in the walk's text whose neighbours are listed once nothing is left to merge.
    pub focus: usize,
}

impl Queue<'_> {
    pub fn draw(&self, canvas: &mut Canvas<'_>, area: Rect) {
        if self.walk.model().kind().is_bpe() {
            draw_queue(self, canvas, area)
        } else {
            candidates::draw(self.walk, canvas, area, self.is_focused)
        }
    }
}

/// The widths of the columns.
struct Columns {
    rank: u16,
    halves: u16,
    result: u16,
    count: u16,
    place: u16,
}

impl Columns {
    /// Where room is short, the pairs and their counts matter more than the place of the first.
    fn new(width: u16, walk: &Stepper, shown: &[(usize, (Pair, usize))]) -> Self {
        let largest_count = shown.iter().map(|&(_, (_, count))| count).max().unwrap_or(0);
        let widest = shown.iter().map(|(_, (pair, _))| width_of(&walk.show_pair(pair))).max().unwrap_or(0).min(25) + 1;
        let rank = 6;
        let count = if largest_count > 1 { grouped(largest_count).len().max(4) as u16 + 2 } else { 0 };
        let left = width.saturating_sub(2 + rank + 2 + count);
        let place = walk.text().len().to_string().len().max(2) as u16 + 1;
        let least = if count > 0 { 26 } else { 0 }.max(widest + LEAST_RESULT_WIDTH);
        let place = if left >= least + place { place } else { 0 };
        let left = (left - place).min(46);
        let halves = (left * 5 / 9).max(widest.min(left.saturating_sub(LEAST_RESULT_WIDTH)));
        Columns { rank, halves, result: left - halves, count, place }
    }

    fn draw_headings(&self, pen: &mut Pen<'_, '_>) {
        let quiet = pen.canvas.theme.quiet;
        pen.skip(2).right_column("rank", self.rank, quiet).skip(2).column("pair", self.halves, quiet);
        pen.column("becomes", self.result, quiet);
        for (heading, width) in [("count", self.count), ("at", self.place)].into_iter().filter(|&(_, width)| width > 0)
        {
            pen.right_column(heading, width, quiet);
        }
    }

    /// A pair has a count, or else the word for why it does not merge.
    fn draw(
        &self,
        pen: &mut Pen<'_, '_>,
        walk: &Stepper,
        pair: &Pair,
        (sign, style): (&str, Style),
        count: Result<usize, &str>,
    ) {
        let quiet = pen.canvas.theme.quiet;
        pen.text(sign, style).skip(1).right_column(&pair.rank.to_string(), self.rank, style).skip(2);
        pen.column(&walk.show_pair(pair), self.halves.saturating_sub(1), style).skip(1);
        let count = match count {
            Ok(count) => count,
            Err(fate) => {
                pen.text(fate, style);
                return;
            }
        };
        pen.column(&result_of(walk, pair, self.result), self.result, style);
        pen.right_column(&if count > 1 { format!("×{}", grouped(count)) } else { String::new() }, self.count, style);
        if self.place > 0 {
            pen.right_column(&pair.merged.source.start.to_string(), self.place, quiet);
        }
    }
}

/// What a pair becomes, with the character that this is a part of if it is no whole one.
pub fn result_of(walk: &Stepper, pair: &Pair, columns: u16) -> String {
    let cut = walk.characters_cut_by(pair.merged.at.clone()).map(|at| visible(&walk.text()[at]));
    let result = walk.show(&pair.merged);
    let characters = cut.collect::<String>();
    let forms = [format!("{result} in {characters}"), format!("part of {characters}"), format!("in {characters}")];
    let fitting = forms.into_iter().find(|form| width_of(form) < columns);
    fitting.filter(|_| !characters.is_empty()).unwrap_or(result)
}

fn is_same_kind(a: &Pair, b: &Pair) -> bool {
    (a.rank, a.left.id, a.right.id) == (b.rank, b.left.id, b.right.id)
}

fn draw_queue(queue: &Queue<'_>, canvas: &mut Canvas<'_>, area: Rect) {
    let Queue { walk, cursor, is_focused, focus } = *queue;
    let theme = canvas.theme;
    let next = walk.next_pair();
    let has_dropout = walk.model().steering().dropout.is_some();
    let state = if has_dropout && next.is_none() { "skipped" } else { "waiting" };
    let inner = canvas.pane(area, title(walk.model()), &format!("{} {state}", grouped(walk.queue_len())), is_focused);
    let last = walk.step_in_short(walk.position(), 0);
    let (cancelled, mut queued) = last.map(|step| (step.cancelled, step.queued)).unwrap_or_default();
    queued.sort_by_key(|pair| pair.rank);
    if walk.queue_len() == 0 && cancelled.is_empty() {
        return draw_remaining(walk, focus, canvas, inner);
    }

    // What the last step changed stays in view below the best entries, where there is room for both.
    let list = below(inner, u16::from(inner.height > 2));
    let room = list.height.saturating_sub(cancelled.len() as u16).max(list.height.min(2));
    let entries = |height| {
        let window = cursor.window(walk.grouped_queue_len(), height);
        walk.grouped_queue().enumerate().skip(window.start).take(window.len()).collect::<Vec<_>>()
    };
    let out_of_view = |shown: &[(usize, (Pair, usize))]| {
        queued.iter().filter(|new| shown.iter().all(|(_, (pair, _))| !is_same_kind(pair, new))).collect::<Vec<_>>()
    };
    let shown = (0..=queued.len() as u16).map(|spare| (spare, entries(room.saturating_sub(spare).max(1))));
    let shown = shown
        .map(|(spare, shown)| (out_of_view(&shown).len() <= spare.into(), shown))
        .find(|(fits, _)| *fits)
        .unwrap_or_default()
        .1;

    let columns = Columns::new(inner.width, walk, &shown);
    columns.draw_headings(&mut canvas.pen(Rect { height: inner.height - list.height, ..inner }));
    for (row, (index, (pair, count))) in shown.iter().enumerate() {
        let comes_before = |next: &Pair| (pair.rank, pair.left.at.start) < (next.rank, next.left.at.start);
        let is_next = next.as_ref().is_some_and(|next| is_same_kind(pair, next));
        let is_skipped = has_dropout && !is_next && next.as_ref().is_none_or(comes_before);
        let look = match queued.iter().any(|new| is_same_kind(pair, new)) {
            _ if is_next => ("▶", theme.next.bold()),
            _ if is_skipped => ("~", theme.quiet.italic()),
            true => ("+", theme.good),
            false => (" ", theme.text),
        };
        let mut pen = canvas.list_row(row_of(list, row), ZONE, *index, is_focused && *index == cursor.selected);
        columns.draw(&mut pen, walk, pair, look, if is_skipped { Err("skipped") } else { Ok(*count) });
    }
    let added = out_of_view(&shown).into_iter().map(|pair| (pair, ("+", theme.good), Ok(1)));
    let lost = cancelled.iter().map(|pair| (pair, ("×", theme.bad), Err("cancelled")));
    for (row, (pair, look, count)) in (shown.len()..).zip(added.chain(lost)) {
        columns.draw(&mut canvas.pen(row_of(list, row)), walk, pair, look, count);
    }
}

/// The neighbours around the token in view, each with what keeps it from merging.
fn draw_final_pairs(walk: &Stepper, focus: usize, canvas: &mut Canvas<'_>, area: Rect) {
    let theme = canvas.theme;
    let rows = usize::from(area.height);

    let mut spans: Vec<_> = walk.spans_before(focus).take(rows).collect();
    let before = spans.len();
    spans.reverse();
    spans.extend(walk.spans_from(focus).take(rows + 1));
    let first = before.saturating_sub(rows.div_ceil(2)).min(spans.len().saturating_sub(rows + 1));
    let pairs = || spans[first..].windows(2).take(rows);
    let name_of = |two: &[Span]| format!("{} + {}", walk.show(&two[0]), walk.show(&two[1]));
    let width = pairs().map(|two| width_of(&name_of(two))).max().unwrap_or(0).min(area.width / 2);
    for (row, two) in pairs().enumerate() {
        let style = if two.iter().any(|side| side.at.start == focus) { theme.strong } else { theme.text };
        let mut pen = canvas.pen(row_of(area, row));
        pen.column(&name_of(two), width, style).skip(2);
        pen.clipped(&why_apart(walk, &two[0], &two[1]).to_string(), u16::MAX, theme.quiet);
    }
}

/// The steps that follow the last merge, or else why there is none.
fn draw_remaining(walk: &Stepper, focus: usize, canvas: &mut Canvas<'_>, area: Rect) {
    let theme = canvas.theme;
    let is_final = walk.position() == walk.step_count();
    let message = if is_final { "No two neighbours can merge." } else { "No merge is left, but these steps are:" };
    let list = below(area, canvas.paragraph(area, message, theme.quiet));
    if is_final {
        return draw_final_pairs(walk, focus, canvas, list);
    }
    let steps = (walk.position() + 1..).map_while(|number| walk.step_in_short(number, 0));
    for (row, step) in steps.take(list.height.into()).enumerate() {
        let (sign, style) = if row == 0 { ("▶ ", theme.next.bold()) } else { ("  ", theme.text) };
        canvas.pen(row_of(list, row)).text(sign, style).column(step.kind.name(), 15, style).token(
            &walk.text()[step.at],
            area.width,
            style,
        );
    }
}
