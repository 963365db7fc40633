//! The selected row as the model sees it.

use super::{
    DataScreen,
    shown::{Line, ROLE_WIDTH, Shown, line_of},
    table::Table,
};
use crate::tui::canvas::{Canvas, Pen, below, row_of, width_of};
use mergewalk::{
    chat::MaskSource,
    check::Severity,
    text::{counted, grouped},
};
use ratatui::{layout::Rect, style::Style};

pub const ZONE: &str = "row";

pub fn draw(screen: &DataScreen, table: &Table, canvas: &mut Canvas<'_>, area: Rect) {
    let theme = canvas.theme;
    let title = format!("Row {}", grouped(screen.selected + 1));
    canvas.target(area, ZONE, usize::MAX);
    let Some(shown) = screen.shown.as_ref().filter(|shown| shown.index == screen.selected && table.len() > 0) else {
        let inner = canvas.pane(area, if table.len() > 0 { &title } else { "Row" }, "", screen.tokens_are_focused);
        canvas.paragraph(
            inner,
            if table.is_busy() || screen.fetching.is_busy() { "Reading…" } else { "" },
            theme.quiet,
        );
        return;
    };
    let row = &shown.row;
    let tokens = counted(row.sequences().map(|side| side.ids.len()).sum(), "token");
    let size = row.shape.map(|_| format!("{tokens}, {} trained", grouped(row.trained_len())));
    let rating = row.is_good.map(|is_good| format!("rated {}", if is_good { "good" } else { "bad" }));
    let mask = row.mask_source.map(|source| format!("mask {}", source.name().replace('-', " ")));
    let file = (table.index.file_count() > 1).then(|| row.place.to_string());
    let detail = Vec::from_iter([size, rating, mask, file].into_iter().flatten()).join(" · ");
    let mut inner = canvas.pane(area, &title, &detail, screen.tokens_are_focused);
    draw_legend(canvas, area, shown);

    for fault in &row.faults {
        let label = format!(" {} ", fault.kind.name());
        canvas
            .pen(inner)
            .text(&label, theme.filled(if fault.kind.severity() == Severity::Error { theme.bad } else { theme.next }));
        let indent = (width_of(&label) + 1).min(inner.width);
        inner = below(
            inner,
            canvas.sentence(Rect { x: inner.x + indent, width: inner.width - indent, ..inner }, &fault.problem),
        );
    }
    if row.shape.is_none() && table.setup.tokenizer.about().chat_templates.is_empty() && table.totals.shapes.is_empty()
    {
        canvas.paragraph(
            below(inner, 1),
            "t picks a model, and Ctrl-p has another chat template or field.",
            theme.quiet,
        );
    }
    if row.mask_source == Some(MaskSource::InDoubt) && inner.height > 4 {
        let doubt = "The template renders a turn differently when later turns exist, so this mask may be wrong.";
        inner = below(inner, canvas.paragraph(inner, doubt, theme.next));
    }
    draw_lines(canvas, inner, shown);
}

fn draw_legend(canvas: &mut Canvas<'_>, area: Rect, shown: &Shown) {
    let theme = canvas.theme;
    let Some(token) = shown.describe_token() else { return };
    let mut pen = canvas.pen(row_of(area, usize::from(area.height).saturating_sub(1)));
    pen.skip(2).clipped(&format!(" {token} "), area.width.saturating_sub(4), theme.quiet);
    let template = Style { fg: theme.quiet.fg, ..theme.loss_tint(1, false) }.italic();
    let legend =
        [("┃trained", theme.loss_tint(1, true)), ("masked", theme.loss_tint(1, false)), ("template", template)];
    let legend = &legend[..if shown.row.runs.is_empty() { 2 } else { 3 }];
    if let Some(gap) = pen.room().checked_sub(legend.iter().map(|(word, _)| width_of(word) + 1).sum::<u16>() + 4) {
        pen.skip(gap + 1).text(" ", theme.text);
        legend.iter().for_each(|(word, style)| _ = pen.text(word, *style).text(" ", theme.text));
    }
}

