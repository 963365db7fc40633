//! A screen as a picture whose text can be selected and searched.

use super::{FONTS, Look, columns_of, escape, rows, runs};
use ratatui::buffer::{Buffer, Cell};

const CELL_WIDTH: usize = 9;
const CELL_HEIGHT: usize = 19;
const BASELINE: usize = 14;
const MARGIN: usize = 14;

/// Box-drawing characters as paths within a cell, since fonts leave gaps between them.
fn stroke_of(symbol: &str) -> Option<&'static str> {
    Some(match symbol {
        "─" => "m0 9.5h9",
        "━" => "m0 8.5h9m-9 1h9m-9 1h9",
        "│" => "m4.5 0v19",
        "├" => "m4.5 0v19m0-9.5h4.5",
        "┬" => "m0 9.5h9m-4.5 0v9.5",
        "╭" => "m9 9.5q-4.5 0-4.5 4.5v5",
        "╮" => "m0 9.5q4.5 0 4.5 4.5v5",
        "╰" => "m9 9.5q-4.5 0-4.5-4.5v-5",
        "╯" => "m0 9.5q4.5 0 4.5-4.5v-5",
        _ => return None,
    })
}

fn x_of(column: usize) -> usize {
    MARGIN + column * CELL_WIDTH
}

pub fn of(buffer: &Buffer, paper: &str) -> String {
    let width = x_of(buffer.area.width.into()) + MARGIN;
    let height = usize::from(buffer.area.height) * CELL_HEIGHT + 2 * MARGIN;
    let mut shapes = String::new();
    for (y, row) in (MARGIN..).step_by(CELL_HEIGHT).zip(rows(buffer)) {
        let runs = runs(row);
        shapes.extend(runs.iter().filter(|(look, _)| look.background != paper).map(|(look, cells)| {
            let x = x_of(cells[0].0);
            let columns = cells.iter().map(|(_, cell)| columns_of(cell)).sum::<usize>();
            let width = columns * CELL_WIDTH;
            let fill = &look.background;
            format!("<rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{CELL_HEIGHT}\" fill=\"{fill}\"/>\n")
        }));
        for (look, cells) in &runs {
            shapes += &lines(look, cells, y);
            shapes.extend(
                cells.split(|(_, cell)| stroke_of(cell.symbol()).is_some()).filter_map(|cells| text(look, cells, y)),
            );
        }
    }
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" height="{height}" font-family="{FONTS}" font-size="15">
<title>mergewalk</title>
<style>text, tspan {{ unicode-bidi: bidi-override }}</style>
<rect width="{width}" height="{height}" rx="10" fill="{paper}"/>
{shapes}</svg>
"#
    )
}

fn lines(look: &Look, cells: &[(usize, &Cell)], y: usize) -> String {
    let strokes =
        cells.iter().filter_map(|&(column, cell)| Some(format!("M{} {y}{}", x_of(column), stroke_of(cell.symbol())?)));
    match strokes.collect::<String>() {
        path if path.is_empty() => path,
        path => format!("<path d=\"{path}\" fill=\"none\" stroke=\"{}\"/>\n", look.ink),
    }
}

/// Every cell is placed, because the viewer chooses the font.
fn text(look: &Look, cells: &[(usize, &Cell)], y: usize) -> Option<String> {
    let is_inked = |(_, cell): &(usize, &Cell)| cell.symbol() != " ";
    let cells = &cells[cells.iter().position(is_inked)?..=cells.iter().rposition(is_inked)?];
    // A list of places goes by code units, so a cell that has several needs an element of its own.
    let is_single = |cell: &Cell| cell.symbol().encode_utf16().count() == 1;
    let stretches = cells.chunk_by(|(_, a), (_, b)| is_single(a) && is_single(b)).map(|cells| {
        let places: Vec<_> = cells.iter().map(|&(column, _)| x_of(column).to_string()).collect();
        let text: String = cells.iter().map(|(_, cell)| cell.symbol()).collect();
        format!("<tspan x=\"{}\">{}</tspan>", places.join(" "), escape(&text))
    });
    let weight = if look.is_bold { " font-weight=\"bold\"" } else { "" };
    let decoration = look.decoration.map_or_else(String::new, |name| format!(" text-decoration=\"{name}\""));
    let y = y + BASELINE;
    let ink = &look.ink;
    let stretches = stretches.collect::<String>();
    Some(format!("<text y=\"{y}\" fill=\"{ink}\"{weight}{decoration} xml:space=\"preserve\">{stretches}</text>\n"))
}
