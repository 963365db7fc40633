//! Predict mode: asks which pair merges next, then explains the answer.

use crate::tui::{
    canvas::{Canvas, below, inside, width_of},
    keys::{Keymap, bind},
    screens::{Screens, Tab},
};
use mergewalk::{
    teach::{Choice, predict_training, predict_walk},
    text::visible_within,
};
use ratatui::layout::Rect;

pub const ZONE: &str = "predictions";

const LETTERS: [&str; 4] = ["a", "b", "c", "d"];
/// Most explanations fit in this, which keeps the pane from changing size at every step.
const LEAST_ROWS: u16 = 2;

#[derive(Clone, Copy)]
pub enum Action {
    Start,
    Answer(usize),
    Leave,
}

pub const START_KEYS: Keymap<Action> = Keymap {
    title: "Predict",
    bindings: &[bind("P", Action::Start, "predict which pair merges next, or stop").in_wide_footer("predict")],
};

pub const KEYS: Keymap<Action> = Keymap {
    title: "Predicting",
    bindings: &[
        bind(LETTERS[0], Action::Answer(0), "answer with the first pair"),
        bind(LETTERS[1], Action::Answer(1), "the second"),
        bind(LETTERS[2], Action::Answer(2), "the third"),
        bind(LETTERS[3], Action::Answer(3), "the fourth"),
        bind("P Esc", Action::Leave, "predict which pair merges next, or stop").in_footer("stop predicting"),
    ],
};

#[derive(Default)]
pub struct Quiz {
    /// The step that the question is about, and its choices. It is `None` until the screen is ready.
    question: Option<(usize, Vec<Choice>)>,
    /// Why there is no question, if there is none.
    excuse: &'static str,
    picked: Option<usize>,
    right: usize,
    asked: usize,
}

impl Quiz {
    /// Asks afresh if the screen has moved on.
    pub fn follow(&mut self, screens: &Screens) {
        let question = match screens.tab {
            Tab::Train => screens.train.trainer().map(|trainer| (trainer.merges().len(), predict_training(trainer))),
            _ => screens.walk.walk().map(|walk| (walk.position(), predict_walk(walk))),
        };
        self.excuse = match screens.walk.walk().filter(|_| screens.tab == Tab::Walk) {
            Some(walk) if !walk.model().kind().is_bpe() => {
                "This model has no merge queue, so there is no pair to predict. The Candidates pane shows what it weighs."
            }
            Some(walk) if walk.next_pair().is_some() => "The next merge does not go by rank here. Press → to see it.",
            _ => "No merge is left to predict. Home starts again.",
        };
        if question != self.question {
            self.question = question;
            self.picked = None;
        }
    }

    fn choices(&self) -> &[Choice] {
        self.question.as_ref().map_or(&[], |(_, choices)| choices)
    }

    pub fn conceals(&self) -> bool {
        self.picked.is_none() && self.question.as_ref().is_none_or(|(_, choices)| !choices.is_empty())
    }

    /// Only the first answer to a question is scored. Another shows the reason for that choice.
    pub fn answer(&mut self, index: usize) {
        let Some(is_right) = self.choices().get(index).map(|choice| choice.is_right) else { return };
        if self.picked.replace(index).is_none() {
            self.right += usize::from(is_right);
            self.asked += 1;
        }
    }

    /// Draws at the bottom of `within`, and returns the rows that it took.
    pub fn draw(&self, canvas: &mut Canvas<'_>, within: Rect) -> u16 {
        // There is room for any explanation from the start, so that answering moves nothing.
        let flat = Rect { height: 0, ..inside(within) };
        let rows = self.choices().iter().map(|choice| explain(canvas, flat, choice)).fold(LEAST_ROWS, u16::max);
        let area = below(within, within.height.saturating_sub(rows + 3));
        let theme = canvas.theme;
        let inner = canvas.pane(area, "Predict", "which pair merges next?", false);
        self.draw_choices(canvas, inner);
        match (&self.question, self.picked) {
            (None, _) => 0,
            (Some((_, choices)), Some(picked)) => explain(canvas, below(inner, 1), &choices[picked]),
            (Some((_, choices)), None) if choices.is_empty() => canvas.paragraph(inner, self.excuse, theme.quiet),
            (Some(_), None) => canvas.paragraph(below(inner, 1), "Press its letter, or → to skip.", theme.quiet),
        };
        if self.asked > 0 {
            let advice = if self.picked.is_some() { " · → makes the merge" } else { "" };
            canvas.pane_footnote(area, &format!("{} of {} right{advice}", self.right, self.asked), theme.quiet);
        }
        area.height
    }

    fn draw_choices(&self, canvas: &mut Canvas<'_>, area: Rect) {
        let theme = canvas.theme;
        let mut pen = canvas.pen(area);
        // Each has its letter, a plus and some spaces around its two tokens.
        let columns = (usize::from(area.width) / self.choices().len().max(1)).saturating_sub(9) / 2;
        let whole = |choice: &Choice| choice.pair.iter().map(|label| width_of(&visible_within(label, 32))).sum::<u16>();
        let all_fit = self.choices().iter().map(|choice| whole(choice) + 9).sum::<u16>() <= area.width + 2;
        for (index, (choice, letter)) in self.choices().iter().zip(LETTERS).enumerate() {
            let (mark, style) = match self.picked {
                None => (letter, theme.accent),
                Some(_) if choice.is_right => ("✓", theme.good),
                Some(picked) if picked == index => ("✗", theme.bad),
                Some(_) => (letter, theme.quiet),
            };
            let [left, right] =
                choice.pair.each_ref().map(|label| visible_within(label, if all_fit { 32 } else { columns }));
            let pair = format!(" {left} + {right}");
            pen.canvas.target(pen.ahead(3 + width_of(&pair)), ZONE, index);
            pen.text(&format!(" {mark} "), theme.filled(style));
            pen.text(&pair, if self.picked.is_none() { theme.strong } else { style }).skip(2);
            pen.skip(if area.width >= 100 { 4 } else { 0 });
        }
    }
}

/// Returns the rows that it needs.
fn explain(canvas: &mut Canvas<'_>, area: Rect, choice: &Choice) -> u16 {
    let theme = canvas.theme;
    let verdict = if choice.is_right { ("Yes. ", theme.good.bold()) } else { ("No. ", theme.bad.bold()) };
    let style_of = |is_token| if is_token { theme.accent.bold() } else { theme.text };
    let reason = choice.explanation.parts().map(|(text, is_token)| (text, style_of(is_token)));
    canvas.flow(area, [verdict].into_iter().chain(reason))
}
