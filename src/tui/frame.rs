//! One frame: the screen in view with the header, the footer and notices around it, and what a click on it hits.

use super::{
    app::{Action, App},
    canvas::{Canvas, Pointer, Target, below, row_of, width_of},
    keys::{Hint, Key},
    screens::Tab,
    session::{Event, Notice},
    snapshot::{PictureFormat, SMALLEST},
    theme::Theme,
};
use anyhow::{Context, Result};
use mergewalk::text::{AtomicFile, Overwrite, short_name};
use ratatui::{
    buffer::Buffer,
    layout::{Margin, Position, Rect, Size},
};
use std::{io::Write, path::Path, time::Instant};

pub const TABS: &str = "tabs";
pub const TOKENIZER: &str = "tokenizer";
pub const FOOTER: &str = "footer";

const HINT_GAP: u16 = 2;
/// The header gives up the program's name, and then the other screens' names, to keep this for the tokenizer.
const LEAST_TOKENIZER_WIDTH: u16 = 12;

pub fn draw(app: &App, canvas: &mut Canvas<'_>, area: Rect) {
    if area.width < SMALLEST.width || area.height < SMALLEST.height {
        let message = format!(
            "Too small: mergewalk needs {}×{}, and is best from 80×24. q quits.",
            SMALLEST.width, SMALLEST.height
        );
        canvas.paragraph(area, &message, canvas.theme.text);
        return;
    }
    let mut body = Rect { height: area.height - 2, ..below(area, 1) };
    body.height -= app.session.notice.as_ref().map_or(0, |message| notice(canvas, body, message));
    header(app, canvas, row_of(area, 0));
    app.guide.draw(canvas, body, |canvas, area| app.screens.shown().draw(canvas, area, &app.session));
    for modal in &app.modals {
        modal.draw(canvas, body);
    }
    footer(app, canvas, row_of(area, usize::from(area.height) - 1));
}

fn header(app: &App, canvas: &mut Canvas<'_>, area: Rect) {
    let theme = canvas.theme;
    let mut pen = canvas.pen(area);
    let [has_program_name, has_all_names] = header_room(area.width, Tab::ALL.iter().map(|tab| tab.name()));
    if has_program_name {
        pen.text(" merge", theme.strong).text("walk ", theme.accent.bold());
    }
    for (index, &tab) in Tab::ALL.iter().enumerate() {
        let is_shown = tab == app.screens.tab;
        let number = tab.key();
        let label =
            if has_all_names || is_shown { format!(" {number} {} ", tab.name()) } else { format!(" {number} ") };
        pen.canvas.target(pen.ahead(width_of(&label)), TABS, index);
        pen.text(&label, if is_shown { theme.filled(theme.accent) } else { theme.quiet });
    }

    if !app.screens.shown().uses_session_tokenizer() {
        return;
    }
    let tokenizer = app.session.tokenizer();
    let name = short_name(&tokenizer.about().name);
    let kind = format!(" · {}", tokenizer.model().kind().name());
    let room = pen.room().saturating_sub(1);
    let kind = if width_of(name).saturating_add(width_of(&kind)) < room { kind.as_str() } else { "" };
    pen.skip(room.saturating_sub(width_of(name).saturating_add(width_of(kind))));
    pen.canvas.target(pen.ahead(room), TOKENIZER, 0);
    pen.clipped(name, room, theme.strong).text(kind, theme.quiet);
}

/// Whether there is room for the program's name, and for the name of every screen.
fn header_room<'n>(width: u16, names: impl Iterator<Item = &'n str>) -> [bool; 2] {
    let needed = names.map(|name| width_of(name) + 4).sum::<u16>() + LEAST_TOKENIZER_WIDTH;
    [needed + width_of(" mergewalk ") <= width, needed <= width]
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
    let theme = canvas.theme;
    let mut pen = canvas.pen(area);
    for (index, hint) in hints {
        pen.canvas.target(pen.ahead(width(&hint)), FOOTER, index);
        pen.text(hint.first_key(), theme.accent.bold()).skip(1);
        pen.text(hint.footer.unwrap_or(""), theme.quiet).skip(HINT_GAP);
    }
}

