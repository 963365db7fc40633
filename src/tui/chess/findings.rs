//! The sentences under the tokens: on the whole game at its start, and then on each move.

use super::{
    ChessScreen,
    analysis::{Analysis, StackRow},
};
use crate::tui::{
    canvas::{Canvas, below},
    theme::Theme,
    widgets::chips::Mark,
};
use mergewalk::{
    chess::{Inspection, Naming},
    explain::{Finding, FindingKind},
    text::{counted, grouped, visible, visible_within},
};
use ratatui::{layout::Rect, style::Style};

/// A sentence in styled stretches.
type Line = Vec<(String, Style)>;

pub fn draw(screen: &ChessScreen, analysis: &Analysis, row: &StackRow, canvas: &mut Canvas<'_>, area: Rect) {
    let theme = canvas.theme;
    let lines = match (&row.seen, screen.ply()) {
        (Err(error), _) => vec![marked("✗", theme.bad, error.clone(), theme)],
        (Ok(seen), _) if seen.position(0).is_some() => on_position(screen, seen, theme),
        (Ok(seen), None) => on_game(screen, analysis, row, seen, theme),
        (Ok(seen), Some(ply)) => on_move(screen, analysis, seen, ply, theme),
    };
    let lines = Vec::from_iter(screen.shows_next.then(|| on_next(screen, row, theme)).into_iter().chain(lines));
    let false_flag = analysis.entry.false_flag.as_ref().filter(|fault| screen.ply().is_none_or(|ply| ply == fault.ply));
    let stop = analysis
        .entry
        .stop
        .as_ref()
        .filter(|fault| screen.step == 0 || screen.step >= analysis.entry.len().min(fault.ply + 1));
    let fault = false_flag.or(stop).map(|fault| {
        let mut sentence = format!("{}.", fault.reason);
        if let Some(first) = sentence.get_mut(..1) {
            first.make_ascii_uppercase();
        }
        marked("✗", theme.bad, sentence, theme)
    });
    let advice = (screen.step == 0 && analysis.entry.len() > 0)
        .then(|| vec![("Press → for a move, ] for a token, or n for the next fault.".into(), theme.quiet)]);

    // What the tokenizer does comes first, but the game's own fault must stay whole.
    let kept = draw_lines(canvas, Rect { height: 0, ..area }, fault.as_slice());
    let above = Rect { height: area.height.saturating_sub(kept), ..area };
    let used = draw_lines(canvas, above, &lines).min(above.height);
    draw_lines(canvas, below(area, used), &fault.into_iter().chain(advice).collect::<Vec<_>>());
}

/// Returns the rows that they need.
fn draw_lines(canvas: &mut Canvas<'_>, area: Rect, lines: &[Line]) -> u16 {
    lines.iter().fold(0, |used: u16, line| {
        used.saturating_add(canvas.flow(below(area, used), line.iter().map(|(text, style)| (text.as_str(), *style))))
    })
}

fn marked(mark: &str, style: Style, text: String, theme: Theme) -> Line {
    vec![(format!("{mark} "), style.bold()), (text, theme.text)]
}

/// The sign that a sentence shares with the token that it is about.
pub fn mark(kind: FindingKind, theme: Theme) -> Mark {
    let (word, style) = match kind {
        FindingKind::UnknownToken => ("?", theme.bad),
        FindingKind::Straddles => ("&", theme.next),
        FindingKind::DroppedPunctuation => ("·", theme.quiet),
        _ => ("!", theme.bad),
    };
    Mark { word, style }
}

fn of_finding(finding: &Finding, theme: Theme) -> Line {
    let Mark { word, style } = mark(finding.kind, theme);
    let parts = finding
        .problem
        .parts()
        .map(|(text, is_token)| (text.to_owned(), if is_token { style.bold() } else { theme.text }));
    [(format!("{word} "), style.bold())].into_iter().chain(parts).collect()
}

fn on_game(screen: &ChessScreen, analysis: &Analysis, row: &StackRow, seen: &Inspection, theme: Theme) -> Vec<Line> {
    let with_count = |(finding, plies): &(Finding, Vec<usize>)| {
        let mut line = of_finding(finding, theme);
        line.extend(
            (plies.len() > 1)
                .then(|| (format!(" This happens in {}.", counted(plies.len() - 1, "more move")), theme.quiet)),
        );
        line
    };
    let past = seen.ply_past(screen.context).filter(|_| analysis.entry.len() > 0).map(|ply| {
        let number = analysis.entry.game.move_number(ply);
        let san = analysis.san.move_text(ply).unwrap_or("");
        marked(
            "!",
            theme.next,
            format!("The context of {} tokens runs out at {number}{san}.", grouped(screen.context)),
            theme,
        )
    });
    let mut lines: Vec<_> = past.into_iter().chain(row.summary.iter().map(with_count)).collect();
    if let Some((_, decoded)) = seen.departure().filter(|_| row.summary.is_empty()) {
        lines.push(departs(decoded, theme));
    } else if lines.is_empty() && seen.round_trips() && analysis.entry.len() > 0 && analysis.entry.fault().is_none() {
        lines.push(marked("✓", theme.good, "Nothing is lost: decoding gives this game back exactly.".into(), theme));
    }
    lines
}

