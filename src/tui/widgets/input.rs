//! The Input pane: a text, tinted by its final tokens.

use crate::tui::{
    canvas::{Canvas, inside, more_notes, row_of},
    document::Document,
    editor::{self, EditAction, Editor, rows},
    keys::Key,
    session::Session,
    theme::Theme,
};
use mergewalk::text::is_right_to_left;
use mergewalk::{
    Tokenizer,
    compare::Cost,
    model::Role,
    text::{counted, glyphs, grouped, short_name},
};
use ratatui::{layout::Rect, style::Style};
use std::ops::Range;

pub const TEXT_ZONE: &str = "input";
pub const PAIR_ZONE: &str = "pair";

pub const LOGICAL_ORDER: &str = "right-to-left text is in logical order: first letter on the left";

/// What to show of a document.
#[derive(Clone, Default)]
pub struct Showing {
    pub is_editing: bool,
    pub is_focused: bool,
    /// Bytes to underline and keep in view.
    pub highlight: Option<Range<usize>>,
    /// Tokens from this byte on could change if the text went on.
    pub unstable_from: Option<usize>,
    /// Whether the screen leaves out the second text of a pair.
    pub omits_pair: bool,
}

/// Passes a key to an editor, and returns whether editing goes on.
pub fn edit(session: &mut Session, role: Role, key: Key) -> bool {
    session.edit(role, |editor| editor.key(key));
    editor::KEYS.action(key) != Some(EditAction::Leave)
}

pub fn move_cursor(session: &mut Session, role: Role, at: usize) {
    session.edit(role, |editor| {
        editor.move_to(at);
        None
    });
}

/// The height of a pane that shows all of `editor`, up to `most`, but at least one row of it.
pub fn height_for(editor: &Editor, pane_width: u16, most: u16) -> u16 {
    let lines = rows::around(editor.text(), 0, pane_width.saturating_sub(4), most.into()).0.len();
    (lines.min(most.into()) as u16 + 2).clamp(3, most.max(3))
}

/// The final tokens of a text in words. The template's are counted with the first text.
pub fn token_count(session: &Session, role: Role, counts_pair: bool) -> String {
    let own = session.document(role).map_or(0, |document| document.tokens.len());
    let noun = if session.what_if().is_some() { "what-if token" } else { "token" };
    match session.template_len(counts_pair) {
        added if added > 0 && role == Role::Text => {
            format!("{}, {added} from the template", counted(own + added, noun))
        }
        _ => counted(own, noun),
    }
}

pub fn draw(canvas: &mut Canvas<'_>, area: Rect, session: &Session, role: Role, showing: &Showing) {
    let Some(document) = session.document(role) else { return };
    let count = if document.is_settled() { token_count(session, role, !showing.omits_pair) } else { "…".to_owned() };
    let theme = canvas.theme;
    let limit = session.tokenizer().about().max_length.zip(session.token_count());
    let kept = session.kept_by_truncation(role);
    let tint_of = |range: Range<usize>| match &kept {
        Some(kept) if !kept.contains(&range.start) => theme.quiet.italic(),
        _ => tint_of(theme, document, range),
    };
    let stored = stored_length_note(session, kept.is_some());
    let tokens = Tokens { count, limit, stored, tint_of: &tint_of };
    draw_with(canvas, area, session, role, showing, tokens);
}

/// What the truncation or padding in `tokenizer.json` would do to the text.
fn stored_length_note(session: &Session, is_cut: bool) -> Option<String> {
    let stored = &session.tokenizer().about().stored_length;
    match (stored.max_length().filter(|_| is_cut), stored.padded_length()) {
        (Some(length), _) => {
            Some(format!("tokenizer.json would cut to {}, and drop the grey text", counted(length, "token")))
        }
        (None, length) => {
            let length = length.filter(|&length| session.token_count().is_some_and(|count| count < length))?;
            Some(format!("tokenizer.json would pad to {}", counted(length, "token")))
        }
    }
}

/// What a tokenizer other than the session's makes of the text, once that is known.
pub struct Counted<'a> {
    pub tokenizer: &'a Tokenizer,
    pub cost: Option<&'a Cost>,
}

pub fn draw_counted(canvas: &mut Canvas<'_>, area: Rect, session: &Session, showing: &Showing, by: Counted<'_>) {
    let theme = canvas.theme;
    let about = by.tokenizer.about();
    let spans = by.cost.map(Cost::text_spans);
    let count = by.cost.map_or_else(|| "…".to_owned(), |cost| counted(cost.tokens, "token"));
    let tint_of = |range: Range<usize>| {
        let Some(spans) = spans else { return theme.text };
        let index = spans.partition_point(|span| span.end <= range.start);
        if spans.get(index).is_some_and(|span| span.start < range.end) {
            theme.tint(index)
        } else {
            theme.bad.crossed_out()
        }
    };
    let limit = about.max_length.zip(by.cost.map(|cost| cost.tokens));
    let tokens =
        Tokens { count: format!("{count} in {}", short_name(&about.name)), limit, stored: None, tint_of: &tint_of };
    draw_with(canvas, area, session, Role::Text, showing, tokens);
}

/// What the pane says and shows of the final tokens.
struct Tokens<'a> {
    count: String,
    /// The most that the model takes, and how many there are.
    limit: Option<(usize, usize)>,
    stored: Option<String>,
    tint_of: &'a dyn Fn(Range<usize>) -> Style,
}

