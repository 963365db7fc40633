//! The Corpus pane: the words in their current tokens, what the last merge did, and what wins next.

use super::{
    Editing, TrainScreen,
    run::{MAX_MERGES, TrainingRun},
};
use crate::tui::{
    canvas::{Canvas, below, inside, more_notes, row_of, width_of},
    theme::Theme,
    widgets::input::{self, Showing},
};
use mergewalk::{
    text::{counted, grouped, visible_within},
    train::{Algorithm, Alphabet, Ties, Trainer},
    vocab::TokenId,
};
use ratatui::{layout::Rect, style::Style};

pub const ZONE: &str = "corpus";
pub const EDITOR_ZONE: &str = "corpus editor";

pub const TITLE: &str = "Corpus";
const INTRODUCTION: &str = "Press → to learn a merge, > for the next corpus, or E to type your own.";
/// Words start at multiples of about this, so that they line up and keep their places as they shrink.
const CELL_WIDTH: u16 = 24;
/// The least room between two words, beyond the space between two tokens.
const WORD_GAP: u16 = 2;
/// A corpus with no more words than this is laid out in fewer columns, so that it reads as a table.
const FEW_WORDS: usize = 24;
const MAX_COLUMNS_FOR_FEW: u16 = 3;
pub const MAX_LABEL_COLUMNS: u16 = 28;

/// Places things from left to right, and wraps them.
pub struct Flow {
    area: Rect,
    x: u16,
    row: u16,
}

impl Flow {
    pub fn new(area: Rect) -> Self {
        Flow { area, x: 0, row: 0 }
    }

    /// Moves to the next row unless this much fits, and says whether there is such a row.
    fn make_room(&mut self, width: u16) -> bool {
        if self.x > 0 && width > self.area.width.saturating_sub(self.x) {
            self.x = 0;
            self.row = self.row.saturating_add(1);
        }
        self.row < self.area.height && self.area.width > 0
    }

    /// Returns false once it is full.
    pub fn put(&mut self, canvas: &mut Canvas<'_>, text: &str, style: Style) -> bool {
        let has_room = self.make_room(width_of(text));
        canvas.pen(row_of(self.area, self.row.into())).skip(self.x).text(text, style);
        self.x = self.x.saturating_add(width_of(text) + 1);
        has_room
    }

    fn put_token(&mut self, canvas: &mut Canvas<'_>, trainer: &Trainer, id: TokenId, style: Style) -> bool {
        self.put(canvas, &label(trainer, id), style)
    }
}

fn label(trainer: &Trainer, id: TokenId) -> String {
    visible_within(trainer.label(id), MAX_LABEL_COLUMNS.into())
}

/// The alphabet is plain, a learned token keeps one tint everywhere, and the newest stands out.
pub fn style_of(theme: Theme, run: &TrainingRun, id: TokenId) -> Style {
    match run.trainer.merges() {
        _ if id == Trainer::UNSEEN => theme.bad,
        [.., last] if id == last.id => theme.filled(theme.good),
        [first, ..] if id >= first.id => theme.chip(id as usize),
        _ => theme.neutral,
    }
}

/// One sentence on the last merge and one on the next, which takes two rows on a narrow screen.
fn sentence_rows(width: u16) -> u16 {
    if width >= 110 { 2 } else { 3 }
}

/// The height that shows every word at step 0, so that the pane keeps its size as tokens merge.
pub fn height_for(run: &TrainingRun, width: u16, most: u16) -> u16 {
    let trainer = &run.trainer;
    let inner = width.saturating_sub(4).max(1);
    let cell = cell_width(trainer, inner);
    let count_width = count_width(trainer);
    let mut flow = Flow::new(Rect::new(0, 0, inner, most));
    for word in trainer.words() {
        let symbols = word.ids.take(usize::from(inner) * usize::from(most)).map(|id| starting_width(trainer.label(id)));
        let width = (symbols.sum::<usize>() + usize::from(count_width)).min(u16::MAX.into()) as u16;
        if !flow.make_room(width) {
            break;
        }
        flow.row = flow.row.saturating_add(width / inner);
        flow.x = (flow.x + width % inner + 1 + WORD_GAP).next_multiple_of(cell);
    }
    // The border, and a blank row before the sentences.
    flow.row.saturating_add(1 + 3 + sentence_rows(width)).min(most)
}

