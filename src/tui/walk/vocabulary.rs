//! The Vocabulary pane: what bears on the token in play, or the results of a search.

use super::{Pane, WalkScreen};
use crate::tui::{
    canvas::{Canvas, below, inside, row_of, width_of},
    session::Session,
    vocabulary::{browser, detail},
};
use mergewalk::{
    explain::near_misses,
    model::Span,
    text::visible_within,
    vocab::{Token, TokenId},
};
use ratatui::layout::{Constraint, Layout, Rect};

pub const ZONE: &str = "related";

/// From this width on, the tree stands beside the lists instead of under them.
const SIDE_BY_SIDE_FROM: u16 = 60;
const MAX_BUILT: usize = 200;
/// A token and its two halves.
const LEAST_TREE_ROWS: u16 = 3;
const HEADING_WIDTH: u16 = 8;

/// A token that the one in play ends in, nearly was, or can build.
pub struct Related {
    pub id: TokenId,
    heading: &'static str,
    how: String,
    /// The step that makes it, or kept it from being made.
    pub step: Option<usize>,
}

/// The marked span, or at the start what the first step will make.
fn span_in_play(screen: &WalkScreen) -> Option<Span> {
    let first = || screen.walk()?.step_in_short(1, 1)?.made.pop().filter(|_| !screen.conceals_next);
    screen.marked_span().or_else(first).or_else(|| screen.followed_span()).filter(|_| screen.editing.is_none())
}

pub fn related(screen: &WalkScreen, session: &Session) -> Vec<Related> {
    // These would give the next merge away.
    let Some((walk, span)) = screen.walk().zip(span_in_play(screen)).filter(|_| !screen.conceals_next) else {
        return Vec::new();
    };
    let last = walk.final_spans_from(span.at.start).next().filter(|last| last.at != span.at);
    let missed = if last.is_none() { near_misses(walk, span.at.start) } else { Vec::new() }.into_iter();
    let ending = last.and_then(|last| {
        let step = walk.steps_within(last.at.clone()).max();
        let how = step.map_or_else(String::new, |step| format!("at step {step}"));
        Some(Related { id: last.id?, heading: "becomes", how, step })
    });
    let missed =
        missed.map(|miss| Related { id: miss.id, heading: "similar", how: miss.sentence.to_string(), step: miss.step });
    let built = session.lineage().zip(span.id).into_iter().flat_map(|(lineage, id)| {
        lineage.builds(id).iter().take(MAX_BUILT).filter_map(|&whole| lineage.merge_of(whole))
    });
    let built = built.map(|rule| {
        let how = rule.halves.map(|half| detail::label_of(walk.model().vocab(), half)).join(" + ");
        Related { id: rule.result, heading: "used in", how, step: None }
    });
    ending.into_iter().chain(missed).chain(built).collect()
}