fn draw_with(
    canvas: &mut Canvas<'_>,
    area: Rect,
    session: &Session,
    role: Role,
    showing: &Showing,
    tokens: Tokens<'_>,
) {
    let Some(document) = session.document(role).filter(|_| !area.is_empty()) else { return };
    let theme = canvas.theme;
    let zone = if role == Role::Pair { PAIR_ZONE } else { TEXT_ZONE };
    let Tokens { count, limit, stored, tint_of } = tokens;
    let detail = format!("{} → {count}", counted(document.text().len(), "byte"));
    canvas.pane(
        area,
        if role == Role::Pair { "Second text" } else { "Input" },
        &detail,
        showing.is_focused || showing.is_editing,
    );
    canvas.target(area, zone, usize::MAX);

    if document.text().is_empty() && !showing.is_editing {
        canvas.pen(inside(area)).text("Press e to type a text, o to open a file, or just paste.", theme.quiet);
    }
    let style_of = |range: Range<usize>| emphasised(tint_of(range.clone()), range, showing);
    let has_more = draw_text(canvas, inside(area), &document.editor, zone, showing, style_of);

    // A limit that is only the stored truncation has its own note.
    let is_stored =
        |limit: usize| stored.is_some() && session.tokenizer().about().stored_length.max_length() == Some(limit);
    let limit = limit.filter(|&(limit, count)| count > limit && !is_stored(limit));
    let options = session.options();
    let omits_pair = showing.omits_pair && session.input().pair.is_some();
    let top = document.editor.viewport.get().1;
    let mut in_view = document.text().get(top..).unwrap_or("").chars().take(inside(area).area() as usize);
    let settings = [
        (session.is_text_lent() && !showing.is_editing).then_some("Esc brings your own text back"),
        stored.as_deref(),
        omits_pair.then_some("the second text is left out"),
        in_view.any(is_right_to_left).then_some(LOGICAL_ORDER),
        options.add_special.then_some("template on"),
        (!options.parse_special).then_some("special tokens are read as text"),
    ];
    let over_limit = limit
        .filter(|_| !omits_pair)
        .map(|(limit, count)| format!("{} is over the limit of {}", counted(count, "token"), grouped(limit)));
    let (remarks, style) = match &over_limit {
        _ if role == Role::Pair => (Vec::new(), theme.quiet),
        Some(warning) => (vec![warning.as_str()], theme.bad),
        None if settings.iter().any(Option::is_some) => (settings.into_iter().flatten().collect(), theme.next),
        None => (Vec::new(), theme.quiet),
    };
    canvas.pane_notes(area, remarks.into_iter().chain(more_notes(has_more)), style);
}

/// The style of some text by its token. Text that no token covers is struck out.
pub fn tint_of(theme: Theme, document: &Document, range: Range<usize>) -> Style {
    match document.tokens.index_in(range) {
        Some(index) => theme.tint(index),
        None if document.is_settled() => theme.bad.crossed_out(),
        None => theme.text,
    }
}

fn emphasised(style: Style, range: Range<usize>, showing: &Showing) -> Style {
    let is_highlighted =
        showing.highlight.as_ref().is_some_and(|highlight| highlight.start < range.end && range.start < highlight.end);
    let is_unstable = showing.unstable_from.is_some_and(|from| range.end > from);
    if is_highlighted || is_unstable { style.underlined().bold() } else { style }
}

/// Draws an editor's text. A click reports the byte that it lands on. Returns whether there is more
/// above and below.
pub fn draw_text(
    canvas: &mut Canvas<'_>,
    area: Rect,
    editor: &Editor,
    zone: &'static str,
    showing: &Showing,
    style_of: impl Fn(Range<usize>) -> Style,
) -> [bool; 2] {
    let text = editor.text();
    let height = usize::from(area.height);
    let old_top = editor.viewport.get().1;
    let focus = if showing.is_editing {
        editor.cursor()
    } else {
        showing.highlight.as_ref().map_or(0, |highlight| highlight.start)
    };
    let (rows, focus_row) = rows::around(text, focus, area.width, height);
    let kept_top = rows.iter().position(|row| row.end > old_top).unwrap_or(focus_row);
    let top = kept_top
        .min(focus_row)
        .max((focus_row + 1).saturating_sub(height))
        .min(rows.len().saturating_sub(height.max(1)));
    editor.viewport.set((area.width, rows[top].start));

    for (line, (index, row)) in rows.iter().enumerate().skip(top).take(height).enumerate() {
        let line = row_of(area, line);
        canvas.target(line, zone, rows::offset_at(text, row, u16::MAX));
        let mut pen = canvas.pen(line);
        for glyph in glyphs(text[row.clone()].as_bytes()) {
            let range = row.start + glyph.range.start..row.start + glyph.range.end;
            pen.canvas.target(pen.ahead(glyph.width() as u16), zone, range.start);
            pen.glyph(&glyph, style_of(range));
        }
        if showing.is_editing && index == focus_row {
            canvas.pen(line).skip(rows::column_of(text, row, focus)).place_cursor();
        }
    }
    [rows[top].start > 0, rows.iter().skip(top).take(height).next_back().is_some_and(|row| row.end < text.len())]
}
