//! The tokenizers being compared.

use anyhow::Result;
use mergewalk::{Tokenizer, text::short_names};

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

pub fn names_of(rows: &[Row]) -> Vec<&str> {
    short_names(Vec::from_iter(rows.iter().map(|row| &*row.tokenizer.about().name)))
}

impl Row {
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
