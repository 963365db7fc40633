//! The keys that are pressed, and what on the screen shows that each has had its effect.

use crate::terminal::Terminal;
use anyhow::{Context, Result};
use std::{ffi::OsStr, path::Path, time::Duration};
use vt100::Screen;

const KEYS_PER_ACTION: usize = 50;
/// Lets the program go idle, as it does between a person's keys.
const PAUSE: Duration = Duration::from_millis(10);
/// The program draws while it works in the background, so this long without a frame shows that it is done.
const SETTLING: Duration = Duration::from_millis(400);
/// Types a word and deletes it down to its first letter. Every key changes the number of matches.
const SEARCH_KEYS: &[u8] = b"here\x7F\x7F\x7F\x7F";

/// A row of the table: its name, the flags that open its view, and the keys that are pressed in turn.
pub const VIEWS: [(&str, &str, &[u8]); 33] = [
    ("Forest: open and close", "--step 300", b"F"),
    ("Forest: step", "--screen forest", b"l"),
    ("Forest: next line, next token", "--screen forest --step 300", b"j]k]"),
    ("History: open and close", "--step 300", b"H"),
    ("History: step", "--screen history", b"l"),
    ("History: select", "--screen history --step 300", b"k"),
    ("Reading: open and close", "--step 300", b"V"),
    ("Reading: row, token", "--screen reading", b"j]k]"),
    ("Reading: page, start, end", "--screen reading", b" Gg"),
    ("Reading: search, next match", "--screen reading", b"/the\rnnN"),
    ("Why: open and close", "--step 300", b"w"),
    ("Why: next boundary", "--screen why", b"j"),
    ("A rank at once, and back", "", b"))))(((("),
    ("To the end of a word, and back", "", b"}{"),
    ("Palette: open, search, run", "", b"\x10pipel\r"),
    ("What if: ban, undo", "--step 300 --at 20", b"x\x7F"),
    ("What if: merge out of turn, undo", "--step 300", b"\tj!\x7F\t\t\t"),
    ("What if: draw dropout again", "--dropout 0.1 --step 300", b"D"),
    ("What if: next difference", "--dropout 0.1", b"nnN"),
    ("Alternatives: select, explain", "--screen alternatives --at 20", b"j\rj\rkk"),
    ("Lattice: step, next word", "--screen lattice", b"l]"),
    ("Byte values", "--step 300", b"#"),
    ("Merge table: scroll", "--screen merges", b"j"),
    ("Compare: next and previous difference", COMPARE, b"nnN"),
    ("Compare: line, page, end, start", COMPARE, b"jjkGkg"),
    ("Compare: row", COMPARE, b"z"),
    ("Compare: costliest, occurrence", COMPARE, b"\t\r\t\t"),
    ("Compare: search, next match", COMPARE, b"/the\rnnN"),
    ("Compare: gallery", COMPARE, b"vjkv"),
    ("Steps: step together", STEPS, b"llh"),
    ("Steps: next divergence", STEPS, b"nnN"),
    ("Steps: select", STEPS, b"]]["),
    ("Compare: type", COMPARE, b"ethe quick brown fox jumps over the lazy dog again "),
];
const COMPARE: &str = "-t gpt2 -t cl100k -t o200k -t p50k";
const STEPS: &str = "-t gpt2 -t cl100k -t o200k -t p50k --screen steps";

/// Seconds from a key to its frame, and peak memory, collected over all rounds for one text.
#[derive(Default)]
pub struct Timings {
    pub step: Vec<f64>,
    pub back: Vec<f64>,
    pub scroll: Vec<f64>,
    pub search: Vec<f64>,
    pub typing: Vec<f64>,
    /// By the place in [`VIEWS`].
    pub views: Vec<Vec<f64>>,
    pub during_jump: Vec<f64>,
    pub peak_bytes: Vec<f64>,
}

impl Timings {
    pub fn walk_and_type(&mut self, program: &Path, text: &Path) -> Result<()> {
        let mut terminal = open(program, "cl100k".as_ref(), text)?;
        self.step.extend(repeat(&mut terminal, b"l", progress)?);
        self.back.extend(repeat(&mut terminal, b"h", progress)?);
        // A selection can move without changing any text, so this watches the colours too.
        self.scroll.extend(repeat(&mut terminal, b"j", Screen::contents_formatted)?);
        terminal.press(b'e', footer)?;
        self.typing.extend(repeat(&mut terminal, b"the quick brown fox ", |screen| title(screen, "Input"))?);
        Ok(())
    }

