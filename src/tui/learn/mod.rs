//! Lessons and predict mode, which lie over the real screens and drive them.

mod menu;
mod player;
mod predict;
#[cfg(test)]
mod tests;

use super::{
    canvas::{Canvas, below},
    keys::{Key, Keymap, Section, bind, command},
    screen::{Pointer, Wake},
    screens::{Screens, Tab},
    session::Session,
};
use menu::{Menu, Response};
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
    menu: Option<Menu>,
    player: Option<Player>,
    /// The place of the lesson being played among the built-in ones, if it is one.
    built_in: Option<usize>,
    quiz: Option<Quiz>,
    /// Whether the screen in view has a next merge to ask about.
    can_predict: bool,
}

impl Guide {
    /// Whether the list of lessons is open, and takes every key.
    pub fn shows_menu(&self) -> bool {
        self.menu.is_some()
    }

    /// The shell's lesson key.
    pub fn open(&mut self) {
        self.menu = Some(Menu::at(self.built_in.unwrap_or(0)));
    }

    /// Starts a lesson at its first page. `built_in` is its place in the menu, if it has one.
    pub fn start(&mut self, lesson: Lesson, built_in: Option<usize>, screens: &mut Screens, session: &mut Session) {
        self.leave(screens, session);
        (self.menu, self.built_in, self.player) = (None, built_in, Some(Player::new(lesson, session)));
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
            (Action::NextPage, Some(next)) if is_last => self.menu = Some(Menu::at(next)),
            (Action::NextPage, None) if is_last => session.tell("That was the last page. X leaves the lesson."),
            (Action::NextPage, _) => self.turn_to(page + 1, screens, session),
            (Action::PreviousPage, _) => self.turn_to(page.saturating_sub(1), screens, session),
            (Action::Reset, _) => self.turn_to(page, screens, session),
            (Action::Leave, _) => self.leave(screens, session),
        }
    }

    /// Returns whether the menu took the event.
    fn respond(&mut self, response: Response, screens: &mut Screens, session: &mut Session) -> bool {
        match response {
            Response::Chosen(index) => match Lesson::read(lesson::built_ins()[index].source, &load::open) {
                Ok(lesson) => self.start(lesson, Some(index), screens, session),
                Err(error) => session.fail(error),
            },
            Response::Closed => self.menu = None,
            Response::Open => {}
            Response::ForTheShell => return false,
        }
        true
    }

    /// Sees each key before the screen does, unless the screen is taking text.
    pub fn key(&mut self, key: Key, screens: &mut Screens, session: &mut Session) -> bool {
        if let Some(response) = self.menu.as_mut().map(|menu| menu.key(key)) {
            return self.respond(response, screens, session);
        }
        if let Some(action) = LESSON_KEYS.action(key).filter(|_| self.player.is_some()) {
            self.act(action, screens, session);
            return true;
        }
        match self.quiz.as_mut().map(|quiz| (predict::KEYS.action(key), quiz)) {
            _ if !self.can_predict => return false,
            Some((Some(predict::Action::Answer(choice)), quiz)) => quiz.answer(choice),
            Some((Some(predict::Action::Leave), _)) => self.quiz = None,
            None if predict::START_KEYS.action(key).is_some() => self.quiz = Some(Quiz::default()),
            _ => return false,
        }
        true
    }

    pub fn point(&mut self, pointer: Pointer, screens: &mut Screens, session: &mut Session) -> bool {
        match (pointer, &mut self.menu, &mut self.quiz) {
            (_, Some(menu), _) => {
                let response = menu.point(pointer);
                self.respond(response, screens, session);
            }
            (Pointer::Click(target), _, Some(quiz)) if target.zone == predict::ZONE => quiz.answer(target.index),
            _ => return false,
        }
        true
    }

    /// Runs before the screen's own tick.
    pub fn tick(&mut self, now: Instant, screens: &mut Screens, session: &mut Session) -> Wake {
        self.can_predict = matches!(screens.tab, Tab::Walk | Tab::Train);
        let (mut wake, mut conceals) = (Wake::Never, false);
        if let Some(quiz) = self.quiz.as_mut().filter(|_| self.can_predict) {
            // The screen moves first, so that no frame shows the answer to the question that follows.
            wake = screens.shown().tick(now, session);
            quiz.follow(screens);
            conceals = quiz.conceals();
        }
        (screens.walk.conceals_next, screens.train.conceals_next) = (conceals, conceals);
        if session.requests.is_empty() { wake } else { Wake::Now }
    }

    /// The key tables in force, which come first in the footer and the help.
    pub fn active_keys(&self) -> Vec<Section> {
        if self.menu.is_some() {
            return vec![Menu::keys()];
        }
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
        if let Some(menu) = &self.menu {
            menu.draw(canvas, area);
        }
    }
}
