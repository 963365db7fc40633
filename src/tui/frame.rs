//! What surrounds every screen: the header, the footer and notices.

use super::{
    app::{App, Overlay, Tab},
    canvas::{Canvas, below, inside, row_of, width_of},
    keys::Hint,
    session::Notice,
};
use ratatui::layout::{Margin, Rect, Size};

pub const TABS: &str = "tabs";
pub const TOKENIZER: &str = "tokenizer";
pub const FOOTER: &str = "footer";

const HINT_GAP: u16 = 2;

const SMALLEST: Size = Size::new(30, 9);

pub fn draw(app: &App, canvas: &mut Canvas<'_>, area: Rect) {
    if area.width < SMALLEST.width || area.height < SMALLEST.height {
        let message = format!(
            "Too small: mergewalk needs {}×{}, and is best from 80×24. q quits.",
            SMALLEST.width, SMALLEST.height
        );
        canvas.paragraph(area, &message, canvas.theme.text);
        return;
    }
    let body = Rect { height: area.height - 2, ..below(area, 1) };
    header(app, canvas, row_of(area, 0));
    app.guide.draw(canvas, body, &app.screens, &app.session, |canvas, area| {
        app.screens.get(app.screens.tab).draw(canvas, area, &app.session)
    });
    match &app.overlay {
        Some(Overlay::Help(help)) => help.draw(canvas, body),
        Some(Overlay::Tokenizers(picker)) => picker.draw(canvas, body),
        Some(Overlay::Files(picker)) => picker.draw(canvas, body),
        None => {}
    }
    if let Some(message) = &app.session.notice {
        notice(canvas, body, message);
    }
    footer(app, canvas, row_of(area, usize::from(area.height) - 1));
}

fn header(app: &App, canvas: &mut Canvas<'_>, area: Rect) {
    let (theme, mut pen) = (canvas.theme, canvas.pen(area));
    let is_roomy = area.width >= 72;
    if is_roomy {
        pen.text(" merge", theme.strong).text("walk ", theme.accent.bold());
    }
    for (index, (tab, name)) in Tab::ALL.into_iter().enumerate() {
        let is_shown = tab == app.screens.tab;
        let label = if is_roomy || is_shown { format!(" {} {name} ", index + 1) } else { format!(" {} ", index + 1) };
        pen.canvas.target(pen.ahead(width_of(&label)), TABS, index);
        pen.text(&label, if is_shown { theme.filled(theme.accent) } else { theme.quiet });
    }

    // These have tokenizers of their own.
    if matches!(app.screens.tab, Tab::Compare | Tab::Train) {
        return;
    }
    let tokenizer = app.session.tokenizer();
    let (name, kind) = (short_name(&tokenizer.about().name), format!(" · {}", tokenizer.model().kind().name()));
    let room = pen.room().saturating_sub(1);
    let kind = if width_of(name).saturating_add(width_of(&kind)) < room { kind.as_str() } else { "" };
    pen.skip(room.saturating_sub(width_of(name).saturating_add(width_of(kind))));
    pen.canvas.target(pen.ahead(room), TOKENIZER, 0);
    pen.clipped(name, room, theme.strong).text(kind, theme.quiet);
}

/// The end of a path, which tells tokenizers apart: with its folder only if the file has a stock name.
pub fn short_name(name: &str) -> &str {
    let path = name.split(", ").next().unwrap_or(name).trim_end_matches(['/', '\\']);
    let mut tails = path.rmatch_indices(['/', '\\']).map(|(at, _)| &name[at + 1..]);
    let (Some(last), Some(with_folder)) = (tails.next(), tails.next()) else { return name };
    let is_stock = ["tokenizer", "vocab", "spiece", "sentencepiece", "tekken", "model."]
        .iter()
        .any(|stock| last.starts_with(stock));
    if is_stock { with_folder } else { last }
}

/// The hints that have a place in the footer. A key appears once, with its most particular meaning.
pub fn footer_hints(app: &App) -> Vec<Hint> {
    let all: Vec<Hint> = app.active_keys().into_iter().flat_map(|section| section.hints).collect();
    let is_first =
        |&(index, hint): &(usize, &Hint)| all[..index].iter().all(|earlier| earlier.first_key() != hint.first_key());
    all.iter().enumerate().filter(is_first).map(|(_, hint)| *hint).filter(|hint| hint.footer.is_some()).collect()
}

fn footer(app: &App, canvas: &mut Canvas<'_>, area: Rect) {
    let area = area.inner(Margin::new(1, 0));
    let width = |hint: &Hint| width_of(hint.first_key()) + 1 + width_of(hint.footer.unwrap_or(""));
    let mut hints: Vec<_> = footer_hints(app).into_iter().enumerate().collect();
    while hints.iter().map(|(_, hint)| width(hint) + HINT_GAP).sum::<u16>() > area.width + HINT_GAP {
        hints.remove((0..hints.len()).rev().min_by_key(|&index| hints[index].1.priority).unwrap_or(0));
    }
    let (theme, mut pen) = (canvas.theme, canvas.pen(area));
    for (index, hint) in hints {
        pen.canvas.target(pen.ahead(width(&hint)), FOOTER, index);
        pen.text(hint.first_key(), theme.accent.bold()).skip(1);
        pen.text(hint.footer.unwrap_or(""), theme.quiet).skip(HINT_GAP);
    }
}

fn notice(canvas: &mut Canvas<'_>, body: Rect, notice: &Notice) {
    let (title, style) = if notice.is_error { ("Problem", canvas.theme.bad) } else { ("Note", canvas.theme.text) };
    let width = width_of(&notice.text).saturating_add(4).clamp(14, body.width);
    let height =
        canvas.paragraph(Rect::new(0, 0, width - 4, 0), &notice.text, style).saturating_add(2).min(body.height);
    let area = Rect::new(body.right() - width, body.bottom() - height, width, height);
    canvas.clear(area);
    canvas.pane(area, title, "", true);
    canvas.paragraph(inside(area), &notice.text, style);
}
