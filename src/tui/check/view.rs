//! The list of checks, and the facts about the model that they go by.

use super::{CheckScreen, Entry, detail};
use crate::tui::{
    canvas::{Canvas, below, row_of},
    widgets::account,
};
use mergewalk::{
    Tokenizer,
    check::Severity,
    pipeline::TokenRole,
    text::{counted, visible_within},
};
use ratatui::layout::{Constraint, Layout, Rect};

pub const ZONE: &str = "checks";

const LABEL_WIDTH: u16 = 6;

pub fn draw(screen: &CheckScreen, canvas: &mut Canvas<'_>, area: Rect, tokenizer: &Tokenizer) {
    let Some((report, roles)) = screen.outcome.get() else {
        let inner = canvas.pane(area, "Checks", "", true);
        canvas.paragraph(inner, "Trying the model's ids and its chat template…", canvas.theme.quiet);
        return;
    };
    let theme = canvas.theme;
    let entries = screen.entries();
    let area = account::draw_below(canvas, area, &report.account);
    let side_width = (area.width / 3).clamp(36, 44).min(area.width / 2);
    let [side, main] = Layout::horizontal([Constraint::Length(side_width), Constraint::Fill(1)]).areas(area);
    let list = Rect { height: (entries.len() as u16 + 2).min(side.height), ..side };

    let unchecked = match entries.iter().filter(|entry| matches!(entry, Entry::Unchecked(_))).count() {
        0 => String::new(),
        count => format!("{count} not checked (?)"),
    };
    let inner = canvas.pane(list, "Checks", &unchecked, !screen.detail_is_focused);
    let style = match report.findings.first().map(|worst| worst.severity) {
        Some(Severity::Error) => theme.bad,
        Some(_) => theme.next,
        None => theme.good,
    };
    canvas.pane_footnote(list, &report.verdict(), style);
    for (row, index) in screen.cursor.window(entries.len(), inner.height).enumerate() {
        let (kind, mark, mark_style, style) = match entries[index] {
            Entry::Found(found) if found.severity == Severity::Error => {
                (found.kind, "✗", theme.bad.bold(), theme.strong)
            }
            Entry::Found(found) => (found.kind, "!", theme.next.bold(), theme.strong),
            Entry::Passed(kind) => (kind, "✓", theme.good, theme.text),
            Entry::Unchecked(kind) => (kind, "?", theme.quiet, theme.quiet),
        };
        let label = if matches!(entries[index], Entry::Found(_)) { kind.name() } else { kind.opposite() };
        let mut pen = canvas.list_row(row_of(inner, row), ZONE, index, index == screen.cursor.selected);
        pen.text(mark, mark_style).skip(1).clipped(label, inner.width, style);
    }
    draw_model(canvas, below(side, list.height), tokenizer, roles);
    if let Some(&entry) = entries.get(screen.cursor.selected) {
        detail::draw(screen, canvas, main, entry, report, tokenizer);
    }
}

fn draw_model(canvas: &mut Canvas<'_>, area: Rect, tokenizer: &Tokenizer, roles: &[TokenRole; 4]) {
    let theme = canvas.theme;
    let about = tokenizer.about();
    let token = |id: i64| match u32::try_from(id).ok().and_then(|id| tokenizer.vocab().token(id)) {
        Some(token) => format!("{} {id}", visible_within(token.label(), 24)),
        None => id.to_string(),
    };
    let known = roles.iter().filter(|role| !role.is_guessed && role.name != "UNK");
    let roles = known.filter_map(|role| Some((role.name, token(role.id?.into()))));
    let labelled = |label: &'static str, values: Vec<String>| {
        values.into_iter().enumerate().map(move |(index, value)| (if index == 0 { label } else { "" }, value))
    };
    let strings = tokenizer.stop_strings().iter().map(|text| visible_within(text.as_bytes(), 24));
    let stops = labelled("stop", tokenizer.stop_ids().into_iter().map(token).chain(strings).collect());
    let stops = stops.chain(about.max_length.map(|limit| ("limit", counted(limit, "token"))));
    let names = about.files.iter().filter_map(|path| Some(path.file_name()?.to_string_lossy().into_owned()));
    let inner = canvas.pane(area, "Model", about.format.name(), false);
    let facts = Vec::from_iter(roles.chain(stops).chain(labelled("files", names.collect())));
    if facts.is_empty() {
        let advice = "This is only a vocabulary, without a model's settings or chat template. Press t to open a model.";
        canvas.paragraph(inner, advice, theme.quiet);
    }
    for (row, (label, value)) in facts.into_iter().enumerate() {
        canvas.pen(row_of(inner, row)).column(label, LABEL_WIDTH, theme.quiet).clipped(&value, inner.width, theme.text);
    }
}
