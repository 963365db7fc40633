//! Two vocabularies side by side: what they share, by script, and how each spells what it lacks.

use crate::tui::{
    canvas::{Canvas, Pen, Pointer, Target, below, inside, row_of},
    job::Derived,
    keys::{Keymap, bind, shared},
    session::{Destination, Link, Session},
    widgets::list::ListCursor,
};
use mergewalk::{
    Tokenizer,
    compare::{Membership, Overlap, TokenSet},
    text::{counted, grouped, short_names, visible_within},
    vocab::TokenId,
};
use ratatui::layout::{Constraint, Layout, Rect};
use serde::{Deserialize, Serialize};

const SETS_ZONE: &str = "sets";
const TOKENS_ZONE: &str = "overlap";
const COUNT_WIDTH: u16 = 9;
const SIDE_BY_SIDE_FROM: u16 = 110;

#[derive(Clone, Copy)]
pub enum Action {
    Set(isize),
    Jump(isize),
    SwitchPane,
    Open,
    Replace,
    Back,
    Close,
}

pub const KEYS: Keymap<Action> = Keymap {
    title: "Two vocabularies (after a)",
    bindings: &[
        bind("→ l", Action::Set(1), "list the next set of tokens").in_footer("next column"),
        bind("← h", Action::Set(-1), "list the previous set of tokens"),
        bind("Enter", Action::Open, "go to the tokens, or align one in Compare").in_footer("open"),
        bind("Tab Shift-Tab", Action::SwitchPane, "switch between the scripts and the tokens").in_footer("next pane"),
        bind("Home g", Action::Jump(isize::MIN), "select the first"),
        bind("End G", Action::Jump(isize::MAX), "select the last"),
        bind("a", Action::Replace, shared::ADD_TOKENIZER).in_footer("other tokenizer"),
        bind("x Del", Action::Close, shared::REMOVE),
        bind("Esc", Action::Back, "back to the scripts, or to one vocabulary").always_in_footer("back"),
    ],
};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    script: usize,
    set: usize,
    /// The selected token, if the tokens have the focus.
    token: Option<usize>,
}

pub struct OverlapView {
    pub other: Tokenizer,
    /// It depends on the revision of the session's tokenizer.
    overlap: Derived<u64, Overlap>,
    /// What to select once the overlap is there.
    wanted: Option<Selection>,
    scripts: ListCursor,
    /// An index into [`Membership::ALL`].
    set: usize,
    listed: Vec<[Option<TokenId>; 2]>,
    tokens: ListCursor,
    pub tokens_are_focused: bool,
}

fn set_at(overlap: &Overlap, row: usize) -> &TokenSet {
    row.checked_sub(1).and_then(|script| overlap.scripts.get(script)).unwrap_or(&overlap.all)
}

impl OverlapView {
    pub fn new(other: Tokenizer) -> Self {
        let (overlap, scripts, listed, tokens) = Default::default();
        OverlapView {
            other,
            overlap,
            wanted: None,
            scripts,
            set: Membership::OnlySecond as usize,
            listed,
            tokens,
            tokens_are_focused: false,
        }
    }

    pub fn selection(&self) -> Option<Selection> {
        let token = self.tokens_are_focused.then_some(self.tokens.selected);
        self.wanted.or(self.overlap.get().map(|_| Selection { script: self.scripts.selected, set: self.set, token }))
    }

    pub fn select(&mut self, selection: Selection) {
        self.wanted = Some(selection);
    }

    /// Says whether it is still being worked out.
    pub fn tick(&mut self, session: &Session) -> bool {
        self.overlap.refresh(session.tokenizer_revision(), |job| {
            let own = session.tokenizer().clone();
            let other = self.other.clone();
            self.scripts = ListCursor::default();
            job.spawn_background(move || Overlap::of(&own, &other));
        });
        if self.overlap.poll()
            && let Some(overlap) = self.overlap.get()
        {
            self.set = (0..=self.set).rfind(|&set| overlap.all.count(Membership::ALL[set]) > 0).unwrap_or(0);
            self.list();
        }
        if let Some(Selection { script, set, token }) = self.wanted.take_if(|_| self.overlap.get().is_some()) {
            self.scripts = ListCursor::at(script);
            self.set = set % Membership::ALL.len();
            self.list();
            self.tokens = ListCursor::at(token.unwrap_or(0));
            self.tokens_are_focused = token.is_some();
        }
        self.overlap.is_busy()
    }