/// About the columns that some text takes before any merge.
pub fn starting_width(label: &[u8]) -> usize {
    label.iter().map(|byte| if byte.is_ascii() { 2 } else { 5 }).sum()
}

fn cell_width(trainer: &Trainer, width: u16) -> u16 {
    let max_columns = if trainer.words().len() <= FEW_WORDS { MAX_COLUMNS_FOR_FEW } else { u16::MAX };
    (width / (width / CELL_WIDTH).clamp(1, max_columns)).max(1)
}

fn count_width(trainer: &Trainer) -> u16 {
    trainer.words().take(100).map(|word| grouped(word.count as usize).len() as u16 + 1).max().unwrap_or(0)
}

pub fn draw(screen: &TrainScreen, run: &TrainingRun, canvas: &mut Canvas<'_>, area: Rect) {
    let theme = canvas.theme;
    let inner = inside(area);
    let trainer = &run.trainer;
    let mut title = canvas.pane_with_open_title(area, TITLE, screen.editing.is_none());
    screen.playback.draw(&mut title, run.position(), run.step_count());
    title.text(&format!(" {} ", counted(trainer.token_count() as usize, "token")), theme.quiet);
    canvas.target(area, ZONE, 0);

    let sentences = sentence_rows(area.width).min(inner.height.saturating_sub(2));
    let gap = u16::from(inner.height >= sentences + 4);
    draw_words(screen, run, canvas, Rect { height: inner.height - sentences - gap, ..inner });
    draw_sentences(screen, run, canvas, below(inner, inner.height - sentences));

    let first = screen.first_word;
    let shown = screen.shown_words.get().1;
    let all = trainer.words().len();
    let words = match run.words_in_play(screen.conceals_next) {
        Some(_) => format!(
            "the words that {} changes",
            if run.position() == 0 { "the next merge" } else { "this merge or the next" }
        ),
        None if shown == all => counted(all, "word"),
        None => format!("↕ words {}–{} of {}", grouped(first + 1), grouped(first + shown.max(1)), grouped(all)),
    };
    canvas.pane_notes(area, notes(screen, Some(words)).iter().map(String::as_str), theme.quiet);
}

/// The algorithm, the corpus and the settings, with what matters most first.
pub fn notes(screen: &TrainScreen, words: Option<String>) -> Vec<String> {
    let recipe = &screen.recipe;
    let start = match (recipe.base(), recipe.starts_from()) {
        (Some(base), _) => format!("continuing {}", mergewalk::text::short_name(&base.about().name)),
        (None, Alphabet::Bytes) => format!("bytes · split {}", recipe.pattern_name()),
        (None, Alphabet::Chars) => format!("characters · split {}", recipe.pattern_name()),
        (None, _) => format!("seen characters · split {}", recipe.pattern_name()),
    };
    let ties = match recipe.tie_rule() {
        _ if recipe.learns_by() == Algorithm::Unigram => None,
        Ties::LowestIds => None,
        Ties::FirstSeen => Some("first seen wins"),
        Ties::Greatest => Some("greatest wins"),
    };
    let remarks = ties.into_iter().chain(screen.holds_out_lines().then_some("5% of lines held out")).map(str::to_owned);
    [format!("{} on {}", recipe.learns_by().name(), screen.name)]
        .into_iter()
        .chain(words)
        .chain([start])
        .chain(remarks)
        .collect()
}

