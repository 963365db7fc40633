//! What one check found: the problem, where it is, an example and the fix.

use super::{CheckScreen, Entry};
use crate::tui::{
    canvas::{Canvas, below, row_of},
    widgets::chips::{self, Chip, Mark, ROW_HEIGHT},
};
use mergewalk::{
    Tokenizer,
    check::{Example, Report, Severity},
    fix::DiffLine,
    text::Sentence,
};
use ratatui::{layout::Rect, style::Style};

pub const TOKENS_ZONE: &str = "example";

const LABEL_WIDTH: u16 = 10;
/// A template can write any amount, and the example is encoded for each frame.
const MAX_EXAMPLE_LEN: usize = 16 << 10;

/// A diff is scrolled in parts of this many lines, and `fix` prints those beyond the limit.
const HUNK_LINES: usize = 12;
const MAX_HUNKS: usize = 200;

enum Part<'a> {
    Prose(String, Style),
    Sentence(&'a Sentence),
    Tokens(&'a Example),
    Hunk(&'a str, &'a [DiffLine]),
}

pub fn draw(
    screen: &CheckScreen,
    canvas: &mut Canvas<'_>,
    area: Rect,
    entry: Entry<'_>,
    report: &Report,
    tokenizer: &Tokenizer,
) {
    let theme = canvas.theme;
    let (kind, status, style) = match entry {
        Entry::Found(found) => {
            (found.kind, found.severity.name(), if found.severity == Severity::Error { theme.bad } else { theme.next })
        }
        Entry::Passed(kind) => (kind, "passed", theme.good),
        Entry::Unchecked(kind) => (kind, "not checked", theme.quiet),
    };
    let mut parts = Vec::new();
    if let Entry::Found(found) = entry {
        parts.push(("", Part::Sentence(&found.problem)));
        let proposal = screen.proposal();
        if let Some(proposal) = proposal.filter(|proposal| !proposal.diffs.is_empty()) {
            parts.extend(proposal.summaries.iter().map(|summary| ("Fix", Part::Sentence(summary))));
            let hunks = proposal.diffs.iter().flat_map(|diff| {
                let hunks = diff.lines.split(|line| line.sign == '@').flat_map(|hunk| hunk.chunks(HUNK_LINES));
                hunks.map(|lines| ("", Part::Hunk(&diff.file, lines)))
            });
            parts.extend(hunks.take(MAX_HUNKS));
        } else {
            let places = Vec::from_iter(found.places.iter().map(ToString::to_string)).join("\n");
            parts.extend((!places.is_empty()).then_some(("Where", Part::Prose(places, theme.text))));
            parts.extend(found.fix.iter().map(|fix| ("Fix", Part::Sentence(fix))));
        }
        let obstacle = proposal.and_then(|proposal| proposal.obstacle.clone());
        parts.extend(obstacle.map(|why| ("By hand", Part::Prose(why, theme.quiet))));
        parts.extend(found.example.iter().map(|example| match &example.conversation {
            Some(conversation) if example.text.is_empty() => {
                ("Example", Part::Prose(conversation.to_string(), theme.text))
            }
            _ => ("Example", Part::Tokens(example)),
        }));
    } else {
        let reasons = report.unchecked.iter().filter(|unchecked| unchecked.kinds.contains(&kind));
        parts.extend(
            reasons
                .enumerate()
                .map(|(index, open)| (if index == 0 { "Why not" } else { " " }, Part::Sentence(&open.reason))),
        );
        parts.push(("Fails if", Part::Prose(kind.meaning().to_owned(), theme.text)));
        parts.push(("Kind", Part::Prose(kind.name().to_owned(), theme.quiet)));
    }

    let mut title = canvas.pane_with_open_title(
        area,
        if matches!(entry, Entry::Found(_)) { kind.name() } else { kind.opposite() },
        screen.detail_is_focused,
    );
    title.text(&format!(" {status} "), theme.filled(style)).text(" ", theme.text);
    canvas.target(area, "", 0);
    let mut inner = crate::tui::canvas::inside(area);
    let mut has_more = false;
    for (label, part) in parts.iter().skip(screen.first_part.min(parts.len() - 1)) {
        canvas.pen(inner).text(label, theme.accent.bold());
        let indent = if label.is_empty() { 0 } else { LABEL_WIDTH.min(inner.width) };
        let body = Rect { x: inner.x + indent, width: inner.width - indent, ..inner };
        let needed = match part {
            Part::Prose(text, style) => canvas.paragraph(body, text, *style),
            Part::Sentence(sentence) => canvas.sentence(body, sentence),
            Part::Hunk(file, lines) => draw_hunk(canvas, body, file, lines),
            Part::Tokens(example) => draw_tokens(canvas, body, example, tokenizer, style),
        };
        has_more = needed > inner.height;
        inner = below(inner, needed + 1);
    }
    screen.has_more.set(has_more && screen.first_part + 1 < parts.len());
    canvas.pane_more(area, [screen.first_part > 0, has_more]);
}

/// Returns the rows that it needs.
fn draw_hunk(canvas: &mut Canvas<'_>, area: Rect, file: &str, lines: &[DiffLine]) -> u16 {
    let theme = canvas.theme;
    canvas.pen(area).clipped(file, area.width, theme.accent.bold());
    // Where rows are scarce, the lines around a change give way to the changes of other files.
    let is_shown = |line: &&DiffLine| line.sign != ' ' || area.height > 2 * HUNK_LINES as u16;
    let shown = Vec::from_iter(lines.iter().filter(is_shown));
    for (row, line) in shown.iter().enumerate() {
        let style = match line.sign {
            '-' => theme.bad,
            '+' => theme.good,
            _ => theme.quiet,
        };
        canvas.pen(row_of(area, row + 1)).clipped(&line.to_string(), area.width, style);
    }
    shown.len() as u16 + 1
}

/// Draws the page that has the place to look at, and returns the rows that one row of tokens needs.
fn draw_tokens(canvas: &mut Canvas<'_>, area: Rect, example: &Example, tokenizer: &Tokenizer, style: Style) -> u16 {
    let theme = canvas.theme;
    let text = &example.text[..mergewalk::text::floor_char(&example.text, MAX_EXAMPLE_LEN)];
    let Ok(encoding) = tokenizer.encode_with_spans(example.options().input(text)) else {
        return canvas.paragraph(area, text, theme.text);
    };
    let focus = encoding.spans.iter().position(|span| span.end > example.at).unwrap_or(0);
    let chips = encoding.ids.iter().enumerate().map(|(index, &id)| {
        let label = tokenizer.vocab().token(id).map_or(&[][..], |token| token.label());
        let mut chip = Chip::new(label, Some(id), theme.chip(index), index);
        chip.is_focus = index == focus;
        chip.mark = (index == focus && example.conversation.is_some() && example.at > 0)
            .then_some(Mark { word: "here", style });
        chip
    });
    chips::draw(canvas, area, TOKENS_ZONE, chips);
    ROW_HEIGHT
}
