//! The Vocabulary pane: search results or the token in play, with its merge tree.

use super::{Pane, WalkScreen};
use crate::tui::{
    canvas::{Canvas, below, inside},
    session::Session,
    vocabulary::{browser, detail},
};
use mergewalk::{explain::hex, text::visible_within};
use ratatui::layout::{Constraint, Layout, Rect};

pub fn draw(screen: &WalkScreen, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
    let (model, inner, quiet) = (session.tokenizer().model(), inside(area), canvas.theme.quiet);
    let is_focused = screen.focus == Pane::Vocabulary && screen.editing.is_none();
    let is_browsing = is_focused || screen.browser.has_query();
    canvas.target(area, browser::ZONE, usize::MAX);

    if let Some((span, walk)) =
        screen.selected_span().zip(screen.walk()).filter(|_| !is_browsing && screen.editing.is_none())
    {
        canvas.pane(area, "Vocabulary", &visible_within(walk.label(&span), 24), false);
        let Some(token) = span.id.and_then(|id| model.vocab().token(id)) else {
            let message = format!("This has no id yet. Its bytes are {}.", hex(walk.label(&span)));
            canvas.paragraph(inner, &message, quiet);
            return;
        };
        let used = detail::draw_facts(canvas, inner, token);
        return detail::draw_tree(canvas, below(inner, used + u16::from(inner.height > 10)), model, token);
    }

    screen.browser.draw_title(&mut canvas.pane_with_open_title(area, "Vocabulary", is_focused));
    let token = screen.browser.selected().and_then(|id| model.vocab().token(id)).filter(|_| model.kind().is_bpe());
    let list_width = if token.is_some() { (inner.width * 5 / 9).min(30) } else { inner.width };
    let [list, tree] =
        Layout::horizontal([Constraint::Length(list_width), Constraint::Fill(1)]).spacing(1).areas(inner);
    screen.browser.draw_list(canvas, list, model.vocab(), is_browsing);
    if let Some(token) = token {
        canvas.pen(tree).text("merge tree", quiet);
        detail::draw_tree(canvas, below(tree, 1), model, token);
    }
}
