//! The Diff view: texts on which two rows disagree, and how the two are set up differently.

use crate::{
    sandbox::Sandbox,
    tui::{
        canvas::{Canvas, below, row_of, width_of},
        widgets::{chips::draw_tokens, list::first_in_view},
    },
};
use mergewalk::{
    Options, Tokenizer,
    compare::{Diff, Disagreement, Mismatch, diff_models},
    pipeline::Input,
    text::{Sentence, short_names, visible_within},
};
use ratatui::layout::Rect;

pub const ZONE: &str = "diff";

const MARKER_WIDTH: u16 = 2;

pub struct DiffReport {
    pair: [Tokenizer; 2],
    found: Diff,
}

enum Item<'a> {
    Example(&'a Disagreement),
    Mismatch(&'a Mismatch),
    Setup(&'a Sentence),
}

impl DiffReport {
    pub fn of(pair: [Tokenizer; 2], options: Options) -> Self {
        DiffReport { found: diff_models(pair.each_ref(), options, None, &Sandbox), pair }
    }

    pub fn len(&self) -> usize {
        self.items().len()
    }

    /// The text of the selected example, or else of the first.
    pub fn example(&self, selected: usize) -> Option<Input<'_>> {
        let items = self.items();
        items.get(selected).into_iter().chain(&items).find_map(|item| match *item {
            Item::Example(example) => Some(example.input()),
            Item::Mismatch(mismatch) => Some(mismatch.example()?.0.into()),
            Item::Setup(_) => None,
        })
    }

    fn items(&self) -> Vec<Item<'_>> {
        let found = &self.found;
        let examples = found.disagreements.iter().map(Item::Example).chain(found.mismatches.iter().map(Item::Mismatch));
        examples.chain(found.notes.iter().chain(&found.differences).map(Item::Setup)).collect()
    }

    fn names(&self) -> [&str; 2] {
        short_names(self.pair.each_ref().map(|tokenizer| &*tokenizer.about().name))
    }

    pub fn draw(&self, selected: usize, canvas: &mut Canvas<'_>, area: Rect) {
        let theme = canvas.theme;
        let mut inner = canvas.pane(area, "Diff", &self.names().join(" against "), true);
        canvas.target(area, ZONE, usize::MAX);
        if let Some(verdict) = self.found.agreement() {
            inner = below(inner, canvas.paragraph(inner, &verdict.to_string(), theme.good) + 1);
        }

        let items = self.items();
        let body_of =
            |row: Rect| Rect { x: row.x + MARKER_WIDTH, width: row.width.saturating_sub(MARKER_WIDTH), ..row };
        let height_of = |item: &Item<'_>| self.draw_item(item, canvas, body_of(Rect { height: 0, ..inner }));
        let first = first_in_view(items.get(..=selected).unwrap_or_default(), inner.height, height_of);
        let mut has_after = false;
        for (index, item) in items.iter().enumerate().skip(first) {
            canvas.pen(inner).text(if index == selected { "▶" } else { "" }, theme.accent);
            let height = self.draw_item(item, canvas, body_of(inner));
            canvas.target(Rect { height: height.min(inner.height), ..inner }, ZONE, index);
            has_after = height > inner.height;
            inner = below(inner, height);
        }
        canvas.pane_more(area, [first > 0, has_after]);
    }

    /// Returns the rows that it needs.
    fn draw_item(&self, item: &Item<'_>, canvas: &mut Canvas<'_>, area: Rect) -> u16 {
        match item {
            Item::Setup(sentence) => canvas.sentence(area, sentence),
            Item::Example(example) => self.draw_example(example, canvas, area),
            Item::Mismatch(mismatch) => {
                let theme = canvas.theme;
                canvas
                    .pen(area)
                    .text(&format!(" {} ", mismatch.stage()), theme.filled(theme.next))
                    .text(" differs", theme.text);
                canvas.sentence(below(area, 1), &mismatch.describe(self.pair.each_ref())) + 2
            }
        }
    }

    fn draw_example(&self, example: &Disagreement, canvas: &mut Canvas<'_>, area: Rect) -> u16 {
        let theme = canvas.theme;
        let names = self.names();
        let lead = example.common_lead();
        let remarks: Vec<_> = example.flags().into_iter().chain(example.code_points()).collect();
        let mut pen = canvas.pen(area);
        pen.text(&format!(" {} ", example.stage.name()), theme.filled(theme.next));
        pen.text(" stage differs. Example: ", theme.text);
        pen.text(&visible_within(example.text.as_bytes(), 24), theme.accent.bold()).skip(2);
        pen.clipped(&remarks.join(" "), area.width, theme.quiet);

        let name_width = width_of(names[0]).max(width_of(names[1])).min(area.width / 3);
        for (side, ids) in example.ids.iter().enumerate() {
            let mut pen = canvas.pen(row_of(area, 1 + side));
            pen.skip(1).column(names[side], name_width, theme.quiet).skip(2);
            match ids {
                Ok(ids) if ids.is_empty() => _ = pen.text("no tokens", theme.quiet),
                Ok(ids) => {
                    pen.text(if lead > 0 { "… " } else { "" }, theme.quiet);
                    draw_tokens(&mut pen, self.pair[side].vocab(), ids.iter().copied().skip(lead));
                }
                Err(error) => _ = pen.clipped(&error.to_string(), area.width, theme.bad),
            }
        }
        // A heading, the two sides, and a blank row.
        4
    }
}
