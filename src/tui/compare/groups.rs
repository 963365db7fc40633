//! The Corpus view: a heat table of its groups, the worst documents of one, and the totals.

use super::{CompareScreen, corpus::CorpusView, costs, heat::HeatTable};
use crate::tui::{
    canvas::{Canvas, below, inside, row_of, width_of},
    widgets::{account, list::ListCursor},
};
use mergewalk::{
    compare::{Figures, gini},
    text::counted,
};
use ratatui::layout::{Constraint, Layout, Rect};
use std::path::Path;

pub const GROUPS_ZONE: &str = "groups";
pub const DOCUMENTS_ZONE: &str = "documents";

pub fn draw(screen: &CompareScreen, view: &CorpusView, canvas: &mut Canvas<'_>, area: Rect) {
    let theme = canvas.theme;
    let survey = &view.totals.survey;
    let area = account::draw_below(canvas, area, &survey.account);
    let entries = Vec::from_iter(survey.tokenizers.iter().map(|stats| Some((stats.figures, stats.renyi_efficiency))));
    let costs_height = costs::height(screen, &entries, area, area.height.saturating_sub(screen.rows.len() as u16 + 13));
    let room = area.height.saturating_sub(costs_height);
    let wanted = u16::try_from(survey.groups.len()).unwrap_or(u16::MAX).saturating_add(4).max(6);
    let documents_wanted = (view.worst().len() as u16 + 2).clamp(3, (room / 2).max(3));
    let heights = [
        Constraint::Length(wanted.min(room.saturating_sub(documents_wanted))),
        Constraint::Fill(1),
        Constraint::Length(costs_height),
    ];
    let [groups, documents, totals] = Layout::vertical(heights).areas(area);
    costs::draw(screen, &entries, canvas, totals);

    let within = |path: &str| short_path(path, &view.spec.path).to_owned();
    let group_names = |index: usize| within(&survey.groups[index].name);
    let place_names = Vec::from_iter(view.worst().iter().map(|document| within(&document.place.to_string())));
    let longest = (0..survey.groups.len().min(200))
        .map(group_names)
        .chain(place_names.iter().cloned())
        .map(|name| width_of(&name))
        .max();
    let table = HeatTable::new(screen, inside(area).width, longest.unwrap_or(0).max(10));

    let field = view.spec.field.as_ref().map_or_else(String::new, |field| format!(", `{field}`"));
    let name =
        view.spec.path.file_name().map_or_else(|| view.spec.path.to_string_lossy(), |name| name.to_string_lossy());
    let detail = format!("{} in {name}{field}, by {}", counted(survey.documents, "document"), view.grouping());
    let inner = canvas.pane(groups, "Corpus", &detail, !view.documents_are_focused);
    table.draw_heading(&mut canvas.pen(inner), &screen.rows);
    let ginis = Vec::from_iter((0..screen.rows.len()).filter_map(|row| gini(&survey.groups, row)));
    let list = Rect { height: inner.height.saturating_sub(1 + u16::from(!ginis.is_empty())), ..below(inner, 1) };
    let mut rows = Rows { canvas, table: &table };
    rows.draw(list, GROUPS_ZONE, (&view.groups, true), survey.groups.len(), |index| {
        (group_names(index), &survey.groups[index].figures)
    });
    if !ginis.is_empty() {
        let mut pen = canvas.pen(below(inner, 1 + list.height.min(survey.groups.len().min(999) as u16)));
        table.draw_footing(&mut pen, "inequality", ginis.iter().map(|gini| format!("{gini:.3}")));
    }
    let left_out =
        Vec::from_iter((survey.failures > 0).then(|| format!("{} failed", counted(survey.failures, "document"))));
    match (view.totals.progress, &view.totals.first_failure) {
        (Some(percent), _) => canvas.pane_footnote(groups, &format!("counting, {percent}%"), theme.next),
        (None, failure) if survey.documents == 0 => {
            let why = match (&view.spec.field, &view.spec.by) {
                _ if survey.account.skipped_files().next().is_none() => String::new(),
                (Some(field), _) => format!(": no file has records with `{field}`"),
                (None, by) => format!(": only records can be grouped by `{}`", by.as_deref().unwrap_or_default()),
            };
            _ = canvas.paragraph(
                list,
                failure.as_deref().unwrap_or(&format!("There is nothing to count{why}.")),
                theme.bad,
            )
        }
        (None, failure) => canvas.pane_notes(groups, left_out.iter().chain(failure).map(String::as_str), theme.bad),
    }

    let detail = view
        .group()
        .map_or_else(String::new, |group| format!("of {}, on which the tokenizers differ most", within(&group.name)));
    let inner = canvas.pane(documents, "Worst documents", &detail, view.documents_are_focused);
    let worst = view.worst();
    let cursor = (&view.documents, view.documents_are_focused);
    Rows { canvas, table: &table }
        .draw(inner, DOCUMENTS_ZONE, cursor, worst.len(), |index| (place_names[index].clone(), &worst[index].figures));
}

/// A path from within the corpus's folder, or from that of its one file.
fn short_path<'p>(path: &'p str, corpus: &Path) -> &'p str {
    let corpus = corpus.to_string_lossy();
    let rest = path.strip_prefix(&*corpus).map(|rest| rest.trim_start_matches([',', ' ', '/', '\\']));
    rest.filter(|rest| !rest.is_empty()).unwrap_or(path)
}

struct Rows<'r, 'c> {
    canvas: &'r mut Canvas<'c>,
    table: &'r HeatTable,
}

impl Rows<'_, '_> {
    fn draw<'f>(
        &mut self,
        area: Rect,
        zone: &'static str,
        (cursor, shows_selection): (&ListCursor, bool),
        len: usize,
        row: impl Fn(usize) -> (String, &'f Vec<Figures>),
    ) {
        self.canvas.target(area, zone, usize::MAX);
        for (line, index) in cursor.window(len, area.height).enumerate() {
            let mut pen =
                self.canvas.list_row(row_of(area, line), zone, index, shows_selection && index == cursor.selected);
            let (name, figures) = row(index);
            self.table.draw_row(&mut pen, &name, &Vec::from_iter(figures.iter().copied().map(Some)));
        }
    }
}