/// What a pair shares takes whole lines. Below that, its replies stand side by side under a heading.
fn draw_lines(canvas: &mut Canvas<'_>, area: Rect, shown: &Shown) {
    let theme = canvas.theme;
    let role_width = if shown.row.runs.is_empty() || area.width < 4 * ROLE_WIDTH { 0 } else { ROLE_WIDTH };
    let column_width = area.width / 2;
    let widths = [area.width.saturating_sub(role_width + 2), column_width.saturating_sub(3)];
    let mut layout = shown.layout.borrow_mut();
    if layout.widths != widths {
        *layout = shown.lay_out(widths);
    }
    let lines = &layout.lines;
    let [chosen, rejected] = layout.columns.unwrap_or([lines.len(); 2]);
    let columns = [&lines[chosen..rejected], &lines[rejected..]];
    let height = chosen + layout.columns.map_or(0, |_| 1 + columns[0].len().max(columns[1].len()));
    let selected = match line_of(lines, shown.token) {
        line if line >= rejected => chosen + 1 + line - rejected,
        line if line >= chosen => line + 1,
        line => line,
    };
    let mut scroll = shown.scroll.borrow_mut();
    // Some lines beyond the selection stay in view. In a pair, those are the ones to compare.
    let ahead = if layout.columns.is_some() { area.height * 2 / 3 } else { area.height / 4 };
    for line in [selected + usize::from(ahead), selected.saturating_sub(1), selected] {
        scroll.selected = line.min(height.saturating_sub(1));
        scroll.window(height, area.height);
    }

    let mut last_speaker = "";
    for (y, index) in scroll.window(height, area.height).enumerate() {
        let place = row_of(area, y);
        let column =
            |side: u16| Rect { x: place.x + side * column_width, width: column_width.saturating_sub(1), ..place };
        if index < chosen {
            let mut pen = canvas.pen(place);
            if let Line::Tokens(tokens) = &lines[index] {
                let speaker = shown.speaker(tokens.clone());
                let name = if std::mem::replace(&mut last_speaker, speaker) == speaker { "" } else { speaker };
                let style = if speaker == "template" { theme.quiet.italic() } else { theme.accent.bold() };
                pen.column(name, role_width.saturating_sub(1), style).skip(role_width.min(1));
            }
            draw_line(&mut pen, &lines[index], shown);
        } else if index == chosen {
            for (side, heading) in (0..).zip(shown.headings()) {
                draw_rule(&mut canvas.pen(column(side)), &heading, theme.accent);
            }
        } else {
            for (side, line) in
                (0..).zip(columns).filter_map(|(side, lines)| Some((side, lines.get(index - chosen - 1)?)))
            {
                draw_line(&mut canvas.pen(column(side)), line, shown);
            }
        }
    }
}

fn draw_line(pen: &mut Pen<'_, '_>, line: &Line, shown: &Shown) {
    let theme = pen.canvas.theme;
    let tokens = match line {
        Line::Tokens(tokens) => tokens.clone(),
        Line::Cut(at) => {
            return draw_rule(
                pen,
                &format!("the context ends here, after {}", counted(shown.row.side_of(*at).1, "token")),
                theme.bad,
            );
        }
        Line::Document(number, _) => return draw_rule(pen, &format!("document {}", grouped(*number)), theme.accent),
    };
    let is_trained = tokens.clone().any(|at| shown.is_learned(at));
    pen.text(if is_trained { "┃ " } else { "│ " }, if is_trained { theme.good } else { theme.border });
    for at in tokens.clone() {
        let label = shown.label(at);
        pen.skip(if at == tokens.start { 0 } else { shown.gap(at) });
        pen.canvas.target(pen.ahead(width_of(&label)), ZONE, at);
        pen.clipped(&label, pen.room(), shown.style(at, &theme));
    }
}

fn draw_rule(pen: &mut Pen<'_, '_>, label: &str, style: Style) {
    pen.text("╌╌", style).text(&format!(" {label} "), style.bold()).repeat("╌", u16::MAX, style);
}
