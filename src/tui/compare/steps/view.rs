//! Draws the Steps view: for each row its tokens and its queue, and under them all where the walks part.

use super::walks::Steps;
use crate::tui::{
    canvas::{Canvas, below, inside},
    compare::{CompareScreen, MAX_ROWS, costs},
    session::Session,
    widgets::{
        chips::{self, ROW_HEIGHT},
        input::{self, Counted, Showing},
        list::ListCursor,
        queue::Queue,
        walk_chips::{BLOCK_LEN, WalkChips},
    },
};
use mergewalk::Stepper;
use mergewalk::compare::explain_agreement;
use mergewalk::{
    explain::narrate,
    text::{counted, grouped},
};
use ratatui::layout::{Constraint, Layout, Rect};

/// Its index is an offset in a walk's text times [`MAX_ROWS`], plus the row.
pub const ZONE: &str = "steps";

const LEAST_COLUMN_WIDTH: u16 = 58;
/// From this height on, a walk's queue stands under its tokens and not beside them.
const QUEUE_BELOW_FROM: u16 = 14;
const LEAST_QUEUE_HEIGHT: u16 = 7;
/// One row of chips with their ids and marks, and the borders.
const USUAL_WALK_HEIGHT: u16 = ROW_HEIGHT + 2;
const LEAST_WALK_HEIGHT: u16 = 3;
const INPUT_HEIGHT: u16 = 3;
const SENTENCE_ROWS: u16 = 2;
/// The longest sentences on a parting have about this many characters.
const PARTING_LEN: u16 = 250;

pub fn draw(screen: &CompareScreen, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
    let count = screen.rows.len() as u16;
    let columns = (1..=count)
        .rfind(|columns| count.is_multiple_of(*columns) && columns * LEAST_COLUMN_WIDTH <= area.width)
        .unwrap_or(1);
    let lines = count / columns;
    let sentence_rows = PARTING_LEN.div_ceil(inside(area).width.max(1));
    let parting_height = (2 + sentence_rows).min(area.height.saturating_sub(lines * LEAST_WALK_HEIGHT).max(3));
    let has_input = area.height >= INPUT_HEIGHT + lines * (USUAL_WALK_HEIGHT + 1) + parting_height;
    let heights = [
        Constraint::Length(if has_input { INPUT_HEIGHT } else { 0 }),
        Constraint::Fill(1),
        Constraint::Length(parting_height),
    ];
    let [text, grid, parting] = Layout::vertical(heights).areas(area);

    let highlight = screen.steps.selected_span(screen.selected).map(|span| span.source);
    let cost = screen
        .outcome()
        .filter(|_| !screen.next_outcome.is_busy())
        .and_then(|outcome| outcome.costs[screen.selected].as_ref().ok());
    let counted = Counted { tokenizer: &screen.rows[screen.selected].tokenizer, cost };
    input::draw_counted(canvas, text, session, &Showing { highlight, omits_pair: true, ..Showing::default() }, counted);

    let cells = Layout::vertical(vec![Constraint::Fill(1); lines.into()]).split(grid);
    let cells = cells
        .iter()
        .flat_map(|&line| Layout::horizontal(vec![Constraint::Fill(1); columns.into()]).split(line).to_vec());
    for (row, cell) in cells.enumerate() {
        draw_walk(screen, row, canvas, cell);
    }
    draw_parting(&screen.steps, &screen.names(), canvas, parting);
}

