//! The Rows pane.

use super::{
    DataScreen,
    table::{Filter, Table},
};
use crate::tui::canvas::{Canvas, below, row_of, width_of};
use mergewalk::data::Shape;
use mergewalk::{
    chat::MaskSource,
    check::{FindingKind, Severity},
    text::{counted, grouped, short_name},
};
use ratatui::layout::Rect;

pub const ZONE: &str = "rows";

const NUMBER_WIDTH: u16 = 8;

pub fn draw(screen: &DataScreen, table: &Table, checks_in_doubt: usize, canvas: &mut Canvas<'_>, area: Rect) {
    let theme = canvas.theme;
    let totals = &table.totals;
    let listing = &screen.listing;
    let narrowed = listing
        .search
        .iter()
        .map(|query| format!("/{query}"))
        .chain((listing.filter != Filter::All).then(|| listing.filter.name().to_owned()));
    let detail = match Vec::from_iter(narrowed).join(", ") {
        none if none.is_empty() && screen.spec().is_none() => "a sample; o opens your own dataset".to_owned(),
        none if none.is_empty() => {
            let paths = screen.spec().into_iter().flat_map(|spec| &spec.paths);
            let names = paths.map(|path| short_name(&format!("//{}", path.display())).to_owned());
            format!("{} in {}", grouped(totals.records), Vec::from_iter(names).join(", "))
        }
        narrowed => format!("{} of {}: {narrowed}", grouped(table.len()), grouped(totals.records)),
    };
    let inner = canvas.pane(area, "Rows", &detail, !screen.tokens_are_focused);
    canvas.target(area, "", 0);
    let (verdict, style) = match (totals.faulty, table.is_counting()) {
        (0, true) => ("no findings so far".to_owned(), theme.quiet),
        (0, false) if checks_in_doubt > 0 => {
            (format!("no findings, {} in doubt", counted(checks_in_doubt, "check")), theme.next)
        }
        (0, false) => ("no findings".to_owned(), theme.good),
        (count, _) => (format!("{} with findings", grouped(count)), theme.bad),
    };
    let order = (listing.order != Default::default()).then(|| listing.order.name().to_owned());
    let notes = Vec::from_iter(order.into_iter().chain([verdict]));
    canvas.pane_notes(area, notes.iter().map(String::as_str), style);

    let row_width = width_of(&grouped(totals.records)).max(3);
    let mut heading = canvas.pen(inner);
    // A pair is as long as its longer side, and trains both.
    let length = if totals.shape() == Some(Shape::Preference) { "longer" } else { "tokens" };
    heading.right_column("row", row_width, theme.quiet).right_column(length, NUMBER_WIDTH, theme.quiet);
    heading.right_column("trained", NUMBER_WIDTH, theme.quiet).skip(2).text("findings and text", theme.quiet);
    let body = below(inner, 1);
    if table.len() == 0 && !table.is_busy() {
        canvas.paragraph(
            body,
            if totals.records == 0 { "There are no rows." } else { "No row matches; Esc lists them all." },
            theme.quiet,
        );
    }
    for (line, place) in screen.cursor.window(table.len(), body.height).enumerate() {
        let Some((index, row)) = table.row_at(place).and_then(|index| Some((index, table.index.get(index)?))) else {
            continue;
        };
        let mut pen = canvas.list_row(row_of(body, line), ZONE, place, index == screen.selected);
        let figure = |count: u32| if row.shape.is_some() { grouped(count as usize) } else { String::new() };
        pen.right_column(&grouped(index + 1), row_width, theme.quiet).right_column(
            &figure(row.tokens),
            NUMBER_WIDTH,
            theme.strong,
        );
        pen.right_column(&figure(row.trained), NUMBER_WIDTH, theme.good).skip(2);
        let is_error = row.faults.iter().any(|kind| kind.severity() == Severity::Error);
        let kinds = Vec::from_iter(row.faults.iter().map(FindingKind::name)).join(", ");
        let doubt = if row.mask_source == Some(MaskSource::InDoubt) { "mask in doubt" } else { "" };
        let finding_style = if is_error { theme.bad } else { theme.next };
        for (text, style) in
            [(&*kinds, finding_style), (doubt, theme.next), (screen.previews.of_row(index), theme.text)]
        {
            if !text.is_empty() {
                pen.clipped(text, body.width, style).skip(2);
            }
        }
    }
}