fn draw_words(screen: &TrainScreen, run: &TrainingRun, canvas: &mut Canvas<'_>, area: Rect) {
    let theme = canvas.theme;
    let trainer = &run.trainer;
    let mut flow = Flow::new(area);
    let next = run.ranking.first().filter(|_| !screen.conceals_next).map(|pair| (pair.left, pair.right));
    let count_width = count_width(trainer);
    let mut shown = (0, 0);
    let in_play = run.words_in_play(screen.conceals_next);
    let places = screen.first_word..in_play.map_or(trainer.words().len(), <[_]>::len);
    for word in places.map(|place| trainer.word(in_play.map_or(place, |words| words[place]))) {
        let labels = word.ids.clone().take(area.width.into()).map(|id| width_of(&label(trainer, id)) + 1);
        if !flow.make_room(labels.fold(count_width, u16::saturating_add)) {
            break;
        }
        shown = (shown.0 + usize::from(flow.row == 0), shown.1 + 1);
        let count = format!("{}×", grouped(word.count as usize));
        flow.put(canvas, &format!("{count:>width$}", width = count_width.into()), theme.quiet);

        let mut ids = word.ids.peekable();
        let mut ends_pair = false;
        while let Some(id) = ids.next() {
            let starts_pair = !ends_pair && ids.peek().is_some_and(|&right| next == Some((id, right)));
            let style = match style_of(theme, run, id) {
                style if !(starts_pair || ends_pair) => style,
                style if style == theme.neutral => theme.within(style, theme.next).bold().underlined(),
                style => style.underlined(),
            };
            if !flow.put_token(canvas, trainer, id, style) {
                break;
            }
            ends_pair = starts_pair;
        }
        flow.x = (flow.x.min(area.width) + WORD_GAP).next_multiple_of(cell_width(trainer, area.width));
    }
    screen.shown_words.set(shown);
}

fn draw_sentences(screen: &TrainScreen, run: &TrainingRun, canvas: &mut Canvas<'_>, area: Rect) {
    let theme = canvas.theme;
    let flat = Rect { height: 0, ..area };
    let verdict_rows = if screen.conceals_next { 0 } else { canvas.sentence(flat, &run.verdict) };
    let past = Rect { height: area.height.saturating_sub(verdict_rows), ..area };
    let used = match run.trainer.narrate() {
        Some(sentence) => canvas.sentence(past, &sentence),
        None => canvas.paragraph(past, INTRODUCTION, theme.quiet),
    };
    let future = below(area, used.min(past.height));
    if run.position() >= MAX_MERGES && run.position() == run.step_count() {
        canvas.paragraph(future, "This screen stops here. `mergewalk train` goes on to any size.", theme.quiet);
    } else if !screen.conceals_next {
        canvas.sentence(future, &run.verdict);
    }
}

/// The whole screen while the corpus is edited, is being trained on, or cannot be.
pub fn draw_without_run(screen: &TrainScreen, canvas: &mut Canvas<'_>, area: Rect) {
    let theme = canvas.theme;
    let bytes = counted(screen.corpus.text().len(), "byte");
    let inner = canvas.pane(area, TITLE, &format!("{} ─ {bytes}", screen.name), true);
    match (screen.editing, &screen.run) {
        (Some(Editing::Corpus), _) => {
            let showing = Showing { is_editing: true, ..Showing::default() };
            let has_more = input::draw_text(canvas, inner, &screen.corpus, EDITOR_ZONE, &showing, |_| theme.text);
            canvas.pane_notes(area, ["Esc trains on it"].into_iter().chain(more_notes(has_more)), theme.quiet);
        }
        (_, Some(Err(problem))) => {
            let used = canvas.paragraph(inner, &format!("Nothing can be trained: {problem}."), theme.bad);
            let advice = "Press E to type a corpus, o to open a file, or > for a built-in one.";
            canvas.paragraph(below(inner, used), advice, theme.quiet);
        }
        _ => _ = canvas.paragraph(inner, "Training…", theme.quiet),
    }
}
