//! The list of built-in lessons.

use crate::tui::{
    canvas::{Canvas, Pointer, below, row_of},
    keys::{Keymap, Section, bind},
    modal::{Dialog, Response},
    session::{Event, Session},
    widgets::list::ListCursor,
};
use mergewalk::teach::lesson::built_ins;
use ratatui::layout::Rect;

const ZONE: &str = "lessons";
const WIDTH: u16 = 56;
const INTRODUCTION: &str = "From bytes to a real vocabulary, on the real screens. Each takes about three minutes.";

#[derive(Clone, Copy)]
enum Action {
    Start,
    Move(isize),
    Close,
    Quit,
}

const KEYS: Keymap<Action> = Keymap {
    title: "Lessons",
    bindings: &[
        bind("Enter PgDn .", Action::Start, "start the lesson").in_footer("start"),
        bind("↓ j", Action::Move(1), "select the next").in_footer("next"),
        bind("↑ k", Action::Move(-1), "select the previous").in_footer("previous"),
        bind("Esc L", Action::Close, "close").always_in_footer("close"),
        bind("q", Action::Quit, "quit").in_footer("quit"),
    ],
};

pub struct LessonMenu(ListCursor);

impl LessonMenu {
    pub fn at(index: usize) -> Self {
        LessonMenu(ListCursor::at(index))
    }
}

impl Dialog for LessonMenu {
    type Answer = usize;

    fn handle(&mut self, event: Event<'_>, _: &mut Session) -> Response<usize> {
        match event {
            Event::Key(key) => match KEYS.action(key) {
                Some(Action::Start) => return Response::Answered(self.0.selected),
                Some(Action::Close) => return Response::Closed,
                Some(Action::Quit) => return Response::Quit,
                Some(Action::Move(rows)) => self.0.move_by(rows, built_ins().len()),
                None => {
                    let numbered = key.typed().and_then(|digit| (digit.to_digit(10)? as usize).checked_sub(1));
                    return numbered
                        .filter(|&index| index < built_ins().len())
                        .map_or(Response::Open, Response::Answered);
                }
            },
            Event::Pointer(Pointer::Click(target)) if target.zone == ZONE => return Response::Answered(target.index),
            Event::Pointer(Pointer::Wheel(_, rows)) => self.0.move_by(rows, built_ins().len()),
            Event::Pointer(Pointer::Click(_)) | Event::Paste(_) | Event::Tick => {}
        }
        Response::Open
    }

    fn keys(&self) -> Section {
        KEYS.section()
    }

    fn draw(&self, canvas: &mut Canvas<'_>, within: Rect) {
        let theme = canvas.theme;
        let lessons = built_ins();
        let area = canvas.popup(within, WIDTH, lessons.len() as u16 + 5);
        let mut list = canvas.pane(area, "Lessons", "how BPE works", true);
        if usize::from(list.height) > lessons.len() {
            list = below(list, canvas.paragraph(list, INTRODUCTION, theme.quiet) + 1);
        }
        for (row, index) in self.0.window(lessons.len(), list.height).enumerate() {
            let is_selected = index == self.0.selected;
            let mut pen = canvas.list_row(row_of(list, row), ZONE, index, is_selected);
            pen.text(if is_selected { "▶ " } else { "  " }, theme.accent)
                .text(&format!("{:>2}", index + 1), theme.accent);
            pen.skip(2).clipped(
                lessons[index].title(),
                list.width,
                if is_selected { theme.strong } else { theme.text },
            );
        }
    }
}
