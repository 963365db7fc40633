//! The lines of a lesson file, sorted into pages. Blank lines and indentation mean nothing.

use super::error::{Attempt, LessonError};
use crate::text::visible_within;

const SIGNATURE: &str = "mergewalk lesson";
const VERSION: &str = "1";

pub(super) struct Outline<'a> {
    pub title: &'a str,
    pub pages: Vec<PageOutline<'a>>,
}

pub(super) struct PageOutline<'a> {
    pub line: usize,
    pub heading: &'a str,
    pub settings: Vec<Setting<'a>>,
    /// Each line with its number.
    pub prose: Vec<(usize, &'a str)>,
}

/// A line such as `@tokenizer gpt2`.
pub(super) struct Setting<'a> {
    pub line: usize,
    pub name: &'a str,
    pub value: &'a str,
}

impl<'a> Outline<'a> {
    pub fn parse(source: &'a str) -> Result<Self, LessonError> {
        let lines = source.lines().flat_map(|line| line.split('\r'));
        let mut lines = (1..).zip(lines.map(str::trim)).filter(|(_, line)| !line.is_empty() && !line.starts_with("//"));
        let (number, first) = lines.next().unwrap_or((1, ""));
        check_version(first).map_err(LessonError::at(number))?;
        let (number, second) = lines.next().unwrap_or((number, ""));
        let title = second.strip_prefix('#').filter(|title| !title.is_empty() && !title.starts_with('#'));
        let title = title.ok_or("the lesson's `# Title` must come next").map_err(LessonError::at(number))?.trim_start();

        let mut pages: Vec<PageOutline<'_>> = Vec::new();
        for (line, text) in lines {
            if let Some(heading) = text.strip_prefix("##") {
                let heading = heading.trim_start();
                pages.push(PageOutline { line, heading, settings: Vec::new(), prose: Vec::new() });
                continue;
            }
            let page = pages.last_mut().ok_or("start a page with `## Heading` first").map_err(LessonError::at(line))?;
            match text.strip_prefix('@').map(first_word) {
                Some((name, value)) => page.settings.push(Setting { line, name, value }),
                None => page.prose.push((line, text)),
            }
        }
        match pages.iter().find(|page| page.prose.is_empty()) {
            Some(page) => Err(LessonError::at(page.line)("this page has nothing to say")),
            None if pages.is_empty() => Err(LessonError::at(number)("there are no pages; start one with `## Heading`")),
            None => Ok(Outline { title, pages }),
        }
    }
}

fn check_version(first_line: &str) -> Attempt<()> {
    match first_line.strip_prefix(SIGNATURE).map(str::trim) {
        Some(VERSION) => Ok(()),
        Some(other) if !other.is_empty() => {
            Err(format!("this is lesson format {}, and this mergewalk reads format {VERSION}", mention(other)))
        }
        _ => Err(format!("a lesson starts with `{SIGNATURE} {VERSION}`")),
    }
}

/// The first word, and what follows it.
pub(super) fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

/// A JSON string at the start of `text`, and what follows it.
pub(super) fn leading_string(text: &str) -> Attempt<(String, &str)> {
    let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
    match strings.next() {
        Some(Ok(string)) => Ok((string, text[strings.byte_offset()..].trim_start())),
        _ => Err(r#"a quoted text must end with ", and may use the escapes \n \t \" \\ and \uXXXX"#.to_owned()),
    }
}

/// A value as it stands, or else in quotes, which keep outer spaces and allow escapes.
pub(super) fn unquoted(value: &str) -> Attempt<String> {
    if !value.starts_with('"') {
        return Ok(value.to_owned());
    }
    match leading_string(value)? {
        (text, "") => Ok(text),
        (_, rest) => Err(format!("{} follows the closing quote; write a quote within quotes as \\\"", mention(rest))),
    }
}

pub(super) fn number(text: &str) -> Attempt<usize> {
    text.parse().map_err(|_| format!("expected a number, not {}", mention(text)))
}

/// Part of a lesson, within a message about it.
pub(super) fn mention(text: &str) -> String {
    format!("`{}`", visible_within(text.as_bytes(), 40))
}
