//! The Merge queue pane. For a model without merges, it shows what the next step weighs.

use super::{Pane, WalkScreen};
use crate::tui::{
    canvas::{Canvas, Pen, below, row_of},
    session::Session,
};
use mergewalk::{
    Stepper,
    model::{Candidate, ModelKind, Pair},
    text::grouped,
};
use ratatui::{layout::Rect, style::Style};

pub const ZONE: &str = "queue";
const TITLE: &str = "Merge queue";

pub fn draw(screen: &WalkScreen, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
    let (theme, is_focused) = (canvas.theme, screen.focus == Pane::Queue && screen.editing.is_none());
    canvas.target(area, ZONE, usize::MAX);
    let message = match screen.walk() {
        _ if screen.editing.is_some() => "The queue fills when you finish editing.",
        Some(_) if screen.conceals_next => "The queue is hidden. Which pair merges next?",
        Some(walk) if session.tokenizer().model().kind().is_bpe() => {
            return draw_queue(screen, walk, canvas, area, is_focused);
        }
        Some(walk) => return draw_candidates(walk, canvas, area, is_focused),
        None => "",
    };
    let inner = canvas.pane(area, TITLE, "", is_focused);
    canvas.paragraph(inner, message, theme.quiet);
}

/// The widths of the columns for rank, pair, result and place.
struct Columns([u16; 4]);

impl Columns {
    fn new(width: u16, walk: &Stepper) -> Self {
        let (rank, place) = (6, walk.text().len().to_string().len().max(2) as u16 + 1);
        let left = width.saturating_sub(2 + rank + 2 + place).min(46);
        Columns([rank, left * 5 / 9, left - left * 5 / 9, place])
    }

    fn draw(
        &self,
        pen: &mut Pen<'_, '_>,
        walk: &Stepper,
        pair: &Pair,
        (sign, style): (&str, Style),
        outcome: Option<&str>,
    ) {
        let (theme, [rank, halves, result, place]) = (pen.canvas.theme, self.0);
        pen.text(sign, style).skip(1).right_column(&pair.rank.to_string(), rank, style).skip(2);
        pen.column(&walk.show_pair(pair), halves.saturating_sub(1), style).skip(1);
        match outcome {
            Some(outcome) => pen.text(outcome, style),
            None => pen.column(&walk.show(&pair.merged), result, style).right_column(
                &pair.merged.source.start.to_string(),
                place,
                theme.quiet,
            ),
        };
    }
}

fn draw_queue(screen: &WalkScreen, walk: &Stepper, canvas: &mut Canvas<'_>, area: Rect, is_focused: bool) {
    let (theme, inner) =
        (canvas.theme, canvas.pane(area, TITLE, &format!("{} waiting", grouped(walk.queue_len())), is_focused));
    let (cancelled, mut queued) = walk.last_step().map(|step| (step.cancelled, step.queued)).unwrap_or_default();
    queued.sort_by_key(|pair| pair.rank);
    if walk.queue_len() == 0 && cancelled.is_empty() {
        return draw_remaining(walk, canvas, inner);
    }
    let (columns, list) = (Columns::new(inner.width, walk), below(inner, 1));
    let [rank, halves, result, place] = columns.0;
    let mut heading = canvas.pen(inner);
    heading.skip(2).right_column("rank", rank, theme.quiet).skip(2).column("pair", halves, theme.quiet);
    heading.column("becomes", result, theme.quiet).right_column("at", place, theme.quiet);

    // What the last step changed stays in view below the best entries, where there is room for both.
    let room = list.height.saturating_sub(cancelled.len() as u16).max(list.height.min(2));
    let window_of = |height| screen.queue.window(walk.queue_len(), height);
    let entries = |height| {
        walk.queue().enumerate().skip(window_of(height).start).take(window_of(height).len()).collect::<Vec<_>>()
    };
    let out_of_view = |shown: &[(usize, Pair)]| {
        queued.iter().filter(|new| shown.iter().all(|(_, pair)| pair != *new)).collect::<Vec<_>>()
    };
    let shown = (0..=queued.len() as u16).map(|spare| (spare, entries(room.saturating_sub(spare).max(1))));
    let shown = shown
        .map(|(spare, shown)| (out_of_view(&shown).len() <= spare.into(), shown))
        .find(|(fits, _)| *fits)
        .unwrap_or_default()
        .1;

    for (row, (index, pair)) in shown.iter().enumerate() {
        let look = match (index, queued.contains(pair)) {
            (0, _) => ("▶", theme.next.bold()),
            (_, true) => ("+", theme.good),
            (_, false) => (" ", theme.text),
        };
        columns.draw(
            &mut canvas.list_row(row_of(list, row), ZONE, *index, is_focused && *index == screen.queue.selected),
            walk,
            pair,
            look,
            None,
        );
    }
    let added = out_of_view(&shown).into_iter().map(|pair| (pair, ("+", theme.good), None));
    let lost = cancelled.iter().map(|pair| (pair, ("×", theme.bad), Some("cancelled")));
    for (row, (pair, look, outcome)) in (shown.len()..).zip(added.chain(lost)) {
        columns.draw(&mut canvas.pen(row_of(list, row)), walk, pair, look, outcome);
    }
}

