//! Draws the Lattice: each candidate token as an arc over its letters, and under them the best score so far.

use super::search::{LatticeView, Search};
use crate::tui::{
    canvas::{Canvas, below, inside, row_of, width_of},
    walk::{Pane, WalkScreen, tokens},
    widgets::candidates,
};
use mergewalk::{
    Stepper,
    model::{Edge, ModelKind},
    text::{counted, visible, visible_within},
    vocab::Token,
};
use ratatui::{
    layout::{Constraint, Layout, Rect},
    style::Style,
};

/// For the word `best` before the scores.
const GUTTER: u16 = 4;
/// The borders, the letters, the best scores and the sentence.
const ROWS_BESIDE_ARCS: u16 = 2 + 2 + tokens::SENTENCE_ROWS;
const LEAST_LIST_HEIGHT: u16 = 4;
const WIDEST_COLUMN: usize = 12;

/// One search as it is drawn.
struct Picture<'a> {
    walk: &'a Stepper,
    search: &'a Search,
    /// The position that the search has reached, and the part of the way back that it has taken.
    reached: usize,
    way_back: &'a [Edge],
    is_scored: bool,
}

impl LatticeView {
    fn picture<'a>(&'a self, walk: &'a Stepper) -> Option<Picture<'a>> {
        let search = self.search.as_ref().filter(|search| search.lattice.at.end <= walk.text().len())?;
        let (reached, way_back) = search.after(self.step);
        Some(Picture { walk, search, reached, way_back, is_scored: walk.model().kind() == ModelKind::Unigram })
    }

    /// Draws at the top of `within`, and returns the rows that it took.
    pub fn draw(&self, screen: &WalkScreen, canvas: &mut Canvas<'_>, within: Rect) -> u16 {
        let theme = canvas.theme;
        let Some(picture) = screen.walk().and_then(|walk| self.picture(walk)) else {
            let inner = canvas.pane(within, "Lattice", "", true);
            let message = match (&screen.walker.error, screen.walk()) {
                (Some(error), _) => error.to_string(),
                (None, Some(_)) => "There is no word here that is short enough to draw.".to_owned(),
                (None, None) => "Preparing the walk…".to_owned(),
            };
            canvas.paragraph(inner, &message, theme.quiet);
            return within.height;
        };
        let room = within.height.saturating_sub(if screen.why.is_some() { within.height / 2 } else { 0 });
        let rows = picture.rows(usize::from(room.saturating_sub(ROWS_BESIDE_ARCS)));
        let height = (rows.len() as u16 + ROWS_BESIDE_ARCS).min(room);
        let area =
            Rect { height: if within.height < height + LEAST_LIST_HEIGHT { within.height } else { height }, ..within };
        let mut title = canvas.pane_with_open_title(area, "Lattice", screen.focus == Pane::Tokens);
        tokens::draw_badge(&mut title, picture.walk);
        screen.playback.draw(&mut title, self.step, self.step_count());
        title.text(&format!(" {} ", counted(picture.search.lattice.edges().len(), "candidate")), theme.quiet);

        let inner = inside(area);
        let graph = Rect { height: inner.height.saturating_sub(tokens::SENTENCE_ROWS), ..inner };
        let is_clipped = picture.draw_graph(canvas, graph, &rows);
        canvas.paragraph(below(inner, graph.height), &picture.narration(), theme.text);
        let hidden = picture.search.lattice.edges().len() - rows.iter().map(Vec::len).sum::<usize>();
        let notes = [
            (hidden > 0).then(|| format!("no room for {}", counted(hidden, "arc"))),
            is_clipped.then(|| "it scrolls as you step".to_owned()),
            (picture.search.lattice.at.len() < picture.walk.text().len()).then(|| "] next word".to_owned()),
        ];
        canvas.pane_notes(area, notes.iter().flatten().map(String::as_str), theme.quiet);
        area.height
    }

    /// The tokens that end at the position reached, beside the best whole paths.
    pub fn draw_lists(&self, walk: &Stepper, canvas: &mut Canvas<'_>, area: Rect) {
        let Some(picture) = self.picture(walk).filter(|_| !area.is_empty()) else { return };
        let [left, right] = Layout::horizontal([Constraint::Fill(1); 2]).areas(area);
        let inner = canvas.pane(left, candidates::TITLE, "tokens that end here", false);
        picture.draw_arrivals(canvas, inner);
        let inner = canvas.pane(right, "Best paths", "from the start to here", false);
        let so_far = walk.lattice(picture.search.lattice.at.start..picture.reached);
        let count = if so_far.at.is_empty() { 0 } else { inner.height.into() };
        let mut paths = walk.best_paths(&so_far, count);
        // A path that is best so far is marked even if the word's best path will not follow it.
        for (index, path) in paths.iter_mut().enumerate().filter(|_| picture.is_scored) {
            path.chosen = index == 0;
        }
        candidates::draw_paths(walk, canvas, inner, &paths);
    }
}

