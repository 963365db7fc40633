//! Draws the Vocab screen.

use super::{VocabScreen, audit, detail};
use crate::tui::canvas::{Canvas, below, inside, row_of};
use mergewalk::{
    Tokenizer,
    text::{counted, visible_within},
};
use ratatui::layout::{Constraint, Layout, Rect};

pub const BUILDS_ZONE: &str = "builds";

pub fn draw(screen: &VocabScreen, canvas: &mut Canvas<'_>, area: Rect, tokenizer: &Tokenizer) {
    let area = below(area, audit::draw(screen, canvas, area, tokenizer.vocab()));
    if !screen.gaps.is_empty() {
        return audit::draw_gaps(screen, canvas, area);
    }
    let side_width = if area.width >= 60 { area.width * 4 / 9 } else { 0 };
    let [list, side] = Layout::horizontal([Constraint::Fill(1), Constraint::Length(side_width)]).areas(area);
    let builds_height = if tokenizer.model().kind().is_bpe() { side.height / 3 } else { 0 };
    let [token_area, builds] = Layout::vertical([Constraint::Fill(1), Constraint::Length(builds_height)]).areas(side);

    screen.browser.draw_title(&mut canvas.pane_with_open_title(list, "Vocabulary", !screen.builds_are_focused));
    canvas.target(list, "", 0);
    canvas.pane_footnote(list, &format!("by {}", screen.browser.order.name()), canvas.theme.quiet);
    screen.browser.draw_list(canvas, inside(list), tokenizer.vocab(), true);

    let token = screen.browser.selected().and_then(|id| tokenizer.vocab().token(id));
    let inner = canvas.pane(
        token_area,
        "Token",
        &token.map_or_else(String::new, |token| visible_within(token.label(), 40)),
        false,
    );
    if let Some(token) = token {
        let used = detail::draw_facts(canvas, inner, token);
        detail::draw_tree(canvas, below(inner, used + 1), tokenizer.model(), token);
    }
    draw_builds(screen, canvas, builds, tokenizer);
}

fn draw_builds(screen: &VocabScreen, canvas: &mut Canvas<'_>, area: Rect, tokenizer: &Tokenizer) {
    let (theme, built) = (canvas.theme, screen.built_from_selection());
    let count = if screen.study.is_some() { counted(built.len(), "token") } else { "…".to_owned() };
    let inner = canvas.pane(area, "Builds", &count, screen.builds_are_focused);
    if built.is_empty() && screen.study.is_some() && screen.browser.selected().is_some() {
        canvas.paragraph(inner, "No merge takes this token any further.", theme.quiet);
    }
    for (row, index) in screen.builds.window(built.len(), inner.height).enumerate() {
        let Some(tree) = tokenizer.model().merge_tree(built[index]) else { continue };
        let mut pen = canvas.list_row(
            row_of(inner, row),
            BUILDS_ZONE,
            index,
            screen.builds_are_focused && index == screen.builds.selected,
        );
        pen.right_column(&built[index].to_string(), 6, theme.quiet).skip(2);
        for (place, part) in tree.parts.iter().enumerate() {
            let style = if part.id == screen.browser.selected() { theme.accent } else { theme.strong };
            pen.text(if place > 0 { " + " } else { "" }, theme.quiet).token(&part.label, inner.width / 2, style);
        }
    }
}