pub fn draw(screen: &WalkScreen, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
    let is_focused = screen.focus == Pane::Vocabulary && screen.editing.is_none();
    canvas.target(area, browser::ZONE, usize::MAX);
    if screen.browser.has_query() {
        return draw_search(screen, canvas, area, is_focused, session);
    }
    let model = session.tokenizer().model();
    let quiet = canvas.theme.quiet;
    let Some((span, walk)) = span_in_play(screen).zip(screen.walk()) else {
        let inner = canvas.pane(area, "Vocabulary", "", is_focused);
        canvas.paragraph(
            inner,
            "A token's tree shows here, with the tokens that it builds and its near misses.",
            quiet,
        );
        return;
    };
    let inner = canvas.pane(area, "Vocabulary", &visible_within(walk.label(&span), 24), is_focused);
    let Some(token) = span.id.and_then(|id| model.vocab().token(id)) else {
        let message = format!("This has no id yet. Its bytes are {}.", detail::hex_bytes(walk.label(&span)));
        canvas.paragraph(inner, &message, quiet);
        return;
    };

    let related = related(screen, session);
    let (tree, list) = if inner.width >= SIDE_BY_SIDE_FROM {
        let [left, list] = Layout::horizontal([Constraint::Fill(3), Constraint::Fill(4)]).spacing(2).areas(inner);
        let under_facts = below(left, detail::draw_facts(canvas, left, token) + u16::from(left.height > 10));
        (if related.is_empty() { list } else { under_facts }, list)
    } else {
        let rest = below(inner, detail::draw_facts(canvas, inner, token));
        let tree_rows =
            model.merge_tree(token.id()).map_or(0, |tree| tree.rows().take(rest.height.into()).count() as u16);
        let missed = related.iter().filter(|each| each.heading == "similar").count() as u16;
        let least = (missed + 1).min(rest.height.saturating_sub(LEAST_TREE_ROWS).max(1));
        let list_rows = rest.height.saturating_sub(tree_rows).max(least).min(related.len() as u16).min(rest.height);
        let height =
            Some(tree_rows.min(rest.height - list_rows)).filter(|&rows| rows >= tree_rows.min(LEAST_TREE_ROWS));
        let tree = Rect { height: height.unwrap_or(0), ..rest };
        (tree, below(rest, tree.height))
    };
    detail::draw_tree(canvas, tree, model, token);
    let selected = is_focused.then_some(screen.related.selected.min(related.len().saturating_sub(1)));
    draw_related(screen, canvas, list, &related, selected, session);
    if let Some(related) = selected.and_then(|index| related.get(index)) {
        let way =
            related.step.map_or("Enter opens it in Vocab".to_owned(), |step| format!("Enter goes to step {step}"));
        canvas.pane_notes(area, [way.as_str()], quiet);
    }
}

fn draw_related(
    screen: &WalkScreen,
    canvas: &mut Canvas<'_>,
    area: Rect,
    related: &[Related],
    selected: Option<usize>,
    session: &Session,
) {
    let theme = canvas.theme;
    let vocab = session.tokenizer().vocab();
    let window = match selected {
        Some(_) => screen.related.window(related.len(), area.height),
        None => 0..related.len().min(area.height.into()),
    };
    let label_of =
        |each: &Related| visible_within(vocab.token(each.id).map_or(&[], Token::label), usize::from(area.width / 3));
    let label_width = related[window.clone()].iter().map(|each| width_of(&label_of(each)) + 1).max().unwrap_or(0);
    for (row, index) in window.enumerate() {
        let each = &related[index];
        let mut pen = canvas.list_row(row_of(area, row), ZONE, index, selected == Some(index));
        let is_first = row == 0 || related[index - 1].heading != each.heading;
        pen.column(if is_first { each.heading } else { "" }, HEADING_WIDTH, theme.quiet);
        pen.column(&label_of(each), label_width, if each.heading == "similar" { theme.next } else { theme.strong });
        pen.clipped(&each.how, area.width, theme.text);
        if area.width >= 46 {
            pen.flush_right(&format!(" id {}", each.id), theme.quiet);
        }
    }
}

fn draw_search(screen: &WalkScreen, canvas: &mut Canvas<'_>, area: Rect, is_focused: bool, session: &Session) {
    let model = session.tokenizer().model();
    let inner = inside(area);
    let quiet = canvas.theme.quiet;
    screen.browser.draw_title(&mut canvas.pane_with_open_title(area, "Vocabulary", is_focused));
    let token = screen.browser.selected().and_then(|id| model.vocab().token(id)).filter(|_| model.kind().is_bpe());
    let list_width = if token.is_some() { (inner.width / 2).min(30) } else { inner.width };
    let [list, tree] =
        Layout::horizontal([Constraint::Length(list_width), Constraint::Fill(1)]).spacing(1).areas(inner);
    screen.browser.draw_list(canvas, list, session);
    if let Some(token) = token {
        canvas.pen(tree).text("merge tree", quiet);
        detail::draw_tree(canvas, below(tree, 1), model, token);
    }
}
