//! The present view as a command line for a POSIX shell.

use super::session::{MAX_COPIED_LEN, Session};
use crate::settings::{TokenizerSpec, absolute};
use anyhow::{Context, Result, ensure};
use mergewalk::{
    Tokenizer,
    text::{GlyphKind, glyphs},
};

/// A text up to this long is written out even if it is in a file, so that the command works elsewhere.
const MAX_SPELLED_LEN: usize = 1000;

/// The arguments of `mergewalk`, in the order in which they are added.
#[derive(Default)]
pub struct CommandLine {
    words: Vec<String>,
    /// What is on screen, and no flag can say.
    pub left_out: Vec<&'static str>,
}

impl CommandLine {
    pub fn word(&mut self, word: impl Into<String>) {
        self.words.push(word.into());
    }

    pub fn switch(&mut self, flag: &str, is_on: bool) {
        self.words.extend(is_on.then(|| flag.to_owned()));
    }

    pub fn flag(&mut self, flag: &str, value: Option<impl ToString>) {
        match value.map(|value| value.to_string()) {
            Some(value) if value.starts_with('-') => self.words.push(format!("{flag}={value}")),
            Some(value) => self.words.extend([flag.to_owned(), value]),
            None => {}
        }
    }

    pub fn leave_out(&mut self, what: &'static str, is_on_screen: bool) {
        self.left_out.extend(is_on_screen.then_some(what));
    }

    /// Adds these tokenizers, and the session's options for them.
    pub fn tokenizers(&mut self, tokenizers: &[&Tokenizer], session: &Session) -> Result<()> {
        let advice = "its vocabulary exists only in memory; Ctrl-s on the Train screen saves a vocabulary as a file";
        for tokenizer in tokenizers {
            for (flag, value) in TokenizerSpec::of(tokenizer).context(advice)?.flags() {
                self.flag(flag, Some(value));
            }
        }
        self.switch("--add-special", session.options().add_special);
        self.switch("--no-parse-special", !session.options().parse_special);
        Ok(())
    }

    /// Adds `--screen` with those of the views that are marked as shown, or else with `plain`.
    pub fn views(&mut self, plain: &str, views: &[(&str, bool)]) {
        let shown = Vec::from_iter(views.iter().filter(|(_, is_shown)| *is_shown).map(|(name, _)| *name));
        self.flag("--screen", Some(if shown.is_empty() { plain.to_owned() } else { shown.join(",") }));
    }

    pub fn encoding(&mut self, session: &Session) {
        self.flag("--encoding", session.read_options.charset.map(|charset| charset.name()));
    }

    /// Adds the session's text, or its file if the text is awkward to spell. No flag may follow it.
    pub fn text(&mut self, session: &Session) {
        let is_awkward = session.text().len() > MAX_SPELLED_LEN || session.text().contains('\0');
        let Some(origin) = session.text_origin.as_ref().filter(|_| is_awkward) else {
            self.word("--");
            return self.word(session.text());
        };
        self.flag("--file", Some(absolute(&origin.path.to_string_lossy())));
        self.flag("--field", origin.field.as_ref());
        self.flag("--row", origin.row);
        self.encoding(session);
        self.switch("--raw", session.read_options.keep_bom);
    }

    pub fn finish(&self) -> Result<String> {
        let advice = "put the text in a file, and open that with o";
        ensure!(!self.words.iter().any(|word| word.contains('\0')), "no command line can hold NUL; {advice}");
        let too_long = || format!("it is too long for a terminal's clipboard; {advice}");
        ensure!(self.words.iter().map(String::len).sum::<usize>() <= MAX_COPIED_LEN, too_long());
        let line = self.words.iter().fold("mergewalk".to_owned(), |line, word| line + " " + &quote(word));
        ensure!(line.len() <= MAX_COPIED_LEN, too_long());
        Ok(line)
    }
}

/// One word for `sh`. Quotes alone would leave control characters to act on the terminal when the
/// line is pasted, so those are spelled in octal. A newline is safe in quotes, and `$(…)` would drop it.
fn quote(word: &str) -> String {
    if word.starts_with(|c| c != '=') && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./,:=+@".contains(c)) {
        return word.to_owned();
    }
    let mut quoted = "'".to_owned();
    for glyph in glyphs(word.as_bytes()) {
        let text = &word[glyph.range];
        if glyph.kind == GlyphKind::Escape || text == "\t" {
            let octal: String = text.bytes().map(|byte| format!("\\{byte:03o}")).collect();
            quoted += &format!("'\"$(printf '{octal}')\"'");
        } else {
            // fish reads a backslash even within single quotes.
            for c in text.chars() {
                if matches!(c, '\'' | '\\') { quoted.extend(['\'', '\\', c, '\'']) } else { quoted.push(c) }
            }
        }
    }
    quoted + "'"
}

#[cfg(all(test, unix))]
mod tests {
    use super::quote;

    #[test]
    fn a_shell_reads_every_word_back_as_it_was() {
        let words =
            ["", "a b", "it's", "$(id) `id` !! *", "~", "=ls", "\\'\\", "a\n\n", "\x1B[201~\t\r\x03", "中\u{202E}%s"];
        let line = format!("printf '%s\\0' {}", words.map(quote).join(" "));
        assert!(!line.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{202E}'), "{line:?}");
        let printed = std::process::Command::new("sh").args(["-c", &line]).output().unwrap().stdout;
        assert!(String::from_utf8(printed).unwrap().split_terminator('\0').eq(words));
    }
}