/// The steps that follow the last merge, if there are any.
fn draw_remaining(walk: &Stepper, canvas: &mut Canvas<'_>, area: Rect) {
    let theme = canvas.theme;
    let message = if walk.position() < walk.step_count() {
        "No merge is left, but these steps are:"
    } else {
        "No two neighbours can merge."
    };
    let list = below(area, canvas.paragraph(area, message, theme.quiet));
    for (row, step) in walk.steps_after_merging().take(list.height.into()).enumerate() {
        let (sign, style) = if row == 0 { ("▶ ", theme.next.bold()) } else { ("  ", theme.text) };
        canvas.pen(row_of(list, row)).text(sign, style).column(step.kind.name(), 15, style).token(
            &walk.text()[step.at],
            area.width,
            style,
        );
    }
}

fn draw_candidates(walk: &Stepper, canvas: &mut Canvas<'_>, area: Rect, is_focused: bool) {
    let (theme, is_unigram) = (canvas.theme, walk.model().kind() == ModelKind::Unigram);
    let inner = canvas.pane(area, TITLE, if is_unigram { "competing paths" } else { "prefixes tried" }, is_focused);
    let Some(step) = walk.steps_after_merging().next() else {
        canvas.paragraph(inner, "Every token is chosen.", theme.quiet);
        return;
    };
    let (candidates, list) = (walk.candidates(&step), below(inner, 1));
    canvas.pen(inner).text(if is_unigram { "    score  path, best first" } else { "  longest first" }, theme.quiet);
    // The last prefixes and the first paths are the ones that decide.
    let skipped = if is_unigram { 0 } else { candidates.len().saturating_sub(list.height.into()) };
    for (row, candidate) in candidates.iter().skip(skipped).enumerate() {
        draw_candidate(&mut canvas.pen(row_of(list, row)), walk, candidate);
    }
}

fn draw_candidate(pen: &mut Pen<'_, '_>, walk: &Stepper, candidate: &Candidate) {
    let theme = pen.canvas.theme;
    let (sign, style) = if candidate.chosen { ("▶ ", theme.next.bold()) } else { ("  ", theme.text) };
    pen.text(sign, style);
    if let Some(score) = candidate.score {
        pen.right_column(&format!("{score:.2}"), 7, style).skip(2);
        for (place, span) in candidate.spans.iter().enumerate() {
            pen.text(&walk.show(span), if place == 0 { style } else { theme.quiet }).skip(1);
        }
    } else if let Some(span) = candidate.spans.first() {
        let verdict = span.id.map_or_else(|| "not a token".to_owned(), |id| format!("id {id}"));
        pen.column(&walk.show(span), pen.room().saturating_sub(12).min(24), style).skip(1);
        pen.text(&verdict, if candidate.chosen { style } else { theme.quiet });
    }
}