    fn list(&mut self) {
        let all = self.overlap.get().into_iter().flat_map(|overlap| &set_at(overlap, self.scripts.selected).ids);
        self.listed = all.copied().filter(|&ids| Membership::ALL[self.set].holds(ids)).collect();
        self.tokens = ListCursor::default();
    }

    pub fn move_by(&mut self, rows: isize) {
        if self.tokens_are_focused {
            self.tokens.move_by(rows, self.listed.len());
        } else {
            self.scripts.move_by(rows, self.overlap.get().map_or(0, |overlap| overlap.scripts.len() + 1));
            self.list();
        }
    }

    pub fn act(&mut self, action: Action, session: &mut Session) {
        match action {
            Action::Set(by) => {
                self.set = (self.set + Membership::ALL.len()).saturating_add_signed(by) % Membership::ALL.len();
                self.list();
            }
            Action::Jump(rows) => self.move_by(rows),
            Action::Open if self.tokens_are_focused => self.align(session),
            Action::Open | Action::SwitchPane | Action::Back => self.tokens_are_focused ^= true,
            Action::Replace | Action::Close => {}
        }
    }

    fn align(&self, session: &mut Session) {
        let Some((overlap, &ids)) = self.overlap.get().zip(self.listed.get(self.tokens.selected)) else { return };
        let Ok(text) = String::from_utf8(overlap.bytes(ids).into_owned()) else {
            return session.tell("This token is only part of a character, so no text is just this token.");
        };
        let rows = overlap.tokenizers.iter().rev().cloned().collect();
        session.follow(Link::to(Destination::Compare(rows)).with_input(session.options().input(&text)));
    }

    pub fn point(&mut self, pointer: Pointer) {
        let (Pointer::Click(target) | Pointer::Wheel(target, _)) = pointer;
        self.tokens_are_focused = target.zone == TOKENS_ZONE;
        match pointer {
            Pointer::Wheel(_, rows) => self.move_by(rows),
            Pointer::Click(Target { index: usize::MAX, .. }) => {}
            Pointer::Click(Target { zone: TOKENS_ZONE, index }) => self.tokens.selected = index,
            Pointer::Click(Target { zone: SETS_ZONE, index }) => {
                self.scripts.selected = index / Membership::ALL.len();
                self.set = index % Membership::ALL.len();
                self.list();
            }
            Pointer::Click(_) => {}
        }
    }

    pub fn draw(&self, canvas: &mut Canvas<'_>, area: Rect) {
        let Some(overlap) = self.overlap.get() else {
            canvas.pane(area, "Overlap", "comparing…", true);
            return;
        };
        let names = short_names(overlap.tokenizers.each_ref().map(|tokenizer| &*tokenizer.about().name));
        let lead = Rect { y: area.y, height: area.height / 4, ..inside(area) };
        let used = canvas.paragraph(lead, &overlap.conclusion, canvas.theme.strong);
        let rest = below(area, used.min(lead.height));
        let [sets, tokens] = match area.width {
            SIDE_BY_SIDE_FROM.. => {
                Layout::horizontal([Constraint::Length(4 * COUNT_WIDTH + 24), Constraint::Fill(1)]).areas(rest)
            }
            _ => Layout::vertical([Constraint::Percentage(45), Constraint::Fill(1)]).areas(rest),
        };
        self.draw_sets(canvas, sets, overlap, names);
        self.draw_tokens(canvas, tokens, overlap, names);
    }

