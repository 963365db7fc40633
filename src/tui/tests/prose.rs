use crate::tui::{
    canvas::Canvas,
    theme::{Theme, ThemeChoice},
};
use ratatui::{buffer::Buffer, layout::Rect};

fn wrapped(text: &str, width: u16, height: u16) -> Vec<String> {
    let area = Rect::new(0, 0, width, height);
    let theme = Theme::new(ThemeChoice::Mono);
    let mut buffer = Buffer::empty(area);
    Canvas::new(&mut buffer, theme).paragraph(area, text, theme.text);
    let row = |y| (0..width).map(|x| buffer[(x, y)].symbol()).collect::<String>().trim_end().to_owned();
    (0..height).map(row).collect()
}

#[test]
fn prose_that_is_cut_short_says_so() {
    assert_eq!(wrapped("one two three", 9, 2), ["one two", "three"]);
    assert_eq!(wrapped("one two three", 9, 1), ["one two …"]);
    assert_eq!(wrapped("one two three", 7, 1), ["one tw…"]);
    assert_eq!(wrapped("ab中文", 4, 1), ["ab …"]);
}

#[test]
fn a_pair_stays_on_one_line() {
    assert_eq!(wrapped("it queued z + er", 14, 2), ["it queued", "z + er"]);
}
