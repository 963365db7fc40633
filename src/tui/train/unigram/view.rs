//! Draws Unigram's training: the words in their best cuts, each token's probability and loss, and what is pruned.

use super::run::UnigramRun;
use crate::tui::{
    canvas::{Canvas, Pen, below, inside, more_notes, row_of},
    train::{TrainScreen, corpus},
    widgets::list::ListCursor,
};
use mergewalk::{
    text::{counted, grouped, visible_within},
    train::{Candidate, StageKind},
};
use ratatui::{
    layout::{Constraint, Layout, Rect},
    style::Style,
};

pub const WORDS_ZONE: &str = "unigram words";
pub const TOKENS_ZONE: &str = "unigram tokens";
pub const STEPS_ZONE: &str = "unigram steps";

const LEAST_COLUMN_WIDTH: u16 = 36;
const THREE_PANES_FROM: u16 = 110;
const LEAST_LOWER_HEIGHT: u16 = 5;
const PROBABILITY_WIDTH: u16 = 12;
const LOSS_WIDTH: u16 = 9;

/// `0.0714`, or `1.2e-5` for a small one.
fn probability(score: f64) -> String {
    match score.exp() {
        share @ 0.001.. => format!("{share:.4}"),
        share => format!("{share:.1e}"),
    }
}

fn loss(value: f64) -> String {
    if value < 1000.0 { format!("{value:.2}") } else { grouped(value as usize) }
}

pub fn draw(screen: &TrainScreen, run: &UnigramRun, canvas: &mut Canvas<'_>, area: Rect) {
    let columns = (inside(area).width / LEAST_COLUMN_WIDTH).max(1);
    let sentence_rows = if area.width >= THREE_PANES_FROM { 2 } else { 3 };
    let word_rows = (run.words.len() as u16).div_ceil(columns).min(area.height / 4).max(1);
    let height = 3 + word_rows + sentence_rows;
    let height = if area.height < height + LEAST_LOWER_HEIGHT { area.height } else { height };
    draw_corpus(screen, run, canvas, Rect { height, ..area }, [columns, sentence_rows]);

    let shares = [1, u32::from(area.width >= 2 * LEAST_COLUMN_WIDTH), u32::from(area.width >= THREE_PANES_FROM)];
    let [tokens, pruning, steps] =
        Layout::horizontal(shares.map(|share| Constraint::Ratio(share, shares.iter().sum())))
            .areas(below(area, height));
    draw_vocabulary(run, canvas, tokens);
    draw_pruning(run, canvas, pruning);
    draw_steps(run, canvas, steps);
}

fn draw_corpus(
    screen: &TrainScreen,
    run: &UnigramRun,
    canvas: &mut Canvas<'_>,
    area: Rect,
    [columns, sentence_rows]: [u16; 2],
) {
    let theme = canvas.theme;
    let stage = run.stage();
    let mut title = canvas.pane_with_open_title(area, corpus::TITLE, screen.editing.is_none() && !run.is_on_tokens);
    screen.playback.draw(&mut title, run.position, run.step_count());
    title.text(&format!(" {} ", counted(stage.token_count as usize, "token")), theme.quiet);
    canvas.target(area, WORDS_ZONE, usize::MAX);
    let inner = inside(area);
    let table = Rect { height: inner.height.saturating_sub(sentence_rows).max(inner.height.min(2)), ..inner };
    let rows = table.height.saturating_sub(1);
    let mut window = run.word.window(run.words.len(), rows * columns).peekable();
    let count_width = run
        .words
        .iter()
        .take(100)
        .map(|(_, count)| grouped(*count as usize).len() as u16 + 1)
        .max()
        .unwrap_or(0)
        .max(5);
    for &column in Layout::horizontal(vec![Constraint::Fill(1); columns.into()]).spacing(3).split(table).iter() {
        if window.peek().is_some() {
            canvas
                .pen(column)
                .right_column("count", count_width + 2, theme.quiet)
                .text(" best cut", theme.quiet)
                .flush_right("probability", theme.quiet);
        }
        for (row, index) in (1..=usize::from(rows)).zip(&mut window) {
            let (word, count) = &run.words[index];
            let cut = run.trainer.cut(stage, word);
            let place = row_of(column, row);
            let is_selected = index == run.word.selected;
            canvas
                .list_row(place, WORDS_ZONE, index, is_selected)
                .flush_right(&probability(cut.iter().filter_map(|(_, score)| *score).sum()), theme.quiet);
            let mut pen = canvas.pen(Rect { width: place.width.saturating_sub(8), ..place });
            pen.text(if is_selected { "▶ " } else { "  " }, theme.next).right_column(
                &format!("{}×", grouped(*count as usize)),
                count_width,
                theme.quiet,
            );
            for (number, (token, _)) in cut.iter().enumerate() {
                let style = if token.chars().nth(1).is_some() { theme.chip(number) } else { theme.neutral };
                pen.skip(1).token(token.as_bytes(), place.width, style);
            }
        }
    }
    canvas.sentence(below(inner, table.height), &run.trainer.narrate(run.position));
    canvas.pane_notes(area, corpus::notes(screen, None).iter().map(String::as_str), theme.quiet);
}