    fn draw_sets(&self, canvas: &mut Canvas<'_>, area: Rect, overlap: &Overlap, [first, second]: [&str; 2]) {
        let theme = canvas.theme;
        let inner = canvas.pane(area, "Overlap", &format!("A is {first}, B is {second}"), !self.tokens_are_focused);
        let name_width = inner.width.saturating_sub(4 * COUNT_WIDTH).min(24);
        let mut heading = canvas.pen(inner);
        heading.skip(name_width);
        for name in ["shared", "same id", "only A", "only B"] {
            heading.heading(name, COUNT_WIDTH, theme.quiet);
        }
        let window = self.scripts.window(overlap.scripts.len() + 1, inner.height.saturating_sub(1));
        canvas.pane_more(area, [window.start > 0, window.end <= overlap.scripts.len()]);
        for (line, row) in (1..).zip(window) {
            let set = set_at(overlap, row);
            let is_selected = row == self.scripts.selected;
            let first_cell = row * Membership::ALL.len();
            let mut pen = canvas.list_row(row_of(inner, line), SETS_ZONE, first_cell + self.set, is_selected);
            pen.column(set.name, name_width, theme.text);
            for (column, count) in Membership::ALL.map(|each| set.count(each)).into_iter().enumerate() {
                let is_listed = is_selected && column == self.set;
                let cell = grouped(count);
                pen.canvas.target(pen.ahead(COUNT_WIDTH), SETS_ZONE, first_cell + column);
                pen.skip(COUNT_WIDTH.saturating_sub(cell.len() as u16));
                pen.opaque(
                    &cell,
                    if is_listed {
                        theme.selected
                    } else if count == 0 {
                        theme.quiet
                    } else {
                        theme.text
                    },
                );
            }
        }
    }

    fn draw_tokens(&self, canvas: &mut Canvas<'_>, area: Rect, overlap: &Overlap, names: [&str; 2]) {
        let set = [
            "shared".to_owned(),
            "with the same id".to_owned(),
            format!("only in {}", names[0]),
            format!("only in {}", names[1]),
        ];
        let detail = format!(
            "{}: {} {}",
            set_at(overlap, self.scripts.selected).name,
            counted(self.listed.len(), "token"),
            set[self.set]
        );
        let theme = canvas.theme;
        let inner = canvas.pane(area, "Tokens", &detail, self.tokens_are_focused);
        canvas.target(area, TOKENS_ZONE, usize::MAX);
        let is_lacking = [Membership::OnlySecond, Membership::OnlyFirst].map(|only| Membership::ALL[self.set] == only);
        let label_width = inner.width * 3 / 10;
        let id_width = 12;
        let widths =
            is_lacking.map(|lacks| if lacks { inner.width.saturating_sub(label_width + id_width) } else { id_width });
        let mut heading = canvas.pen(inner);
        heading.column("token", label_width, theme.quiet);
        (0..2).for_each(|side| {
            _ = heading.column(&format!("in {}", names[side]), widths[side].saturating_sub(1), theme.quiet).skip(1)
        });
        for (line, index) in (1..).zip(self.tokens.window(self.listed.len(), inner.height.saturating_sub(1))) {
            let ids = self.listed[index];
            let is_selected = self.tokens_are_focused && index == self.tokens.selected;
            let mut pen = canvas.list_row(row_of(inner, line), TOKENS_ZONE, index, is_selected);
            pen.column(
                &visible_within(&overlap.bytes(ids), label_width.saturating_sub(1).into()),
                label_width,
                theme.strong,
            );
            for side in 0..2 {
                let end = pen.x + widths[side].min(pen.room());
                match ids[side] {
                    Some(id) => _ = pen.text(&format!("id {id}"), theme.quiet),
                    None => draw_spelling(&mut pen, end, &overlap.tokenizers[side], overlap.spelling(side, ids)),
                }
                pen.skip(end.saturating_sub(pen.x));
            }
        }
    }
}

fn draw_spelling(pen: &mut Pen<'_, '_>, end: u16, tokenizer: &Tokenizer, ids: Option<Vec<TokenId>>) {
    let theme = pen.canvas.theme;
    let Some(ids) = ids.filter(|ids| !ids.is_empty()) else {
        pen.clipped("no spelling", end - pen.x, theme.bad);
        return;
    };
    for (index, token) in ids.iter().filter_map(|&id| tokenizer.vocab().token(id)).enumerate() {
        let label = visible_within(token.label(), 24);
        if pen.x + crate::tui::canvas::width_of(&label) + 2 > end {
            pen.text("…", theme.quiet);
            return;
        }
        pen.opaque(&label, theme.chip(index)).skip(1);
    }
}
