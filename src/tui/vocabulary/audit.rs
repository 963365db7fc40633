//! The Audit pane, and the list of what a vocabulary lacks.

use super::VocabScreen;
use crate::tui::canvas::{Canvas, below, inside, row_of, width_of};
use mergewalk::{
    explain::{Finding, FindingKind},
    text::{counted, grouped},
};
use ratatui::layout::Rect;

pub const ZONE: &str = "audit";
pub const GAPS_ZONE: &str = "gaps";

/// Draws at the top of `within` if the audit is shown, and returns the rows that it took.
pub fn draw(screen: &VocabScreen, canvas: &mut Canvas<'_>, within: Rect) -> u16 {
    let (theme, Some(selected)) = (canvas.theme, screen.finding) else { return 0 };
    let findings = screen.overview.get().map_or(&[][..], |overview| &overview.audit.findings);
    let (message, style) = match findings.get(selected) {
        Some(finding) => (finding.kind.meaning(), theme.text),
        None if screen.overview.get().is_some() => ("Nothing is wrong with this vocabulary.", theme.good),
        None => ("Merging every token…", theme.quiet),
    };
    // There is room for any meaning, so that the list below keeps its place.
    let flat = Rect { height: 0, ..inside(within) };
    let message_rows = findings.iter().map(|each| canvas.paragraph(flat, each.kind.meaning(), style)).fold(1, u16::max);
    let area = Rect { height: (findings.len() as u16 + message_rows + 2).min(within.height), ..within };
    let advice = if selected + 1 < findings.len() { "n for the next kind" } else { "A closes it" };
    let title = match screen.overview.get().map(|overview| overview.audit.faults().count()) {
        None => "Audit".to_owned(),
        Some(0) => "Audit · no faults".to_owned(),
        Some(count) => format!("Audit · {}", counted(count, "fault")),
    };
    let inner = canvas.pane(area, &title, advice, false);

    for (index, finding) in findings.iter().enumerate() {
        let mut pen = canvas.list_row(row_of(inner, index), ZONE, index, index == selected);
        pen.right_column(&grouped(finding.count), 6, theme.strong).skip(2).column(finding.kind.name(), 19, theme.text);
        pen.column(if finding.kind.is_fault() { "fault" } else { "note" }, 7, theme.next);
        pen.clipped(&finding.in_a_line(), inner.width, theme.quiet);
    }
    canvas.paragraph(below(inner, findings.len() as u16), message, style);
    area.height
}

pub fn draw_gaps(screen: &VocabScreen, canvas: &mut Canvas<'_>, area: Rect) {
    let Some(Finding { kind, count, .. }) = screen.shown_finding() else { return };
    let theme = canvas.theme;
    let noun = if *kind == FindingKind::MissingByte { "byte" } else { "id" };
    let inner = canvas.pane(area, "Missing", &counted(*count, noun), true);
    canvas.target(area, "", 0);

    let window = screen.gap_cursor.window(screen.gaps.len(), inner.height);
    let label_width = screen.gaps[window.clone()].iter().map(|gap| width_of(&gap.label)).max().unwrap_or(0);
    for (row, index) in window.clone().enumerate() {
        let gap = &screen.gaps[index];
        let mut pen = canvas.list_row(row_of(inner, row), GAPS_ZONE, index, index == screen.gap_cursor.selected);
        pen.right_column(&grouped(gap.count), 6, theme.quiet).skip(2).column(&gap.label, label_width, theme.strong);
        pen.skip(2).clipped(&gap.meaning, inner.width, theme.text);
    }
    canvas.pane_more(area, [window.start > 0, window.end < screen.gaps.len()]);
}
