//! The selected row as the model sees it.

use super::{
    DataScreen,
    table::{Filter, Table},
};
use crate::tui::{
    canvas::{Canvas, below, row_of, width_of},
    theme::Theme,
    widgets::list::ListCursor,
};
use mergewalk::{
    chat::{MaskSource, Source},
    check::Severity,
    data::Row,
    text::{counted, grouped, visible_within},
    vocab::{TokenKind, Vocab},
};
use ratatui::{layout::Rect, style::Style};
use std::{cell::RefCell, ops::Range};

pub const ZONE: &str = "row";

const ROLE_WIDTH: u16 = 10;
const MAX_LABEL_COLUMNS: usize = 48;

enum Line {
    Tokens(Range<usize>),
    /// The context ends before this token.
    Cut(usize),
}

impl Line {
    fn tokens(&self) -> Range<usize> {
        match self {
            Line::Tokens(tokens) => tokens.clone(),
            Line::Cut(at) => *at..*at,
        }
    }
}

pub struct Shown {
    index: usize,
    pub row: Row,
    /// The selected token.
    pub token: usize,
    /// The tokens that match the search.
    found: Range<usize>,
    /// The lines as last drawn, with the width that they were made for.
    layout: RefCell<(u16, Vec<Line>)>,
    scroll: RefCell<ListCursor>,
}

impl Shown {
    /// It opens on the match, or else on the fault that the list is about, or else on the first trained token.
    pub fn new(index: usize, row: Row, found: Option<Range<usize>>, filter: Filter) -> Self {
        let fault = row.faults.iter().find(|fault| filter == Filter::Kind(fault.kind)).or(row.faults.first());
        let token = found.as_ref().map(|found| found.start).or(fault.and_then(|fault| fault.token));
        let token = token.or(row.trained.iter().position(|&is_trained| is_trained)).unwrap_or(0);
        Shown {
            index,
            row,
            token,
            found: found.unwrap_or_default(),
            layout: RefCell::default(),
            scroll: RefCell::default(),
        }
    }

    pub fn move_by(&mut self, tokens: isize) {
        self.token = self.token.saturating_add_signed(tokens).min(self.row.ids.len().saturating_sub(1));
    }

    pub fn move_by_lines(&mut self, by: isize) {
        let lines = &self.layout.get_mut().1;
        let target = line_of(lines, self.token).saturating_add_signed(by).min(lines.len().saturating_sub(1));
        let is_cut = matches!(lines.get(target), Some(Line::Cut(_)));
        let line = lines.get(if is_cut && by < 0 { target.saturating_sub(1) } else { target });
        self.token = line.map_or(self.token, |line| line.tokens().start);
    }

    fn label(&self, at: usize, vocab: &Vocab) -> String {
        match u32::try_from(self.row.ids[at]).ok().and_then(|id| vocab.token(id)) {
            Some(token) => visible_within(token.label(), MAX_LABEL_COLUMNS),
            None => format!("‹id {}›", self.row.ids[at]),
        }
    }

    /// A line ends after a newline, before another message, at the cut, and where it is full.
    fn lines(&self, width: u16, cut: Option<usize>, vocab: &Vocab) -> Vec<Line> {
        let mut lines = Vec::new();
        let mut start = 0;
        let mut used = 0;
        let mut speaker = None;
        let mut follows_newline = false;
        for at in 0..self.row.ids.len() {
            let label = self.label(at, vocab);
            let message = self.row.source(at).filter(|source| matches!(source, Source::Message(_)));
            let is_other_message = message.zip(speaker).is_some_and(|(own, earlier)| own != earlier);
            if at > start && (follows_newline || is_other_message || cut == Some(at) || used + width_of(&label) > width)
            {
                lines.push(Line::Tokens(start..at));
                start = at;
                used = 0;
                speaker = None;
            }
            lines.extend((cut == Some(at)).then_some(Line::Cut(at)));
            used += width_of(&label);
            speaker = message.or(speaker);
            follows_newline = label.ends_with('↵') || label == "<0x0A>";
        }
        lines.extend((start < self.row.ids.len()).then_some(Line::Tokens(start..self.row.ids.len())));
        lines
    }

    /// Whose words the first of these tokens with any are. A tool call is the assistant's, though the template writes it.
    fn speaker(&self, mut tokens: Range<usize>) -> &str {
        let message = tokens.clone().find_map(|at| {
            if let Some(Source::Message(index)) = self.row.source(at) { self.row.roles.get(index) } else { None }
        });
        message.map_or_else(
            || if tokens.any(|at| self.row.trained[at]) { "assistant" } else { "template" },
            String::as_str,
        )
    }

    /// Whether the token is in the loss, and within the context.
    fn is_learned(&self, at: usize, cut: Option<usize>) -> bool {
        self.row.trained[at] && cut.is_none_or(|cut| at < cut)
    }

    fn style(&self, at: usize, cut: Option<usize>, vocab: &Vocab, theme: &Theme) -> Style {
        let tint = theme.loss_tint(at, self.is_learned(at, cut));
        let inked = |ink: Style| Style { fg: ink.fg, ..tint };
        let kind = u32::try_from(self.row.ids[at]).ok().and_then(|id| vocab.token(id)).map(|token| token.kind());
        let is_template = matches!(self.row.source(at), Some(Source::Template | Source::PostProcessor));
        match kind {
            _ if at == self.token => theme.selected,
            _ if self.found.contains(&at) => theme.filled(theme.next),
            None => theme.filled(theme.bad),
            Some(TokenKind::Special) => inked(theme.next).bold(),
            _ if is_template && self.is_learned(at, cut) => tint.italic(),
            _ if is_template => inked(theme.quiet).italic(),
            _ => tint,
        }
    }

    fn describe_token(&self, cut: Option<usize>, vocab: &Vocab) -> Option<String> {
        let at = self.token;
        let row = &self.row;
        let source = row.source(at).map(|source| match source {
            Source::Message(index) => format!(" · message {}", index + 1),
            other => format!(" · {}", other.name()),
        });
        let id = row.ids.get(at)?;
        let loss = match row.trained[at] {
            true if self.is_learned(at, cut) => "trained",
            true => "lost to the context",
            false => "masked",
        };
        Some(format!(
            "token {}: {} id {id} · {loss}{}",
            grouped(at + 1),
            self.label(at, vocab),
            source.unwrap_or_default()
        ))
    }
}

fn line_of(lines: &[Line], token: usize) -> usize {
    lines.partition_point(|line| line.tokens().end <= token).min(lines.len().saturating_sub(1))
}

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
