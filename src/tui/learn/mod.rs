//! Lessons and predict mode, which lie over the real screens and drive them.

mod menu;
mod player;
mod predict;
#[cfg(test)]
mod tests;

use super::{
    canvas::{Canvas, Pointer, below},
    keys::{Command, Keymap, Section, bind, command},
    screen::Wake,
    screens::{Screens, Tab},
    session::{Request, Session},
};
use menu::LessonMenu;
use mergewalk::{
    load,
    teach::lesson::{self, Lesson},
};
use player::Player;
use predict::Quiz;
use ratatui::layout::Rect;
use std::time::Instant;

#[derive(Clone, Copy)]
enum Action {
    NextPage,
    PreviousPage,
    Reset,
    Leave,
}

/// A presenter's remote control sends the page keys.
const LESSON_KEYS: Keymap<Action> = Keymap {
    title: "Lesson",
    bindings: &[
        bind("PgDn .", Action::NextPage, "next page").in_footer("next page"),
        bind("PgUp ,", Action::PreviousPage, "previous page"),
        command(Action::Reset, "set the lesson's page up again"),
        bind("X", Action::Leave, "leave the lesson").always_in_footer("leave"),
    ],
};

#[derive(Default)]
pub struct Guide {
    player: Option<Player>,
    /// The place of the lesson being played among the built-in ones, if it is one.
    built_in: Option<usize>,
    quiz: Option<Quiz>,
    /// Whether the screen in view has a next merge to ask about.
    can_predict: bool,
}

impl Guide {
    /// Opens the list of lessons.
    pub fn open(&self, session: &mut Session) {
        open_menu(self.built_in.unwrap_or(0), session);
    }

    pub fn start_built_in(&mut self, index: usize, screens: &mut Screens, session: &mut Session) {
        match Lesson::read(lesson::built_ins()[index].source, &load::open) {
            Ok(lesson) => self.start(lesson, Some(index), screens, session),
            Err(error) => session.fail(error),
        }
    }

    /// Starts a lesson at its first page. `built_in` is its place in the menu, if it has one.
    pub fn start(&mut self, lesson: Lesson, built_in: Option<usize>, screens: &mut Screens, session: &mut Session) {
        self.leave(screens, session);
        self.built_in = built_in;
        self.player = Some(Player::new(lesson, session));
        self.turn_to(0, screens, session);
    }

    fn turn_to(&mut self, page: usize, screens: &mut Screens, session: &mut Session) {
        if let Some(player) = &mut self.player {
            player.turn_to(page, screens, session);
            self.quiz = player.scene().predict.then(Quiz::default);
        }
    }

    /// Ends any lesson, and brings back what it interrupted.
    pub fn leave(&mut self, screens: &mut Screens, session: &mut Session) {
        if let Some(player) = self.player.take() {
            player.finish(screens, session);
            self.quiz = None;
        }
    }

    fn act(&mut self, action: Action, screens: &mut Screens, session: &mut Session) {
        let Some((page, is_last)) = self.player.as_ref().map(|player| (player.page, player.is_on_last_page())) else {
            return;
        };
        match (action, self.built_in.map(|index| index + 1).filter(|&next| next < lesson::built_ins().len())) {
            (Action::NextPage, Some(next)) if is_last => open_menu(next, session),
            (Action::NextPage, None) if is_last => session.tell("That was the last page. X leaves the lesson."),
            (Action::NextPage, _) => self.turn_to(page + 1, screens, session),
            (Action::PreviousPage, _) => self.turn_to(page.saturating_sub(1), screens, session),
            (Action::Reset, _) => self.turn_to(page, screens, session),
            (Action::Leave, _) => self.leave(screens, session),
        }
    }

    /// Carries out a command if it is one of a lesson or of predict mode, and says whether it was.
    pub fn perform(&mut self, command: Command, screens: &mut Screens, session: &mut Session) -> bool {
        if let Some(action) = command.action() {
            self.act(action, screens, session);
            return true;
        }
        match (command.action(), &mut self.quiz) {
            (Some(predict::Action::Answer(choice)), Some(quiz)) => quiz.answer(choice),
            (Some(predict::Action::Start), _) => self.quiz = Some(Quiz::default()),
            (Some(_), _) => self.quiz = None,
            (None, _) => return false,
        }
        true
    }

    /// Takes a click on one of the choices to predict, and says whether it was one.
    pub fn point(&mut self, pointer: Pointer) -> bool {
        match (pointer, &mut self.quiz) {
            (Pointer::Click(target), Some(quiz)) if target.zone == predict::ZONE => quiz.answer(target.index),
            _ => return false,
        }
        true
    }

    /// Runs before the screen's own tick.
    pub fn tick(&mut self, now: Instant, screens: &mut Screens, session: &mut Session) -> Wake {
        self.can_predict = matches!(screens.tab, Tab::Walk | Tab::Train);
        let mut wake = Wake::Never;
        let mut conceals = false;
        if let Some(quiz) = self.quiz.as_mut().filter(|_| self.can_predict) {
            // The screen moves first, so that no frame shows the answer to the question that follows.
            wake = screens.shown_mut().tick(now, session);
            quiz.follow(screens);
            conceals = quiz.conceals();
        }
        screens.walk.conceals_next = conceals;
        screens.train.conceals_next = conceals;
        wake
    }

    /// The key tables in force, which come first in the footer and the help.
    pub fn active_keys(&self) -> Vec<Section> {
        let predicting = self.quiz.iter().filter(|_| self.can_predict).map(|_| predict::KEYS.section());
        self.player.iter().map(|_| LESSON_KEYS.section()).chain(predicting).collect()
    }

    /// The key that starts predict mode where it can, which comes after the screen's own.
    pub fn offered_keys(&self) -> Vec<Section> {
        (self.can_predict && self.quiz.is_none()).then(|| predict::START_KEYS.section()).into_iter().collect()
    }

    /// Has the screen drawn in whatever part of `area` it leaves, and draws itself.
    pub fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, draw_screen: impl FnOnce(&mut Canvas<'_>, Rect)) {
        let mut rest = area;
        if let Some(player) = &self.player {
            rest = below(rest, player.draw(canvas, rest));
        }
        if let Some(quiz) = self.quiz.as_ref().filter(|_| self.can_predict) {
            rest.height -= quiz.draw(canvas, rest);
        }
        draw_screen(canvas, rest);
    }
}

fn open_menu(selected: usize, session: &mut Session) {
    session.open(LessonMenu::at(selected), |index, session| {
        session.request(Request::StartLesson(index));
        Ok(())
    });
}
