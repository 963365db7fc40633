//! The Tokens pane: the spans at the current step, and a sentence on the last one.

use super::{Pane, WalkScreen};
use crate::tui::canvas::Pen;
use crate::tui::widgets::walk_chips::{BLOCK_LEN, ByteValues, WalkChips};
use crate::tui::{
    canvas::{Canvas, below, inside, more_notes},
    session::Session,
    theme::Theme,
    widgets::{
        chips::{self, Chip},
        input,
    },
};
use mergewalk::{
    Stepper,
    explain::{caveats, narrate},
    model::{ModelKind, Role},
    text::counted,
    vocab::Token,
};
use ratatui::layout::Rect;

pub const ZONE: &str = "tokens";

/// A sentence names fewer tokens than this.
pub const MAX_NARRATED: usize = 16;
const BLOCK_TOKENS: usize = 128;
pub const SENTENCE_ROWS: u16 = 2;
/// Looking for a control token in a longer text would slow every frame.
const MAX_CHECKED_LEN: usize = 1 << 16;

/// The height that shows every row at step 0, so that the pane keeps its size as tokens merge.
pub fn height_for(screen: &WalkScreen, canvas: &Canvas<'_>, width: u16, most: u16, session: &Session) -> u16 {
    let around = 2 + SENTENCE_ROWS;
    let width = usize::from(width.saturating_sub(4)).max(1);
    let (rows, row_height) = match screen.walk().filter(|_| screen.editing.is_none()) {
        Some(walk) => {
            let chip_width = if walk.model().kind() == ModelKind::CharBpe { 6 } else { 4 };
            let start = &walk.text()[..walk.text().len().min(4096)];
            let line_rows = start.split_inclusive(|&byte| byte == b'\n').map(|line| {
                let columns = match walk.model().vocab().is_byte_level() {
                    true => line.iter().map(|byte| if byte.is_ascii() { chip_width } else { 7 }).sum(),
                    false => chip_width * String::from_utf8_lossy(line).chars().count(),
                };
                (columns + 2 * walk.pieces().len() * line.len() / walk.text().len()).div_ceil(width)
            });
            let estimate = line_rows.sum();
            let chips = || walk_chips(screen, walk, canvas.theme, session);
            let rows =
                if estimate < 16 { chips::rows_needed(chips(), width as u16, 16).max(estimate) } else { estimate };
            let value_rows = u16::from(screen.byte_values != ByteValues::Hidden);
            (
                rows,
                chips::ROW_HEIGHT
                    + value_rows
                    + u16::from(chips().take(BLOCK_TOKENS).any(|chip| chip.characters.is_some())),
            )
        }
        None => ((5 * session.text().len()).div_ceil(width), chips::ROW_HEIGHT),
    };
    around + row_height * rows.clamp(1, usize::from(most.saturating_sub(around) / row_height).max(1)) as u16
}

pub fn draw(screen: &WalkScreen, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
    let theme = canvas.theme;
    let inner = inside(area);
    let rows = if inner.height >= 4 { inner.height - SENTENCE_ROWS.min(inner.height - 3) } else { inner.height };
    let chips_area = Rect { height: rows, ..inner };
    let sentence_area = below(inner, rows);
    canvas.target(area, ZONE, usize::MAX);
    if let Some(role) = screen.editing {
        return draw_live(canvas, area, [chips_area, sentence_area], session, role);
    }
    let is_focused = screen.focus == Pane::Tokens;
    let Some(walk) = screen.walk() else {
        canvas.pane(area, "Tokens", "", is_focused);
        let (message, style) = screen
            .walker
            .error
            .as_ref()
            .map_or(("Preparing the walk…".to_owned(), theme.quiet), |error| (error.to_string(), theme.bad));
        canvas.paragraph(inner, &message, style);
        return;
    };

    draw_title(screen, walk, canvas, area, "Tokens");
    let [has_before, has_after] = chips::draw(canvas, chips_area, ZONE, walk_chips(screen, walk, theme, session));
    draw_notes(
        screen,
        canvas,
        area,
        screen.byte_values.note(),
        [has_before || focus_offset(screen) >= BLOCK_LEN, has_after],
    );
    draw_sentence(canvas, sentence_area, walk, session);
}

/// Draws the pane in which the walk steps.
pub fn draw_title(screen: &WalkScreen, walk: &Stepper, canvas: &mut Canvas<'_>, area: Rect, name: &str) {
    let quiet = canvas.theme.quiet;
    let mut title = canvas.pane_with_open_title(area, name, screen.focus == Pane::Tokens);
    draw_badge(&mut title, walk);
    screen.playback.draw(&mut title, walk.position(), walk.step_count());
    title.text(
        &format!(
            " {}{} ",
            counted(walk.span_count(), "token"),
            if walk.position() < walk.step_count() { " at this step" } else { "" }
        ),
        quiet,
    );
}

