//! The submissions that are graded on the Train screen, and the Grade pane.

use crate::tui::canvas::{Canvas, inside};
use mergewalk::{
    load::MergeList,
    teach::grade::{Grade, Grader},
    text::{Sentence, grouped},
    train::{Recipe, TrainError, Trainer},
};
use ratatui::layout::Rect;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Submission {
    pub name: String,
    /// Or why they could not be read.
    pub merges: Result<MergeList, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Class {
    pub submissions: Vec<Submission>,
    pub shown: usize,
    pub checks_ties: bool,
    pub vocab_size: Option<usize>,
}

impl Class {
    /// The same with only the submission in view.
    pub(super) fn only_shown(&self) -> Class {
        Class { submissions: Vec::from_iter(self.submissions.get(self.shown).cloned()), shown: 0, ..*self }
    }

    /// Grades the submission in view. `start` is step 0 of training on `text`.
    pub(super) fn grade(&self, start: &Trainer, text: &str) -> Result<Option<Grade>, TrainError> {
        let Some(Submission { merges: Ok(merges), .. }) = self.submissions.get(self.shown) else { return Ok(None) };
        let restart = |recipe: &Recipe| recipe.start(text).ok();
        let merge_count = self.vocab_size.map(|size| start.merges_for(size)).transpose()?;
        Ok(Some(
            Grader::new(start.clone(), &restart).checking_ties(self.checks_ties).expecting(merge_count).grade(merges),
        ))
    }

    /// The rows that the Grade pane needs in `area`.
    pub(super) fn height(&self, grade: Option<&Grade>, canvas: &mut Canvas<'_>, area: Rect) -> u16 {
        2 + self.draw_verdict(grade, canvas, Rect { height: 0, ..inside(area) })
    }

    pub(super) fn draw(&self, grade: Option<&Grade>, position: usize, canvas: &mut Canvas<'_>, area: Rect) {
        let name = self.submissions.get(self.shown).map_or("", |submission| &submission.name);
        let result = grade.map_or("unreadable", |grade| grade.cause.map_or("correct", |cause| cause.name()));
        let inner = canvas.pane(area, "Grade", &format!("{result}: {name}"), false);
        self.draw_verdict(grade, canvas, inner);
        let is_elsewhere = grade.and_then(|grade| grade.step).is_some_and(|step| step != position + 1);
        let notes = [
            is_elsewhere.then(|| "n returns to that step".to_owned()),
            (self.submissions.len() > 1)
                .then(|| format!("submission {} of {}", grouped(self.shown + 1), grouped(self.submissions.len()))),
        ];
        canvas.pane_notes(area, notes.iter().flatten().map(String::as_str), canvas.theme.quiet);
    }

    fn draw_verdict(&self, grade: Option<&Grade>, canvas: &mut Canvas<'_>, area: Rect) -> u16 {
        match self.submissions.get(self.shown) {
            Some(Submission { merges: Err(problem), .. }) => canvas.paragraph(area, problem, canvas.theme.bad),
            _ => canvas.sentence(area, grade.map_or(&Sentence::default(), |grade| &grade.sentence)),
        }
    }
}
