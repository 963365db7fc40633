//! The selected row as the model sees it.

use super::{
    DataScreen,
    shown::{Line, ROLE_WIDTH, Shown, line_of},
    table::Table,
};
use crate::tui::canvas::{Canvas, below, row_of, width_of};
use mergewalk::{
    chat::MaskSource,
    check::Severity,
    text::{counted, grouped},
    vocab::Vocab,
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
    let vocab = table.setup.tokenizer.vocab();
    let trained = row.trained.iter().filter(|&&is_trained| is_trained).count();
    let size = row.shape.map(|_| format!("{}, {} trained", counted(row.ids.len(), "token"), grouped(trained)));
    let mask = row.mask_source.map(|source| format!("mask {}", source.name().replace('-', " ")));
    let file = (table.index.file_count() > 1).then(|| row.place.to_string());
    let detail = Vec::from_iter([size, mask, file].into_iter().flatten()).join(" · ");
    let mut inner = canvas.pane(area, &title, &detail, screen.tokens_are_focused);
    let cut = row.cut(table.setup.context);
    draw_legend(canvas, area, shown, cut, vocab);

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
    draw_lines(canvas, inner, shown, cut, vocab);
}

fn draw_legend(canvas: &mut Canvas<'_>, area: Rect, shown: &Shown, cut: Option<usize>, vocab: &Vocab) {
    let (theme, Some(token)) = (canvas.theme, shown.describe_token(cut, vocab)) else { return };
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

fn draw_lines(canvas: &mut Canvas<'_>, area: Rect, shown: &Shown, cut: Option<usize>, vocab: &Vocab) {
    let theme = canvas.theme;
    let row = &shown.row;
    let role_width = if row.runs.is_empty() || area.width < 4 * ROLE_WIDTH { 0 } else { ROLE_WIDTH };
    let width = area.width.saturating_sub(role_width + 2);
    let mut layout = shown.layout.borrow_mut();
    if layout.0 != width {
        *layout = (width, shown.lines(width, cut, vocab));
    }
    let lines = &layout.1;
    let mut scroll = shown.scroll.borrow_mut();
    // A line or two beyond the selection stay in view.
    let selected = line_of(lines, shown.token);
    for line in [selected + usize::from(area.height / 4), selected.saturating_sub(1), selected] {
        scroll.selected = line.min(lines.len().saturating_sub(1));
        scroll.window(lines.len(), area.height);
    }

    let mut last_speaker = "";
    for (y, line) in lines[scroll.window(lines.len(), area.height)].iter().enumerate() {
        let mut pen = canvas.pen(row_of(area, y));
        let Line::Tokens(tokens) = line else {
            let label = format!(" the context ends here, after {} ", counted(line.tokens().start, "token"));
            pen.repeat("╌", role_width + 2, theme.bad)
                .text(&label, theme.bad.bold())
                .repeat("╌", area.width, theme.bad);
            continue;
        };
        let speaker = shown.speaker(tokens.clone());
        let name = if std::mem::replace(&mut last_speaker, speaker) == speaker { "" } else { speaker };
        pen.column(
            name,
            role_width.saturating_sub(1),
            if speaker == "template" { theme.quiet.italic() } else { theme.accent.bold() },
        );
        let is_trained = tokens.clone().any(|at| shown.is_learned(at, cut));
        pen.skip(role_width.min(1))
            .text(if is_trained { "┃ " } else { "│ " }, if is_trained { theme.good } else { theme.border });
        for at in tokens.clone() {
            let label = shown.label(at, vocab);
            pen.canvas.target(pen.ahead(width_of(&label)), ZONE, at);
            pen.clipped(&label, width, shown.style(at, cut, vocab, &theme));
        }
    }
}
