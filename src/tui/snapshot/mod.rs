//! A screen as a file: text, a picture or a page. Cells hold only visible text, which leaves markup to escape.

mod html;
mod svg;

use anyhow::{Result, bail};
use ratatui::{
    buffer::{Buffer, Cell},
    layout::Size,
    style::{Color, Modifier, Style},
};
use std::path::Path;
use unicode_width::UnicodeWidthStr;

const LARGEST: Size = Size::new(1000, 1000);
const FONTS: &str = "'DejaVu Sans Mono', Menlo, Consolas, monospace";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PictureFormat {
    Text,
    Svg,
    Html,
}

impl PictureFormat {
    pub fn of_path(path: &Path) -> Result<PictureFormat> {
        Ok(match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("txt") => PictureFormat::Text,
            Some("svg") => PictureFormat::Svg,
            Some("html" | "htm") => PictureFormat::Html,
            _ => bail!("the name of a snapshot must end in .txt, .svg or .html"),
        })
    }

    /// `paper` is the style of the screen's background.
    pub(super) fn render(self, buffer: &Buffer, paper: Style) -> String {
        let paper = Look::of(Cell::default().set_style(paper)).background;
        match self {
            PictureFormat::Text => {
                let line = |row| Iterator::map(row, |(_, cell): (_, &Cell)| cell.symbol()).collect::<String>();
                rows(buffer).map(|row| line(row).trim_end().to_owned() + "\n").collect()
            }
            PictureFormat::Svg => svg::of(buffer, &paper),
            PictureFormat::Html => html::of(buffer, &paper),
        }
    }
}

/// Reads `120x36`.
pub fn parse_size(text: &str) -> Result<Size, String> {
    let numbers =
        text.split_once(['x', 'X', '×']).and_then(|(width, height)| width.parse().ok().zip(height.parse().ok()));
    let fits = |size: &Size| {
        (SMALLEST.width..=LARGEST.width).contains(&size.width)
            && (SMALLEST.height..=LARGEST.height).contains(&size.height)
    };
    let size = numbers.map(Size::from).filter(fits);
    size.ok_or_else(|| format!("expected columns and rows such as 120x36, from {SMALLEST} to {LARGEST}"))
}

/// The cells of each row with their columns, without those that a wide glyph covers.
pub(super) fn rows(buffer: &Buffer) -> impl Iterator<Item = impl Iterator<Item = (usize, &Cell)>> {
    buffer.content.chunks(buffer.area.width.max(1).into()).map(|row| {
        let columns = std::iter::successors(Some(0), |&x: &usize| Some(x + columns_of(row.get(x)?)));
        columns.map_while(|x| Some((x, row.get(x)?)))
    })
}

fn columns_of(cell: &Cell) -> usize {
    cell.symbol().width().max(1)
}

/// A cell's style in the terms of CSS. Monochrome is black on white.
#[derive(PartialEq, Eq)]
pub(super) struct Look {
    ink: String,
    pub(super) background: String,
    is_bold: bool,
    decoration: Option<&'static str>,
}

impl Look {
    pub(super) fn of(cell: &Cell) -> Look {
        let hex = |colour, otherwise: &str| match colour {
            Color::Rgb(red, green, blue) => format!("#{red:02x}{green:02x}{blue:02x}"),
            _ => otherwise.to_owned(),
        };
        let ink = hex(cell.fg, "#000000");
        let background = hex(cell.bg, "#ffffff");
        let has = |flag| cell.modifier.contains(flag);
        let (ink, background) = if has(Modifier::REVERSED) { (background, ink) } else { (ink, background) };
        let decorations = [(Modifier::CROSSED_OUT, "line-through"), (Modifier::UNDERLINED, "underline")];
        let decoration = decorations.into_iter().find(|&(flag, _)| has(flag)).map(|(_, name)| name);
        Look { ink, background, is_bold: has(Modifier::BOLD), decoration }
    }
}

/// Neighbouring cells that look alike, with their columns.
type Run<'a> = (Look, Vec<(usize, &'a Cell)>);

fn runs<'a>(row: impl Iterator<Item = (usize, &'a Cell)>) -> Vec<Run<'a>> {
    let mut runs: Vec<Run<'a>> = Vec::new();
    for (column, cell) in row {
        match (Look::of(cell), runs.last_mut()) {
            (look, Some((last, cells))) if look == *last => cells.push((column, cell)),
            (look, _) => runs.push((look, vec![(column, cell)])),
        }
    }
    runs
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

pub const SMALLEST: Size = Size::new(30, 9);
