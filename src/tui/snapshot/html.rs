//! A screen as a page without scripts.

use super::{FONTS, Run, columns_of, escape, rows, runs};
use ratatui::buffer::{Buffer, Cell};

pub fn of(buffer: &Buffer, paper: &str) -> String {
    let lines: String = rows(buffer).map(|row| runs(row).iter().map(span).collect::<String>() + "\n").collect();
    format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>mergewalk</title>
<style>
body {{ margin: 14px; background: {paper} }}
pre {{ font: 15px/1.16 {FONTS}; font-variant-ligatures: none; unicode-bidi: bidi-override }}
i {{ display: inline-block; width: 1ch; font-style: normal; text-decoration: inherit }}
i.wide {{ width: 2ch }}
</style>
<pre>
{lines}</pre>
</html>
"#
    )
}

fn span((look, cells): &Run<'_>) -> String {
    let weight = if look.is_bold { ";font-weight:bold" } else { "" };
    let decoration = look.decoration.map_or_else(String::new, |name| format!(";text-decoration:{name}"));
    let text: String = cells.iter().map(|(_, cell)| boxed(cell)).collect();
    format!("<span style=\"color:{};background:{}{weight}{decoration}\">{text}</span>", look.ink, look.background)
}

/// A glyph that may come from another font is held to its columns.
fn boxed(cell: &Cell) -> String {
    let text = escape(cell.symbol());
    match columns_of(cell) {
        _ if text.chars().all(|c| matches!(c, ' '..='ÿ' | '─'..='╿')) => text,
        1 => format!("<i>{text}</i>"),
        _ => format!("<i class=\"wide\">{text}</i>"),
    }
}