/// Draws at the bottom of `body`, and returns the rows that it took from the screen.
fn notice(canvas: &mut Canvas<'_>, body: Rect, notice: &Notice) -> u16 {
    let theme = canvas.theme;
    let (label, accent, style) =
        if notice.is_error { (" Problem ", theme.bad, theme.bad) } else { (" Note ", theme.next, theme.text) };
    let indent = width_of(label) + 2;
    let prose = Rect { x: body.x + indent, width: body.width - indent - 1, ..body };
    let rows = canvas.paragraph(Rect { height: 0, ..prose }, &notice.text, style).clamp(1, body.height / 3);
    canvas.pen(below(body, body.height - rows)).skip(1).text(label, theme.filled(accent));
    canvas.paragraph(below(prose, body.height - rows), &notice.text, style);
    rows
}

impl App {
    /// A click, or with `wheel` a turn of the wheel.
    pub(super) fn point(&mut self, at: Position, wheel: Option<isize>) {
        let Some(&(_, target)) = self.targets.iter().rev().find(|(area, _)| area.contains(at)) else { return };
        let pointer = wheel.map_or(Pointer::Click(target), |rows| Pointer::Wheel(target, rows));
        self.before_input();
        match pointer {
            Pointer::Click(Target { zone: FOOTER, index }) => {
                if let Some(key) = footer_hints(self).get(index).and_then(|hint| Key::parse(hint.first_key())) {
                    self.key(key);
                }
            }
            Pointer::Click(Target { zone: TABS, index }) => {
                self.modals.clear();
                self.screens.switch_to(Tab::ALL[index], &mut self.session);
            }
            _ if !self.modals.is_empty() => self.send_to_modal(Event::Pointer(pointer)),
            Pointer::Click(Target { zone: TOKENIZER, .. }) => self.act(Action::PickTokenizer),
            _ if self.guide.point(pointer) => {}
            _ => self.screens.shown_mut().point(pointer, &mut self.session),
        }
        self.grant_requests();
    }

    /// Draws a frame, and returns where the cursor belongs.
    pub(super) fn draw(&mut self, buffer: &mut Buffer) -> Option<Position> {
        let area = buffer.area;
        let mut canvas = Canvas::new(buffer, self.theme);
        draw(self, &mut canvas, area);
        self.targets = canvas.targets;
        self.size = area.as_size();
        canvas.cursor
    }
}

impl App {
    /// The view once all its work is done, which needs no terminal.
    pub fn snapshot(&mut self, size: Size, format: PictureFormat) -> String {
        self.settle(Instant::now());
        self.picture(size, format)
    }

    /// Saves the screen as it stands, in a file that must be new.
    pub(super) fn save_screen(&mut self, path: &Path) -> Result<()> {
        let picture = self.picture(self.size, PictureFormat::of_path(path)?);
        let write = || {
            let mut file = AtomicFile::create(path, Overwrite::Never)?;
            file.write_all(picture.as_bytes())?;
            file.commit()
        };
        write().with_context(|| format!("cannot write {}", path.display()))
    }

    fn picture(&mut self, size: Size, format: PictureFormat) -> String {
        let mut buffer = Buffer::empty(Rect::from(size));
        let theme = self.theme;
        self.theme = Theme::at_depth(theme.choice, true);
        self.draw(&mut buffer);
        let paper = self.theme.text;
        self.theme = theme;
        format.render(&buffer, paper)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn seven_screens_keep_their_names_at_80_columns() {
        let names = ["Walk", "Compare", "Vocab", "Train", "Chess", "Data", "Check"];
        assert_eq!(super::header_room(80, names.into_iter()), [false, true]);
        assert_eq!(super::header_room(80, names.into_iter().take(5)), [true, true]);
    }
}