    /// A stride goes on over several frames, of which the first counts.
    pub fn use_views(&mut self, program: &Path, text: &Path) -> Result<()> {
        self.views.resize_with(VIEWS.len(), Vec::new);
        for ((name, flags, keys), seconds) in VIEWS.into_iter().zip(&mut self.views) {
            let flags = flags.split_whitespace().map(OsStr::new);
            let mut terminal =
                Terminal::start(program, &flags.chain(["--file".as_ref(), text.as_os_str()]).collect::<Vec<_>>())?;
            terminal.wait_for(|screen| footer(screen).is_some_and(|keys| keys.contains("quit")))?;
            terminal.wait_for_silence(SETTLING);
            seconds.extend(repeat(&mut terminal, keys, Screen::contents_formatted).context(name)?);
        }
        Ok(())
    }

    pub fn jump(&mut self, program: &Path, text: &Path) -> Result<()> {
        let mut terminal = open(program, "cl100k".as_ref(), text)?;
        self.during_jump.push(terminal.press(b'G', progress)?);
        while progress(terminal.screen()).is_none_or(|(step, last)| step < last) {
            // `p` swaps the lower panes, which is plain to see and leaves the jump running.
            self.during_jump.push(terminal.press(b'p', |screen| title(screen, "Merge queue").is_some())?);
        }
        self.peak_bytes.push(terminal.peak_bytes()? as f64);
        Ok(())
    }

    /// The query is echoed at once, so this waits for the matches.
    pub fn search(&mut self, program: &Path, tokenizer: &Path, text: &Path) -> Result<()> {
        let mut terminal = open(program, tokenizer, text)?;
        terminal.press(b'/', footer)?;
        self.search.push(terminal.press(b't', match_count)?);
        self.search.extend(repeat(&mut terminal, SEARCH_KEYS, match_count)?);
        Ok(())
    }
}

/// Seconds to the first frame with a built-in and the sample text.
pub fn first_frame(program: &Path) -> Result<f64> {
    Terminal::start(program, &[])?.wait_for(|screen| title(screen, "Input").is_some())
}

/// Seconds for `--version`, started in the same way.
pub fn version(program: &Path) -> Result<f64> {
    Terminal::start(program, &["--version".as_ref()])?.wait_for_exit()
}

/// Returns once the walk is ready.
fn open(program: &Path, tokenizer: &Path, text: &Path) -> Result<Terminal> {
    let arguments = ["--tokenizer".as_ref(), tokenizer.as_os_str(), "--file".as_ref(), text.as_os_str()];
    let mut terminal = Terminal::start(program, &arguments)?;
    terminal.wait_for(|screen| progress(screen).is_some())?;
    Ok(terminal)
}

fn repeat<T: PartialEq>(terminal: &mut Terminal, keys: &[u8], watched: fn(&Screen) -> T) -> Result<Vec<f64>> {
    let press = |&key| {
        terminal.wait_for_silence(PAUSE);
        terminal.press(key, watched)
    };
    keys.iter().cycle().take(KEYS_PER_ACTION).map(press).collect()
}

/// What follows a pane's name in its border.
fn title(screen: &Screen, pane: &str) -> Option<String> {
    let contents = screen.contents();
    let (_, rest) = contents.split_once(&format!("╭ {pane} ─ "))?;
    Some(rest.split(['─', '━', '╮']).next()?.trim().to_owned())
}

/// The current step and the last, from `step 3/759`.
fn progress(screen: &Screen) -> Option<(usize, usize)> {
    let title = title(screen, "Tokens")?;
    let (step, last) = title.strip_prefix("step ")?.split_whitespace().next()?.split_once('/')?;
    Some((step.parse().ok()?, last.parse().ok()?))
}

/// The number in `/th  2,517`.
fn match_count(screen: &Screen) -> Option<String> {
    let title = title(screen, "Vocabulary")?;
    title.split_whitespace().find(|word| word.starts_with(|first: char| first.is_ascii_digit())).map(str::to_owned)
}

/// The last line, which lists the keys of the current mode.
fn footer(screen: &Screen) -> Option<String> {
    screen.contents().lines().last().map(str::to_owned)
}
