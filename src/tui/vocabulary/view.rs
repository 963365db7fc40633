//! Draws the Vocab screen.

use super::{VocabScreen, audit, browser::Listing, detail};
use crate::tui::{
    canvas::{Canvas, below, inside, row_of, width_of},
    session::Session,
};
use mergewalk::{
    explain::why_seldom_made,
    text::{counted, grouped, visible_within},
    vocab::{Token, Vocab},
};
use ratatui::layout::{Constraint, Layout, Margin, Rect};

pub const BUILDS_ZONE: &str = "builds";

/// Land and Bartolo test the lowest 2% of tokens.
const SUSPECT_ONE_IN: usize = 50;

pub fn draw(screen: &VocabScreen, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
    let model = session.tokenizer().model();
    let vocab = session.tokenizer().vocab();
    let above = match screen.finding {
        Some(_) => audit::draw(screen, canvas, area),
        None => draw_roles(screen, canvas, area, vocab),
    };
    let area = below(area, above);
    if !screen.gaps.is_empty() {
        return audit::draw_gaps(screen, canvas, area);
    }
    let side_width = if area.width >= 60 { area.width * 2 / 5 } else { 0 };
    let [list, side] = Layout::horizontal([Constraint::Fill(1), Constraint::Length(side_width)]).areas(area);
    let builds_height = if model.kind().is_bpe() { side.height / 3 } else { 0 };
    let [token_area, builds] = Layout::vertical([Constraint::Fill(1), Constraint::Length(builds_height)]).areas(side);
    draw_list(screen, canvas, list, session);

    let token = screen.browser.selected().and_then(|id| vocab.token(id));
    let label = token.map_or_else(String::new, |token| visible_within(token.label(), 40));
    let inner = canvas.pane(token_area, "Token", &label, false);
    if let Some(token) = token {
        let mut used = detail::draw_facts(canvas, inner, token);
        used += draw_training(screen, canvas, below(inner, used), token, session).unwrap_or(0);
        detail::draw_tree(canvas, below(inner, used + 1), model, token);
    }
    draw_builds(screen, canvas, builds, session);
}

/// Says why a token that seems little trained is seldom made, and returns the rows that this took.
fn draw_training(
    screen: &VocabScreen,
    canvas: &mut Canvas<'_>,
    area: Rect,
    token: Token<'_>,
    session: &Session,
) -> Option<u16> {
    let vocab = session.tokenizer().vocab();
    let place = screen
        .browser
        .undertraining
        .as_ref()?
        .place(token.id())
        .filter(|&place| place <= vocab.len().div_ceil(SUSPECT_ONE_IN))?;
    let why = why_seldom_made(vocab, session.lineage()?, token);
    let used = canvas.paragraph(area, &format!("Seems under-trained (place {}).", grouped(place)), canvas.theme.next);
    Some(used + canvas.sentence(below(area, used), &why))
}

/// Writes BOS, EOS, PAD and UNK at the top of `within`, and returns the rows that they took.
fn draw_roles(screen: &VocabScreen, canvas: &mut Canvas<'_>, within: Rect, vocab: &Vocab) -> u16 {
    let theme = canvas.theme;
    let area = Rect { height: within.height.min(2), ..within }.inner(Margin::new(2, 0));
    let mut row = 0;
    let mut x = 0;
    for role in screen.roles.iter().flatten() {
        let label = role.id.map_or_else(String::new, |id| detail::label_of(vocab, Some(id)) + " ");
        let guessed = if role.is_guessed { " (guessed)" } else { "" };
        let remark = role.id.map_or("none".to_owned(), |id| format!("id {id}{guessed}"));
        let width = width_of(role.name) + 1 + width_of(&label) + width_of(&remark);
        if x > 0 && x + width > area.width {
            row += 1;
            x = 0;
        }
        let mut pen = canvas.pen(row_of(area, row));
        pen.skip(x).text(role.name, theme.accent.bold()).skip(1).text(&label, theme.text).text(&remark, theme.quiet);
        x += width + 3;
    }
    (row as u16 + 1).min(area.height)
}

fn draw_list(screen: &VocabScreen, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
    let theme = canvas.theme;
    let browser = &screen.browser;
    let mut inner = inside(area);
    let (title, order) = match browser.listing {
        Listing::Tokens(order) => ("Vocabulary", order.name()),
        Listing::Undertrained => ("Vocabulary", "training, the least first"),
        Listing::Merges(column) => ("Merges", column.name()),
    };
    browser.draw_title(&mut canvas.pane_with_open_title(area, title, !screen.builds_are_focused));
    canvas.target(area, "", 0);
    canvas.pane_footnote(area, &format!("by {order}"), theme.quiet);
    if !browser.filters.is_empty() {
        let names: Vec<_> = browser.filters.iter().map(|filter| filter.name.as_str()).collect();
        let hidden = match browser.filtered_out {
            count @ 1.. if browser.has_query() => format!(", which hides {} of the matches", grouped(count)),
            _ => String::new(),
        };
        inner = below(inner, canvas.paragraph(inner, &format!("Only {}{hidden}.", names.join(" and ")), theme.next));
    }
    browser.draw_list(canvas, inner, session);
}

fn draw_builds(screen: &VocabScreen, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
    let theme = canvas.theme;
    let built = screen.built(session);
    let vocab = session.tokenizer().vocab();
    let Some(lineage) = session.lineage() else {
        canvas.pane(area, "Builds", "…", false);
        return;
    };
    let inner = canvas.pane(area, "Builds", &counted(built.len(), "longer token"), screen.builds_are_focused);
    if built.is_empty() && screen.browser.selected().is_some() {
        canvas.paragraph(inner, "No merge takes this token any further.", theme.quiet);
    }
    for (row, index) in screen.builds.window(built.len(), inner.height).enumerate() {
        let Some(rule) = lineage.merge_of(built[index]) else { continue };
        let is_selected = screen.builds_are_focused && index == screen.builds.selected;
        let mut pen = canvas.list_row(row_of(inner, row), BUILDS_ZONE, index, is_selected);
        pen.column(&format!("id {}", rule.result), 10, theme.quiet);
        for (place, half) in rule.halves.into_iter().enumerate() {
            let style = if half == screen.browser.selected() { theme.accent } else { theme.strong };
            pen.text(if place > 0 { " + " } else { "" }, theme.quiet).clipped(
                &detail::label_of(vocab, half),
                inner.width / 2,
                style,
            );
        }
    }
}
