//! The steps of a walk as a Markdown table.

use crate::{
    Stepper,
    model::{Span, Step},
    text::visible,
};

/// A table of every step from step 0, then the final tokens and ids.
pub fn markdown(mut walk: Stepper) -> String {
    walk.seek(0);
    let mut out = String::from("| step | rank | at | from | to | id |\n|---:|---:|---:|---|---|---|\n");
    while let Some(step) = walk.merge() {
        let rank = step.rank.map_or_else(|| step.kind.name().to_owned(), |rank| rank.to_string());
        let from = taken(&walk, &step);
        let made = tokens(&walk, step.made.iter().cloned(), " ");
        let ids = ids(step.made.iter().filter_map(|span| span.id));
        out += &format!("| {} | {rank} | {} | {from} | {made} | {ids} |\n", walk.position(), step.source.start);
    }
    out + &format!("\nTokens: {}\n\nIds: {}\n", tokens(&walk, walk.spans(), " "), ids(walk.final_ids()))
}

fn taken(walk: &Stepper, step: &Step) -> String {
    match &step.joined {
        Some(halves) => tokens(walk, halves.iter().cloned(), " + "),
        None => code(walk.text().get(step.at.clone()).unwrap_or_default()),
    }
}

fn tokens(walk: &Stepper, spans: impl Iterator<Item = Span>, separator: &str) -> String {
    spans.map(|span| code(walk.label(&span))).collect::<Vec<_>>().join(separator)
}

fn ids(ids: impl Iterator<Item = u32>) -> String {
    ids.map(|id| id.to_string()).collect::<Vec<_>>().join(" ")
}

/// Renderers disagree on pipes and backticks within a code span in a table, but not on entities.
fn code(bytes: &[u8]) -> String {
    let text = visible(bytes);
    if !text.is_empty() && !text.contains(['|', '`']) {
        return format!("`{text}`");
    }
    let escape = |c: char| if c.is_ascii_punctuation() { format!("&#{};", c as u32) } else { c.to_string() };
    format!("<code>{}</code>", text.chars().map(escape).collect::<String>())
}