fn on_position(screen: &ChessScreen, seen: &Inspection, theme: Theme) -> Vec<Line> {
    let Some((bytes, places)) = seen.position(screen.step) else { return Vec::new() };
    let on_token = screen.token.and_then(|index| {
        let token = seen.tokens().get(index)?;
        let part = token.part?;
        let what = if seen.squares_named(index).is_empty() {
            format!("is in the field `{part}`")
        } else {
            format!("is what stands on {part}")
        };
        let place = format!("Token {} of {}", index % places.len() + 1, places.len());
        Some(marked("›", theme.accent, format!("{place}, id {}, {what}.", token.id), theme))
    });
    on_token
        .into_iter()
        .chain([marked("FEN", theme.quiet, seen.transcript().text()[bytes].to_owned(), theme)])
        .collect()
}

fn departs(decoded: &str, theme: Theme) -> Line {
    let decoded = visible_within(decoded.as_bytes(), 24);
    marked("≠", theme.bad, format!("Decoding does not give the text back: it gives {decoded}"), theme)
}

fn on_next(screen: &ChessScreen, row: &StackRow, theme: Theme) -> Line {
    const LISTED: usize = 24;
    let Some(next) = screen.next() else {
        return marked("$", theme.accent, format!("No legal move in {} goes on from here.", row.writing_name()), theme);
    };
    let tokens = next.ids.iter().take(LISTED).filter_map(|&id| row.tokenizer.vocab().token(id));
    let tokens =
        String::from_iter(tokens.map(|token| format!(" {token}"))) + if next.ids.len() > LISTED { " …" } else { "" };
    let lead = match next.ids.len() {
        0 => "The game is over, so no token may come next.".to_owned(),
        count => format!("{} may come next:", counted(count, "token")),
    };
    [marked("$", theme.accent, lead, theme), vec![(tokens, theme.strong)]].concat()
}

fn on_move(screen: &ChessScreen, analysis: &Analysis, seen: &Inspection, ply: usize, theme: Theme) -> Vec<Line> {
    let mut lines: Vec<_> = screen.token.and_then(|token| on_token(seen, token, theme)).into_iter().collect();
    if screen.token.is_some() && screen.token == screen.selected_row().and_then(|row| row.dead_end) {
        lines.iter_mut().for_each(|line| line.push((" With it, no legal move is left.".into(), theme.bad)));
    }
    let findings = seen.findings(ply);
    lines.extend(findings.iter().map(|finding| of_finding(finding, theme)));
    if let Some(past) = seen.ply_past(screen.context).filter(|&past| past <= ply) {
        let seen_of_it =
            if past == ply && seen.tokens_of(ply).start < screen.context { "only part of" } else { "none of" };
        let text =
            format!("With a context of {} tokens, the model sees {seen_of_it} this move.", grouped(screen.context));
        lines.insert(lines.len().min(1), marked("!", theme.next, text, theme));
    }
    let written = seen.transcript().move_text(ply).unwrap_or("");
    if let Some(respelled) = analysis.entry.respelled.iter().find(|respelled| respelled.ply == ply) {
        let own = visible(respelled.written.as_bytes());
        lines.push(marked(
            "!",
            theme.next,
            format!("The move was written as {own}, but its notation spells it {}.", respelled.usual),
            theme,
        ));
    }
    let decoded = seen.decoded(ply);
    let tokens = counted(seen.tokens_of(ply).len(), "token");
    let is_at_fault =
        ply >= analysis.entry.game.plies().len() || analysis.entry.fault().is_some_and(|fault| fault.ply == ply);
    let departure = seen.departure().filter(|&(at, _)| at == ply && decoded == written);
    lines.push(if let Some((_, decoded)) = departure {
        departs(decoded, theme)
    } else if decoded == written {
        let (mark, style) = if is_at_fault { ("·", theme.quiet) } else { ("✓", theme.good) };
        marked(mark, style, format!("{written} takes {tokens}, and decodes to itself."), theme)
    } else {
        let decoded = if decoded.is_empty() { "nothing".into() } else { visible(decoded.as_bytes()) };
        marked("≠", theme.bad, format!("{written} takes {tokens}, and decodes to {decoded}."), theme)
    });
    lines
}

fn on_token(seen: &Inspection, index: usize, theme: Theme) -> Option<Line> {
    let token = seen.tokens().get(index)?;
    let named = seen.squares_named(index);
    let whole: Vec<_> =
        named.iter().filter(|(_, how)| *how == Naming::Whole).map(|(square, _)| square.to_string()).collect();
    let names = match (whole.is_empty(), named.first().zip(named.get(1))) {
        (false, _) => format!("names {}", whole.join(" and ")),
        (true, Some(((first, _), (second, _)))) if first.file() == second.file() => "names only a file".into(),
        (true, Some(_)) => "names only a rank".into(),
        (true, None) => {
            token.part.map_or("is not a square of the board".into(), |part| format!("spells the part `{part}`"))
        }
    };
    let place = format!("Token {} of {}", grouped(index + 1), grouped(seen.tokens().len()));
    Some(marked("›", theme.accent, format!("{place}, id {}, {names}.", token.id), theme))
}