impl Picture<'_> {
    fn label(&self, edge: &Edge) -> String {
        let token = edge.id().and_then(|id| self.walk.model().vocab().token(id));
        token.map_or_else(|| "(unknown)".to_owned(), |token| visible_within(Token::label(token), 24))
    }

    /// Other models have no scores, so their lattice counts tokens.
    fn number(&self, score: f64, places: usize) -> String {
        if self.is_scored { format!("{score:.places$}") } else { score.abs().to_string() }
    }

    /// The arcs in at most `most` rows from the bottom up, short ones lowest. If some do not fit, the best path still does.
    fn rows(&self, most: usize) -> Vec<Vec<&Edge>> {
        let stack = |favours_best: bool| {
            let mut edges = Vec::from_iter(self.search.lattice.edges());
            edges.sort_by_key(|edge| {
                (!(favours_best && self.search.way_back.contains(edge)), self.columns_of(edge).len(), edge.at().start)
            });
            let mut rows = Vec::<Vec<&Edge>>::new();
            for edge in edges {
                let is_apart = |other: &&Edge| other.at().end <= edge.at().start || edge.at().end <= other.at().start;
                // One row more than there is room for is enough to tell that they do not fit.
                let has_room = rows.len() <= most;
                match rows.iter_mut().find(|row| row.iter().all(is_apart)) {
                    Some(row) => row.push(edge),
                    None => rows.extend(has_room.then(|| vec![edge])),
                }
            }
            rows
        };
        let mut rows = Some(stack(false)).filter(|rows| rows.len() <= most).unwrap_or_else(|| stack(true));
        rows.truncate(most);
        rows
    }

    /// The indices of the letters that an edge covers.
    fn columns_of(&self, edge: &Edge) -> std::ops::Range<usize> {
        let index_of = |offset| self.search.positions.partition_point(|&position| position < offset);
        index_of(edge.at().start)..index_of(edge.at().end)
    }

    /// Returns whether it is wider than `area`.
    fn draw_graph(&self, canvas: &mut Canvas<'_>, area: Rect, rows: &[Vec<&Edge>]) -> bool {
        let theme = canvas.theme;
        let Search { lattice, positions, .. } = self.search;
        let room = usize::from(area.width.saturating_sub(GUTTER));
        let letters = Vec::from_iter(positions.windows(2).map(|two| visible(&self.walk.text()[two[0]..two[1]])));
        let roomy = (room / letters.len().max(1)).min(WIDEST_COLUMN);
        let mut xs = vec![0];
        for (letter, &end) in letters.iter().zip(&positions[1..]) {
            let own = lattice.edges_into(end).last().map_or(0, |edge| self.number(edge.score, 1).len() + 2);
            let best = lattice.best_score(end).map_or(0, |score| self.number(score, 1).len() + 1);
            xs.push(xs[xs.len() - 1] + own.max(best).max(usize::from(width_of(letter)) + 2).max(roomy));
        }
        let width = xs[letters.len()];
        let focus = self.way_back.last().map_or(self.reached, |edge| edge.at().start);
        let scroll = xs[positions.partition_point(|&position| position < focus)]
            .saturating_sub(room * 2 / 3)
            .min(width.saturating_sub(room));
        let graph = Rect { x: area.x + GUTTER.min(area.width), width: room as u16, ..area };
        let from_bottom =
            |row: usize| row_of(graph, usize::from(area.height).checked_sub(row + 1).unwrap_or(usize::MAX));
        let mut write = |row: usize, x: usize, text: &str, style: Style| {
            // What has scrolled out on the left is cut off a character at a time.
            let mut column = x;
            let shown = text.trim_start_matches(|c: char| {
                let is_hidden = column < scroll;
                column += if is_hidden { usize::from(width_of(c.encode_utf8(&mut [0; 4]))) } else { 0 };
                is_hidden
            });
            canvas.pen(from_bottom(row)).skip(column.saturating_sub(scroll).min(room) as u16).text(shown, style);
        };
        for (index, letter) in letters.iter().enumerate() {
            let end = positions[index + 1];
            write(1, (xs[index] + xs[index + 1] - usize::from(width_of(letter))) / 2, letter, theme.strong);
            if end <= self.reached {
                let score = lattice.best_score(end).map_or_else(|| "-".to_owned(), |score| self.number(score, 1));
                let is_new = end == self.reached && self.way_back.is_empty();
                write(
                    0,
                    xs[index + 1] - score.len(),
                    &score,
                    if is_new { theme.filled(theme.next) } else { theme.accent },
                );
            }
        }
        for (row, edge) in rows.iter().enumerate().flat_map(|(row, edges)| edges.iter().map(move |edge| (row, *edge))) {
            let columns = self.columns_of(edge);
            let end = edge.at().end;
            let wins = lattice.best_edge(end) == Some(edge);
            let (is_heavy, style) = match end.cmp(&self.reached) {
                _ if self.way_back.contains(edge) => (true, theme.good.bold()),
                std::cmp::Ordering::Equal if self.way_back.is_empty() => {
                    (wins, if wins { theme.next.bold() } else { theme.accent })
                }
                std::cmp::Ordering::Greater => (false, theme.quiet),
                _ => (false, if wins { theme.text } else { theme.quiet }),
            };
            write(
                row + 2,
                xs[columns.start],
                &self.arc(edge, xs[columns.end] - xs[columns.start], columns.len(), is_heavy),
                style,
            );
        }
        let label = if self.is_scored { "best" } else { "min" };
        canvas.pen(row_of(area, usize::from(area.height).wrapping_sub(1))).text(label, theme.quiet);
        width > room
    }

    /// `╭─ straw -9.2 ─╮` in `width` columns. The letters below spell the token where its label does not fit.
    fn arc(&self, edge: &Edge, width: usize, letters: usize, is_heavy: bool) -> String {
        let score = if self.is_scored { self.number(edge.score, 1) } else { String::new() };
        let label = if letters > 1 || edge.id().is_none() { self.label(edge) } else { String::new() };
        let whole = [label, score.clone()].join(" ").trim().to_owned();
        let fits = |text: &String| usize::from(width_of(text)) + 2 <= width && !text.trim().is_empty();
        let text = [format!(" {whole} "), whole, score].into_iter().find(fits).unwrap_or_default();
        let spare = width.saturating_sub(usize::from(width_of(&text)) + 2);
        let [left, line, right] = if is_heavy { ["┏", "━", "┓"] } else { ["╭", "─", "╮"] };
        format!("{left}{}{text}{}{right}", line.repeat(spare / 2), line.repeat(spare - spare / 2))
    }

    fn narration(&self) -> String {
        let lattice = &self.search.lattice;
        let so_far = visible_within(&self.walk.text()[lattice.at.start..self.reached], 24);
        let path = || Vec::from_iter(self.search.way_back.iter().rev().map(|edge| self.label(edge))).join(" ");
        match (self.way_back.last(), lattice.best_edge(self.reached).zip(lattice.best_score(self.reached))) {
            (Some(_), Some((_, score))) if self.way_back.len() == self.search.way_back.len() => match self.is_scored {
                true => format!("Back at the start. The best path is {}, and scores {score:.2}.", path()),
                false => format!("The shortest path is {}. This model does not search for it, and may give another.", path()),
            },
            (Some(edge), _) => format!("Going back from the end: the best path to here ends in {}, so that is taken.", self.label(edge)),
            (None, _) if self.reached == lattice.at.start && self.is_scored => {
                "Each arc is a token with its score, and a path scores their sum. Press → to find the best path to each position.".to_owned()
            }
            (None, _) if self.reached == lattice.at.start => "Each arc is a token. Press → to find the fewest tokens that reach each position.".to_owned(),
            (None, Some((edge, score))) => {
                let count = counted(lattice.edges_into(self.reached).len(), "candidate");
                let size = if self.is_scored { format!("scores {score:.2}") } else { format!("has {}", counted(score.abs() as usize, "token")) };
                format!("Of {count}, {} ends the best path through {so_far}, which {size}.", self.label(edge))
            }
            (None, None) => format!("No path spells {so_far}."),
        }
    }

    fn draw_arrivals(&self, canvas: &mut Canvas<'_>, area: Rect) {
        let theme = canvas.theme;
        let lattice = &self.search.lattice;
        let end = self.way_back.last().map_or(self.reached, |edge| edge.at().end);
        let mut arrivals = Vec::from_iter(
            lattice.edges_into(end).iter().filter_map(|edge| Some((edge, lattice.score_through(edge)?))),
        );
        arrivals.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        let label_width = area.width.saturating_sub(2 + 23).min(20);
        let list = below(area, u16::from(area.height > 2));
        let mut line = |place: Rect, sign: &str, cells: [&str; 4], style| {
            let mut pen = canvas.pen(place);
            pen.text(sign, style).column(cells[0], label_width, style).right_column(cells[1], 7, style);
            pen.right_column(cells[2], 8, style).right_column(cells[3], 8, style);
        };
        line(
            Rect { height: area.height - list.height, ..area },
            "  ",
            ["token", "before", "+ own", "= total"],
            theme.quiet,
        );
        for (row, &(edge, total)) in arrivals.iter().enumerate() {
            let [before, own, total] = [lattice.best_score(edge.at().start).unwrap_or(0.0), edge.score, total]
                .map(|score| self.number(score, 2));
            let (sign, style) = if row == 0 { ("▶ ", theme.next.bold()) } else { ("  ", theme.text) };
            line(row_of(list, row), sign, [&self.label(edge), &before, &own, &total], style);
        }
    }
}
