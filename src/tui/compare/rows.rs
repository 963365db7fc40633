//! The tokenizers being compared, and what is worked out about them in the background.

use anyhow::Result;
use mergewalk::{
    Stepper, Tokenizer,
    compare::{Cost, differences, gallery},
    model::{EncodeError, Role},
    pipeline::Input,
    vocab::TokenId,
};
use std::ops::Range;

/// Each press of the slider multiplies or divides the merges by about this.
const SLIDER_STEPS_PER_DOUBLING: f64 = 2.0;

#[derive(Clone)]
pub struct Row {
    pub tokenizer: Tokenizer,
    pub slider: Option<Slider>,
}

/// A row that keeps only the first merges of another.
#[derive(Clone)]
pub struct Slider {
    whole: Tokenizer,
    pub notch: usize,
    pub notches: usize,
    merges: usize,
}

impl From<Tokenizer> for Row {
    fn from(tokenizer: Tokenizer) -> Self {
        Row { tokenizer, slider: None }
    }
}

impl Row {
    pub fn name(&self) -> &str {
        crate::tui::frame::short_name(&self.tokenizer.about().name)
    }

    /// A row with a slider, set part of the way up.
    pub fn with_slider(&self) -> Result<Row> {
        let whole = self.slider.as_ref().map_or(&self.tokenizer, |slider| &slider.whole).clone();
        let merges = whole.vocab().merge_count();
        let notches = ((merges.max(1) as f64).log2() * SLIDER_STEPS_PER_DOUBLING).ceil() as usize + 1;
        Slider { whole, notch: notches * 2 / 3, notches, merges }.into_row()
    }

    pub fn slide(&mut self, by: isize) -> Result<()> {
        if let Some(slider) = self.slider.clone() {
            *self =
                Slider { notch: slider.notch.saturating_add_signed(by).min(slider.notches), ..slider }.into_row()?;
        }
        Ok(())
    }
}

impl Slider {
    fn into_row(self) -> Result<Row> {
        let merges = self
            .notch
            .checked_sub(1)
            .map_or(0, |notch| (notch as f64 / SLIDER_STEPS_PER_DOUBLING).exp2().round() as usize);
        Ok(Row { tokenizer: self.whole.with_max_merges(merges.min(self.merges))?, slider: Some(self) })
    }
}

/// The final tokens of every row for one text.
#[derive(Default)]
pub struct Outcome {
    pub text: String,
    pub costs: Vec<Result<Cost, EncodeError>>,
    pub differences: Vec<Range<usize>>,
}

impl Outcome {
    pub fn of(rows: &[Row], input: Input<'_>) -> Outcome {
        let costs: Vec<_> = rows.iter().map(|row| Cost::of(&row.tokenizer, input.with_pair(None))).collect();
        let spans: Vec<_> = costs.iter().flatten().map(Cost::spans).collect();
        Outcome { differences: differences(input.text, &spans), costs, text: input.text.to_owned() }
    }

    /// The tokens of one row that touch `window`: the final ones, or those of its walk.
    pub fn tokens(
        &self,
        row: usize,
        walk: Option<&Stepper>,
        window: &Range<usize>,
    ) -> Vec<(Option<TokenId>, Range<usize>)> {
        let is_inside = |(_, span): &(Option<TokenId>, Range<usize>)| span.start < window.end;
        match (walk, self.costs.get(row)) {
            (Some(walk), _) => {
                let start = if window.start == 0 { 0 } else { walk.offset_of(Role::Text, window.start) };
                let spans = walk.spans_from(start).filter(|span| walk.piece_of(span).role == Role::Text);
                spans.map(|span| (span.id, span.source)).take_while(is_inside).collect()
            }
            (None, Some(Ok(cost))) => {
                cost.tokens_from(window.start).map(|(id, span)| (Some(id), span)).take_while(is_inside).collect()
            }
            (None, _) => Vec::new(),
        }
    }
}

/// For each sample of the gallery, its tokens under each row.
pub fn gallery_counts(rows: &[Row], options: mergewalk::Options) -> Vec<Vec<Option<usize>>> {
    gallery().iter().map(|sample| sample.counts(rows.iter().map(|row| &row.tokenizer), options)).collect()
}