fn draw_walk(screen: &CompareScreen, row: usize, canvas: &mut Canvas<'_>, area: Rect) {
    let theme = canvas.theme;
    let steps = &screen.steps;
    let name = screen.names()[row];
    canvas.target(area, costs::ZONE, row);
    let Some(walk) = steps.walks.get(row) else {
        let inner = canvas.pane(area, name, "", row == screen.selected);
        let (message, style) = steps
            .error
            .as_ref()
            .map_or(("Preparing the walk…".to_owned(), theme.quiet), |error| (error.to_string(), theme.bad));
        canvas.paragraph(inner, &message, style);
        return;
    };
    let selected = steps.selected_span(row);
    let last_step = walk.step_in_short(walk.position(), 16);
    let latest = last_step.clone().or_else(|| walk.step_in_short(1, 0));
    let focus = selected.as_ref().map(|span| span.at.start).or(latest.map(|step| step.at.start)).unwrap_or(0);
    let chips = || {
        WalkChips { focus, selected: selected.clone(), ..WalkChips::default() }
            .of(walk, theme)
            .map(|chip| chip.reporting(|offset| offset * MAX_ROWS + row))
    };

    let [tokens, queue] = if area.height >= QUEUE_BELOW_FROM {
        let wanted = steps.walks.iter().map(|walk| tokens_height(walk, inside(area).width)).max().unwrap_or(0);
        Layout::vertical([
            Constraint::Length(wanted.min(area.height - LEAST_QUEUE_HEIGHT.max(area.height / 3))),
            Constraint::Fill(1),
        ])
        .areas(area)
    } else {
        Layout::horizontal([Constraint::Fill(1), Constraint::Length((area.width * 2 / 5).min(48))]).areas(area)
    };
    let name_width = usize::from(tokens.width.saturating_sub(18)).max(8);
    let name = if name.chars().count() > name_width {
        format!("{}…", String::from_iter(name.chars().take(name_width - 1)))
    } else {
        name.to_owned()
    };
    let mut title = canvas.pane_with_open_title(tokens, &name, row == screen.selected);
    steps.playback.draw(&mut title, walk.position(), walk.step_count());
    let count = format!(" {} ", counted(walk.span_count(), "token"));
    title.text(if count.len() <= title.room().into() { &count } else { " " }, theme.quiet);

    let inner = inside(tokens);
    let sentence_rows = if inner.height >= ROW_HEIGHT + SENTENCE_ROWS { SENTENCE_ROWS } else { 0 };
    let chips_area = Rect { height: inner.height - sentence_rows, ..inner };
    if inner.height < 2 {
        let before = walk.spans_before(focus).take(2).last().map_or(focus, |span| span.at.start);
        chips::draw_inline(canvas, chips_area, ZONE, chips().skip_while(|chip| chip.index() / MAX_ROWS < before));
    } else {
        let [has_before, has_after] = chips::draw(canvas, chips_area, ZONE, chips());
        canvas.pane_more(tokens, [has_before || focus >= BLOCK_LEN, has_after]);
    }
    if let Some(step) = last_step {
        canvas.sentence(below(inner, chips_area.height), &narrate(walk, &step));
    }
    Queue { walk, cursor: &ListCursor::default(), is_focused: false, focus }.draw(canvas, queue);
}

/// The height at step 0, so that the pane keeps its size as tokens merge.
fn tokens_height(walk: &Stepper, width: u16) -> u16 {
    let text = &walk.text()[..walk.text().len().min(BLOCK_LEN)];
    let columns = text.iter().map(|byte| if byte.is_ascii() { 5 } else { 8 }).sum::<usize>();
    let rows = columns.div_ceil(width.max(1).into()) + memchr::memchr_iter(b'\n', text).count();
    let cuts_characters = walk.model().vocab().is_byte_level() && !text.is_ascii();
    rows.max(1) as u16 * (ROW_HEIGHT + u16::from(cuts_characters)) + 2 + SENTENCE_ROWS
}

fn draw_parting(steps: &Steps, names: &[&str], canvas: &mut Canvas<'_>, area: Rect) {
    let theme = canvas.theme;
    let Some(index) = steps.parting_in_view() else {
        let inner = canvas.pane(area, "Divergence", "", false);
        if !steps.walks.is_empty() {
            canvas.sentence(inner, &explain_agreement(&steps.walks, names));
        }
        return;
    };
    let parting = &steps.partings[index];
    let detail = format!(
        "{} and {}, in word {} of {}",
        names[0],
        names[parting.rival],
        grouped(index + 1),
        grouped(steps.partings.len())
    );
    let detail = if steps.partings.len() > 1 { detail } else { format!("{} and {}", names[0], names[parting.rival]) };
    let inner = canvas.pane(area, "Divergence", &detail, false);
    canvas.sentence(inner, &parting.explain(&steps.walks, names));
    let advice = match steps.is_at(parting) {
        false => Some("n runs to that step"),
        true => (steps.partings.len() > 1).then_some("n goes to the next word"),
    };
    canvas.pane_notes(area, advice, theme.quiet);
}
