//! The Pipeline pane: the text after each stage, with what the stage did marked.

use super::WalkScreen;
use crate::tui::{
    canvas::{Canvas, Pen, below, row_of, width_of},
    session::Session,
};
use mergewalk::{
    Tokenizer,
    explain::{Change, MarkedPart, mark_stage},
    model::Role,
    pipeline::{Setting, Stage},
    text::{floor_char, glyphs},
};
use ratatui::layout::Rect;

const NAME_WIDTH: u16 = 14;
/// A longer text is shown from the word in play on.
const EXCERPT_LEN: usize = 240;

pub fn draw(screen: &WalkScreen, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
    let theme = canvas.theme;
    let tokenizer = session.tokenizer();
    let whole = session.input();
    let followed =
        screen.followed_span().zip(screen.walk()).filter(|(span, walk)| walk.piece_of(span).role == Role::Text);
    let focus = if screen.editing == Some(Role::Text) { None } else { followed.map(|(span, _)| span.source.start) };
    let start = excerpt_start(whole.text, focus.unwrap_or(0), area.width.saturating_sub(NAME_WIDTH) / 3);
    let input = whole.options.input(excerpt(whole.text, start)).with_pair(whole.pair.map(|pair| excerpt(pair, 0)));

    let detail = if start > 0 {
        format!("as if the text began at byte {start}")
    } else {
        "the text after each stage".to_owned()
    };
    let inner = canvas.pane(area, "Pipeline", &detail, false);
    let mut legend = canvas.pen(row_of(area, usize::from(area.height).saturating_sub(1)));
    legend
        .skip(area.width.saturating_sub(41))
        .text(" colours:", theme.quiet)
        .text(" changed ", theme.next)
        .text(" inserted ", theme.good)
        .text(" ", theme.text);
    legend.text("dropped", theme.bad.crossed_out()).text(" ", theme.text);
    let stages = match tokenizer.stages(input) {
        Ok(stages) => stages,
        Err(error) => {
            canvas.paragraph(inner, &error.to_string(), theme.bad);
            return;
        }
    };

    let rows_per_stage = (inner.height / Stage::ALL.len() as u16).clamp(1, 3);
    let mut spare = inner.height.saturating_sub(rows_per_stage * Stage::ALL.len() as u16);
    let mut rest = inner;
    for &stage in Stage::ALL {
        let has_settings = tokenizer.about().settings.iter().any(|setting| setting.stage == stage);
        let extra = u16::from(has_settings && rows_per_stage < 3).min(spare);
        let block = Rect { height: rows_per_stage + extra, ..rest }.intersection(rest);
        spare -= extra;
        rest = below(rest, block.height);
        let mut pen = canvas.pen(block);
        pen.column(stage.name(), NAME_WIDTH, theme.strong);
        for (index, part) in mark_stage(&stages, stage).iter().enumerate() {
            draw_part(&mut pen, tokenizer, part, stage, index, input.pair.is_some());
        }
        let setup = match tokenizer.describe(stage).join(", ") {
            setup if setup.is_empty() => "changes nothing".to_owned(),
            setup if stage == Stage::AddedTokens => format!("looks for {setup}"),
            setup if stage == Stage::Template && !input.options.add_special => format!("off (B applies it): {setup}"),
            setup => setup,
        };
        let sources = sources_of(tokenizer, stage);
        if block.height > 2 {
            canvas.pen(row_of(block, 1)).skip(NAME_WIDTH).clipped(&setup, inner.width, theme.quiet);
            canvas.pen(row_of(block, 2)).skip(NAME_WIDTH).clipped(&sources, inner.width, theme.quiet.italic());
        } else {
            let mut pen = canvas.pen(row_of(block, 1));
            let room = pen.skip(NAME_WIDTH).room();
            let sources =
                if width_of(&sources) > 2 * room / 3 { sources.trim_start_matches("from ") } else { &sources };
            pen.clipped(&setup, room.saturating_sub(width_of(sources) + 2).max(room / 4), theme.quiet);
            pen.skip(2).clipped(sources, room, theme.quiet.italic());
        }
    }
}

/// The file that each of a stage's settings came from. A tokenizer of one file has no need of that.
fn sources_of(tokenizer: &Tokenizer, stage: Stage) -> String {
    let about = tokenizer.about();
    let settings = Vec::from_iter(about.settings.iter().filter(|setting| setting.stage == stage));
    let of_one_file = |settings: &[&Setting]| {
        let each = settings
            .iter()
            .map(|setting| [setting.what.as_str(), if setting.is_applied { "" } else { " (not applied)" }].concat());
        format!("from {}: {}", settings[0].source, Vec::from_iter(each).join(", "))
    };
    let settings = Vec::from_iter(settings.chunk_by(|a, b| a.source == b.source).map(of_one_file)).join("; ");
    match about.file_name().filter(|_| about.files.len() > 1 && !tokenizer.describe(stage).is_empty()) {
        Some(file) if settings.is_empty() => format!("from {file}"),
        Some(file) if !settings.contains(file) => format!("{settings}; the rest from {file}"),
        _ => settings,
    }
}

fn excerpt(text: &str, start: usize) -> &str {
    &text[start..floor_char(text, start + EXCERPT_LEN)]
}

/// The start of the text, or of a word shortly before `focus` if that is more than `reach` bytes in.
fn excerpt_start(text: &str, focus: usize, reach: u16) -> usize {
    let focus = floor_char(text, focus);
    let earliest = floor_char(text, focus.saturating_sub(reach.into()));
    if earliest == 0 { 0 } else { text[earliest..focus].find([' ', '\n']).map_or(earliest, |space| earliest + space) }
}

fn draw_part(
    pen: &mut Pen<'_, '_>,
    tokenizer: &Tokenizer,
    part: &MarkedPart,
    stage: Stage,
    index: usize,
    shows_types: bool,
) {
    let theme = pen.canvas.theme;
    let plain = if stage >= Stage::Split || part.id.is_some() { theme.chip(index) } else { theme.text };
    if let Some(token) = part.id.and_then(|id| tokenizer.vocab().token(id)) {
        let style = match stage {
            Stage::Template if part.is_new_token => theme.filled(theme.good),
            Stage::AddedTokens | Stage::Normalize if part.is_new_token => theme.filled(theme.next),
            _ => plain,
        };
        if stage == Stage::Template {
            let type_id = if shows_types { format!(":{}", part.type_id) } else { String::new() };
            pen.text(&token.id().to_string(), style).text(&type_id, theme.quiet);
        } else {
            pen.token(token.label(), 32, style);
        }
    } else {
        for fragment in &part.fragments {
            let style = match fragment.change {
                Change::Changed => theme.filled(theme.next),
                Change::Inserted => theme.filled(theme.good),
                Change::Dropped => theme.bad.crossed_out(),
                _ => plain,
            };
            let style = if theme.is_mono() && matches!(fragment.change, Change::Changed | Change::Inserted) {
                style.underlined()
            } else {
                style
            };
            glyphs(&fragment.bytes).for_each(|glyph| _ = pen.glyph(&glyph, style));
        }
    }
    pen.skip(1);
}