fn draw_token(pen: &mut Pen<'_, '_>, sign: &str, [token, probability, loss]: [&str; 3], style: Style) {
    let width = pen.room().saturating_sub(2 + PROBABILITY_WIDTH + LOSS_WIDTH).min(24);
    pen.text(sign, style)
        .column(token, width, style)
        .right_column(probability, PROBABILITY_WIDTH, style)
        .right_column(loss, LOSS_WIDTH, style);
}

fn draw_candidate(run: &UnigramRun, pen: &mut Pen<'_, '_>, sign: &str, candidate: &Candidate, style: Style) {
    let label = visible_within(run.trainer.label(candidate).as_bytes(), 24);
    draw_token(
        pen,
        sign,
        [&label, &probability(candidate.score), &candidate.loss.map_or_else(|| "kept".to_owned(), loss)],
        style,
    );
}

/// Returns the rows under the headings.
fn draw_headings(canvas: &mut Canvas<'_>, area: Rect) -> Rect {
    let quiet = canvas.theme.quiet;
    draw_token(&mut canvas.pen(area), "  ", ["token", "probability", "loss"], quiet);
    below(area, 1)
}

fn draw_vocabulary(run: &UnigramRun, canvas: &mut Canvas<'_>, area: Rect) {
    let theme = canvas.theme;
    let stage = run.stage();
    let inner = canvas.pane(area, "Vocabulary", &counted(stage.vocab_size, "token"), run.is_on_tokens);
    canvas.target(area, TOKENS_ZONE, usize::MAX);
    let list = draw_headings(canvas, inner);
    let window = run.token.window(run.token_count(), list.height);
    let removable = stage.removable().len();
    for (row, index) in window.clone().enumerate() {
        let Some(candidate) =
            stage.removable().nth(index).or_else(|| stage.characters().get(index - removable).copied())
        else {
            break;
        };
        let (sign, style) = match index {
            _ if index >= removable => ("  ", theme.quiet),
            _ if index >= removable - stage.prunes_next => ("× ", theme.next),
            _ => ("  ", theme.text),
        };
        let mut pen =
            canvas.list_row(row_of(list, row), TOKENS_ZONE, index, run.is_on_tokens && index == run.token.selected);
        draw_candidate(run, &mut pen, sign, &candidate, style);
    }
    canvas.pane_notes(area, more_notes([window.start > 0, window.end < run.token_count()]), theme.quiet);
}

fn draw_pruning(run: &UnigramRun, canvas: &mut Canvas<'_>, area: Rect) {
    let theme = canvas.theme;
    let stage = run.stage();
    let (title, pruned, style) = match stage.kind {
        StageKind::Prune => ("Pruned", &stage.pruned[..], theme.bad),
        _ => {
            ("Pruned next", run.trainer.stages().get(run.position + 1).map_or(&[][..], |next| &next.pruned), theme.next)
        }
    };
    let inner = canvas.pane(area, title, &counted(pruned.len(), "token"), false);
    if pruned.is_empty() {
        let message = match stage.kind {
            StageKind::Seed => {
                "A token's loss is how much less likely the corpus would be without it. Press → to estimate the probabilities first."
            }
            _ => "Only characters are left, and those are always kept.",
        };
        canvas.paragraph(inner, message, theme.quiet);
        return;
    }
    let list = draw_headings(canvas, inner);
    for (row, candidate) in pruned.iter().take(list.height.into()).enumerate() {
        draw_candidate(run, &mut canvas.pen(row_of(list, row)), "× ", candidate, style);
    }
}

fn draw_steps(run: &UnigramRun, canvas: &mut Canvas<'_>, area: Rect) {
    let theme = canvas.theme;
    let inner = canvas.pane(area, "Rounds", "", false);
    let draw_row = |pen: &mut Pen<'_, '_>, cells: [&str; 4], style| {
        pen.right_column(cells[0], 5, style)
            .skip(1)
            .column(cells[1], 8, style)
            .right_column(cells[2], 8, style)
            .right_column(cells[3], 12, style);
    };
    draw_row(&mut canvas.pen(inner), ["round", "step", "tokens", "corpus loss"], theme.quiet);
    let list = below(inner, 1);
    let stages = &run.trainer.stages()[..=run.position];
    for (row, step) in ListCursor::at(run.position).window(stages.len(), list.height).enumerate() {
        let stage = &stages[step];
        let style = if step == run.position { theme.good.bold() } else { theme.text };
        let mut pen = canvas.list_row(row_of(list, row), STEPS_ZONE, step, false);
        draw_row(
            &mut pen,
            [&grouped(stage.round), stage.kind.name(), &grouped(stage.vocab_size), &loss(stage.loss)],
            style,
        );
    }
}
