//! Lays out the Train screen, and draws its test sentence.

use super::{Editing, TrainScreen, chart, corpus, lists, run::TrainingRun, unigram};
use crate::tui::{
    canvas::{Canvas, below, inside, row_of},
    chess::board,
};
use mergewalk::{
    chess::{self, Notation},
    text::{counted, visible_within},
    train::{Algorithm, Trainer},
};
use ratatui::layout::{Constraint, Layout, Rect};

pub const SENTENCE_ZONE: &str = "test sentence";

/// The widths from which there is room for the merges, and then for the chart.
const TWO_PANES_FROM: u16 = 50;
const THREE_PANES_FROM: u16 = 76;
/// The same where the pairs have scores or marks beside their counts.
const ROOMY_FROM: u16 = 110;
/// Lower than this, a lower pane would show nothing useful.
const LEAST_LOWER_HEIGHT: u16 = 5;
const LEAST_CORPUS_HEIGHT: u16 = 6;

pub fn draw(screen: &TrainScreen, canvas: &mut Canvas<'_>, area: Rect) {
    if screen.editing == Some(Editing::Corpus) || screen.progress().is_none() {
        return corpus::draw_without_run(screen, canvas, area);
    }
    let is_editing = screen.editing == Some(Editing::Sentence);
    let class = screen.class.as_ref().filter(|_| !is_editing);
    let grade = screen.run().and_then(|run| run.grade.as_ref());
    let rows = corpus::starting_width(screen.sentence.text().as_bytes()).div_ceil(inside(area).width.max(1).into());
    let bottom_height = match (class, area.height) {
        (Some(class), height) => class.height(grade, canvas, area).min(height / 2),
        (_, ..10) if !is_editing => 0,
        (_, height) => 2 + rows.clamp(1, usize::from(height / 10).max(1)) as u16 + u16::from(is_editing),
    };
    let [top, bottom] = Layout::vertical([Constraint::Fill(1), Constraint::Length(bottom_height)]).areas(area);
    if let Some(run) = screen.run() {
        draw_merging(screen, run, canvas, top);
    } else if let Some(run) = screen.unigram() {
        unigram::draw(screen, run, canvas, top);
    }
    match class {
        Some(class) => class.draw(grade, screen.destination().0, canvas, bottom),
        None => draw_sentence(screen, canvas, bottom, is_editing),
    }
}

fn draw_merging(screen: &TrainScreen, run: &TrainingRun, canvas: &mut Canvas<'_>, area: Rect) {
    let left = area.height;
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
    let [top, lower] = Layout::vertical([Constraint::Length(corpus_height), Constraint::Fill(1)]).areas(area);

    let has_wide_pairs = screen.class.is_some() || screen.recipe.learns_by() == Algorithm::WordPiece;
    let shares = match lower.width {
        TWO_PANES_FROM..ROOMY_FROM if has_wide_pairs => [4, 3, 0],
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
    chart::draw(run, &screen.sizes, canvas, curve);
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

fn draw_sentence(screen: &TrainScreen, canvas: &mut Canvas<'_>, area: Rect, is_editing: bool) {
    let theme = canvas.theme;
    let text = screen.sentence.text();
    let tokens = &screen.sentence_tokens;
    let detail = format!("{} → {}", counted(text.len(), "byte"), counted(tokens.len(), "token"));
    canvas.pane(area, "Test sentence", &detail, is_editing);
    canvas.target(area, SENTENCE_ZONE, 0);
    if is_editing {
        screen.sentence.draw(canvas.pen(inside(area)).text("› ", theme.accent), true);
    } else if text.is_empty() {
        canvas.pen(row_of(inside(area), 0)).text("Press e to type a sentence to try the vocabulary on.", theme.quiet);
    }
    let mut flow = corpus::Flow::new(below(inside(area), is_editing.into()));
    let style_of = |id| match screen.run() {
        Some(run) => corpus::style_of(theme, run, id),
        None if id == Trainer::UNSEEN => theme.bad,
        None => theme.chip(id as usize),
    };
    if !tokens.iter().all(|token| {
        flow.put(canvas, &visible_within(&token.label, corpus::MAX_LABEL_COLUMNS.into()), style_of(token.id))
    }) {
        canvas.pane_footnote(area, "… Enter shows it all", theme.quiet);
    }
}
