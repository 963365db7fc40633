//! The present view as a command line for a POSIX shell.

use super::State;
use crate::{
    settings::absolute,
    tui::{
        App, Tab,
        session::{MAX_COPIED_LEN, Request, Session},
    },
};
use anyhow::{Context, Result, ensure};
use mergewalk::text::{GlyphKind, glyphs};

/// A text up to this long is written out even if it is in a file, so that the command works elsewhere.
const MAX_SPELLED_LEN: usize = 1000;

impl App {
    pub(in crate::tui) fn copy_command(&mut self) {
        let state = State::of(self);
        match state.command(self.screens.tab, &self.session) {
            Ok(command) => {
                let mut note = "Copied this view as a command, if the terminal allows it.".to_owned();
                if !state.place.left_out.is_empty() {
                    note += &format!(" It leaves out {}.", state.place.left_out.join(" and "));
                }
                self.session.tell(note);
                self.session.requests.push(Request::Copy(command));
            }
            Err(error) => self.session.fail(error.context("cannot make a command of this view")),
        }
    }
}

impl State {
    fn command(&self, tab: Tab, session: &Session) -> Result<String> {
        let (own, pair) = (std::slice::from_ref(&self.tokenizer), [self.tokenizer.clone(), self.beside.clone()]);
        let (tokenizers, text) = match tab {
            Tab::Compare => (&self.compared[..], Some(&self.text).filter(|_| self.compared_corpus.is_none())),
            Tab::Vocab if self.place.shows("overlap") => (&pair[..], None),
            Tab::Chess => (&self.stacked[..], self.game.as_ref().map(|game| &game.pgn)),
            Tab::Train => (&[][..], None),
            Tab::Vocab | Tab::Data | Tab::Check => (own, None),
            Tab::Walk => (own, Some(&self.text)),
        };
        let dataset = self.dataset.as_ref().filter(|_| tab == Tab::Data);
        let mut line = Line(dataset.iter().map(|_| "data".to_owned()).collect());
        for spec in tokenizers {
            let advice = "its vocabulary exists only in memory; Ctrl-s on the Train screen saves one as a file";
            spec.as_ref().context(advice)?.flags().for_each(|(flag, value)| line.flag(flag, Some(value)));
        }
        line.switch("--add-special", self.add_special);
        line.switch("--no-parse-special", self.no_parse_special);
        line.flag("--screen", dataset.is_none().then(|| self.place.views.join(",")));
        line.flag("--step", self.place.step);
        line.flag("--at", self.place.at);
        line.switch("--word", self.place.word);
        line.flag("--search", self.place.search.as_ref());
        line.flag("--pair", self.pair.as_ref().filter(|_| tab == Tab::Walk));

        if let Some(corpus) = self.compared_corpus.as_ref().filter(|_| tab == Tab::Compare) {
            line.flag("--file", Some(corpus.path.display()));
            line.flag("--field", corpus.field.as_ref());
            line.flag("--by", corpus.by.as_ref());
            line.flag("--encoding", session.read_options.charset.map(|charset| charset.name()));
        }
        if let Some(dataset) = dataset {
            dataset.flags().for_each(|(flag, value)| line.flag(flag, value));
            line.flag("--encoding", session.read_options.charset.map(|charset| charset.name()));
            line.0.extend(dataset.paths.iter().map(|path| path.to_string_lossy().into_owned()));
        }
        let is_awkward = |text: &String| tab != Tab::Chess && (text.len() > MAX_SPELLED_LEN || text.contains('\0'));
        match (text, &session.text_origin) {
            (Some(text), Some(origin)) if is_awkward(text) => {
                line.flag("--file", Some(absolute(&origin.path.to_string_lossy())));
                line.flag("--field", origin.field.as_ref());
                line.flag("--row", origin.row);
                line.flag("--encoding", session.read_options.charset.map(|charset| charset.name()));
                line.switch("--raw", session.read_options.keep_bom);
            }
            (Some(text), _) => line.0.extend(["--".to_owned(), text.clone()]),
            (None, _) => {}
        }
        line.finish()
    }
}

struct Line(Vec<String>);

impl Line {
    fn switch(&mut self, flag: &str, is_on: bool) {
        self.0.extend(is_on.then(|| flag.to_owned()));
    }

    fn flag(&mut self, flag: &str, value: Option<impl ToString>) {
        match value.map(|value| value.to_string()) {
            Some(value) if value.starts_with('-') => self.0.push(format!("{flag}={value}")),
            Some(value) => self.0.extend([flag.to_owned(), value]),
            None => {}
        }
    }

    fn finish(self) -> Result<String> {
        let way_out = "put the text in a file, and open that with o";
        ensure!(!self.0.iter().any(|word| word.contains('\0')), "no command line can hold NUL; {way_out}");
        let too_long = || format!("it is too long for a terminal's clipboard; {way_out}");
        ensure!(self.0.iter().map(String::len).sum::<usize>() <= MAX_COPIED_LEN, too_long());
        let line = self.0.iter().fold("mergewalk".to_owned(), |line, word| line + " " + &quote(word));
        Some(line).filter(|line| line.len() <= MAX_COPIED_LEN).with_context(too_long)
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
