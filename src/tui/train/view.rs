//! Lays out the Train screen, and draws its test sentence.

use super::{Editing, TrainScreen, chart, corpus, lists, run::TrainingRun};
use crate::tui::{
    canvas::{Canvas, below, inside, row_of},
    chess::board,
};
use mergewalk::{
    chess::{self, Notation},
    text::counted,
};
use ratatui::layout::{Constraint, Layout, Rect};

pub const SENTENCE_ZONE: &str = "test sentence";

/// The widths from which there is room for the merges, and then for the chart.
const TWO_PANES_FROM: u16 = 50;
const THREE_PANES_FROM: u16 = 76;
/// Lower than this, a lower pane would show nothing useful.
const LEAST_LOWER_HEIGHT: u16 = 5;
const LEAST_CORPUS_HEIGHT: u16 = 6;

pub fn draw(screen: &TrainScreen, canvas: &mut Canvas<'_>, area: Rect) {
    match screen.run().filter(|_| screen.editing != Some(Editing::Corpus)) {
        Some(run) => draw_panes(screen, run, canvas, area),
        None => corpus::draw_without_run(screen, canvas, area),
    }
}

fn draw_panes(screen: &TrainScreen, run: &TrainingRun, canvas: &mut Canvas<'_>, area: Rect) {
    let is_editing = screen.editing == Some(Editing::Sentence);
    let rows = corpus::starting_width(screen.sentence.text().as_bytes()).div_ceil(inside(area).width.max(1).into());
    let sentence_height = match area.height {
        ..10 if !is_editing => 0,
        height => 2 + rows.clamp(1, usize::from(height / 10).max(1)) as u16 + u16::from(is_editing),
    };
    let left = area.height.saturating_sub(sentence_height);
    let board = board::Scale::Small.pane();
    let has_board = chess::is_for_games(&screen.recipe)
        && area.width >= THREE_PANES_FROM
        && left >= board.height + LEAST_LOWER_HEIGHT;
    let corpus_height = if has_board {
        board.height.max(left / 2)
    } else if left < LEAST_CORPUS_HEIGHT + LEAST_LOWER_HEIGHT {
        left
    } else {
        let most = (left * 3 / 5).min(left - LEAST_LOWER_HEIGHT);
        corpus::height_for(run, area.width, most).clamp(LEAST_CORPUS_HEIGHT, most)
    };
    let heights = [corpus_height, left - corpus_height, sentence_height];
    let [top, lower, bottom] = Layout::vertical(heights.map(Constraint::Length)).areas(area);

    let shares = match lower.width {
        THREE_PANES_FROM.. => [7, 6, 7],
        TWO_PANES_FROM.. => [7, 6, 0],
        _ => [1, 0, 0],
    };
    let [pairs, merges, curve] =
        Layout::horizontal(shares.map(|share| Constraint::Ratio(share, shares.iter().sum()))).areas(lower);
    let [top, beside] =
        Layout::horizontal([Constraint::Fill(1), Constraint::Length(if has_board { board.width } else { 0 })])
            .areas(top);
    corpus::draw(screen, run, canvas, top);
    if has_board {
        draw_opening(run, canvas, beside);
    }
    lists::draw_pairs(screen, run, canvas, pairs);
    lists::draw_merges(run, canvas, merges);
    chart::draw(run, canvas, curve);
    draw_sentence(screen, run, canvas, bottom, is_editing);
}

/// The newest token that is a run of moves from the start of a game.
fn draw_opening(run: &TrainingRun, canvas: &mut Canvas<'_>, area: Rect) {
    let mut newest_first = run.trainer.merges().iter().rev();
    let Some((id, game)) =
        newest_first.find_map(|merge| Some((merge.id, chess::opening(run.trainer.label(merge.id))?)))
    else {
        canvas.pane(area, "Opening", "", false);
        canvas.flow(inside(area), [("No token is a run of moves from the start yet.", canvas.theme.quiet)]);
        return;
    };
    canvas.pane(area, "Opening", &format!("token {id}"), false);
    board::draw_end(&game, canvas, area);
    let moves = game.transcript(Notation::Numbered);
    let shown = moves.moves().iter().map(|span| span.start).find(|start| moves.text().len() - start <= 22).unwrap_or(0);
    let note =
        if moves.text().len() <= 24 { moves.text().to_owned() } else { format!("… {}", &moves.text()[shown..]) };
    canvas.pane_footnote(area, &note, canvas.theme.strong);
}

fn draw_sentence(screen: &TrainScreen, run: &TrainingRun, canvas: &mut Canvas<'_>, area: Rect, is_editing: bool) {
    let theme = canvas.theme;
    let text = screen.sentence.text();
    let ids = &screen.sentence_ids;
    let detail = format!("{} → {}", counted(text.len(), "byte"), counted(ids.len(), "token"));
    canvas.pane(area, "Test sentence", &detail, is_editing);
    canvas.target(area, SENTENCE_ZONE, 0);
    if is_editing {
        screen.sentence.draw(canvas.pen(inside(area)).text("› ", theme.accent), true);
    } else if text.is_empty() {
        canvas.pen(row_of(inside(area), 0)).text("Press e to type a sentence to try the vocabulary on.", theme.quiet);
    }
    let mut flow = corpus::Flow::new(below(inside(area), is_editing.into()));
    if !ids.iter().all(|&id| flow.put_token(canvas, &run.trainer, id, corpus::style_of(theme, run, id))) {
        canvas.pane_footnote(area, "… Enter shows it all", theme.quiet);
    }
}