/// Marks the title of a pane that shows a changed walk.
pub fn draw_badge(title: &mut Pen<'_, '_>, walk: &Stepper) {
    let theme = title.canvas.theme;
    if walk.is_steered() {
        title.text(" WHAT IF ", theme.filled(theme.next)).text(" ", theme.text);
    }
}

pub fn draw_notes(screen: &WalkScreen, canvas: &mut Canvas<'_>, area: Rect, place: Option<&str>, has_more: [bool; 2]) {
    let way_out = if screen.reading.is_set_aside { "one word: Esc reads on" } else { "one word: f for all" };
    let limit = screen.walker.is_limited().then_some(way_out);
    let style = if limit.is_some() { canvas.theme.next } else { canvas.theme.quiet };
    canvas.pane_notes(area, limit.or(place).into_iter().chain(more_notes(has_more)), style);
}

pub fn draw_sentence(canvas: &mut Canvas<'_>, area: Rect, walk: &Stepper, session: &Session) {
    let theme = canvas.theme;
    if let Some(step) = walk.step_in_short(walk.position(), MAX_NARRATED) {
        let used = canvas.sentence(area, &narrate(walk, &step));
        if walk.position() == walk.step_count() {
            canvas.pen(below(area, used)).text(
                if walk.is_steered() {
                    "That was the last step of the changed walk."
                } else {
                    "That was the last step: these are the final tokens."
                },
                theme.quiet,
            );
        }
    } else if let Some(caveat) = caveats(session.tokenizer(), checked_part(session.text()), 0).first() {
        canvas.sentence(area, caveat);
    } else {
        let start = match (walk.step_count(), walk.model().kind().is_bpe()) {
            _ if walk.span_count() == 0 => "There are no tokens.",
            (0, _) => "There is nothing to merge: these are already the final tokens.",
            (_, true) if walk.model().vocab().is_byte_level() => {
                "Each byte starts as a token. Press → to make the best-ranked merge."
            }
            (_, true) => "Each character starts as a token. Press → to make the best-ranked merge.",
            (_, false) if walk.model().kind() == ModelKind::Unigram => {
                "Unigram scores every way to cut a word, and keeps the best. Press F to watch that search, or → to list its result."
            }
            (_, false) => "This model has no merges. Press → to see it choose each token.",
        };
        canvas.paragraph(area, start, theme.quiet);
    }
}

fn checked_part(text: &str) -> &str {
    &text[..mergewalk::text::floor_char(text, MAX_CHECKED_LEN)]
}

fn focus_offset(screen: &WalkScreen) -> usize {
    screen.followed_span().map_or(0, |span| span.at.start)
}

fn walk_chips<'a>(
    screen: &'a WalkScreen,
    walk: &'a Stepper,
    theme: Theme,
    session: &'a Session,
) -> impl Iterator<Item = Chip> + 'a {
    let view = WalkChips {
        focus: focus_offset(screen),
        selected: screen.selected_span(),
        picked: screen
            .selected_pair()
            .filter(|pair| Some(pair) != walk.next_pair().as_ref())
            .map(|pair| pair.merged.at),
        conceals_next: screen.conceals_next,
        byte_values: screen.byte_values,
        session: Some(session),
    };
    view.of(walk, theme)
}

fn draw_live(
    canvas: &mut Canvas<'_>,
    area: Rect,
    [chips_area, sentence_area]: [Rect; 2],
    session: &Session,
    role: Role,
) {
    let theme = canvas.theme;
    let vocab = session.tokenizer().vocab();
    let Some(document) = session.document(role) else { return };
    canvas.pane(area, "Tokens", &format!("final ─ {}", input::token_count(session, role, true)), false);
    if let Some(error) = &document.error {
        canvas.paragraph(inside(area), &error.to_string(), theme.bad);
        return;
    }
    let focus = document
        .tokens
        .index_from(document.editor.cursor().saturating_sub(1))
        .min(document.tokens.len().saturating_sub(1));
    let first = focus / BLOCK_TOKENS * BLOCK_TOKENS;
    let chip = |(index, (id, _))| {
        let mut chip = Chip::new(vocab.token(id).map_or(&[], Token::label), Some(id), theme.chip(index), usize::MAX);
        chip.is_focus = index >= focus;
        chip
    };
    chips::draw(canvas, chips_area, ZONE, (first..).zip(document.tokens.tokens_from(first)).map(chip));
    match caveats(session.tokenizer(), checked_part(document.text()), 0).first() {
        Some(caveat) => canvas.sentence(sentence_area, caveat),
        None if document.text().is_empty() => {
            canvas.paragraph(sentence_area, "Type or paste a text. Its tokens appear here.", theme.quiet)
        }
        None => canvas.paragraph(
            sentence_area,
            "These are the final tokens. Press Esc to step through how they are made.",
            theme.quiet,
        ),
    };
}
