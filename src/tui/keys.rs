//! Key tables. Dispatch, the footer, the help and the palette all read the same ones.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use std::any::Any;

/// A key press, named as the tables and tests name it: `a`, `Ctrl-w`, `Alt-←`, `Enter`, `Space`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key {
    code: KeyCode,
    ctrl: bool,
    alt: bool,
}

const NAMED: [(&str, KeyCode); 15] = [
    ("→", KeyCode::Right),
    ("←", KeyCode::Left),
    ("↑", KeyCode::Up),
    ("↓", KeyCode::Down),
    ("Home", KeyCode::Home),
    ("End", KeyCode::End),
    ("PgUp", KeyCode::PageUp),
    ("PgDn", KeyCode::PageDown),
    ("Enter", KeyCode::Enter),
    ("Esc", KeyCode::Esc),
    ("Tab", KeyCode::Tab),
    ("Shift-Tab", KeyCode::BackTab),
    ("Backspace", KeyCode::Backspace),
    ("Del", KeyCode::Delete),
    ("Space", KeyCode::Char(' ')),
];

impl Key {
    pub fn parse(name: &str) -> Option<Key> {
        let (ctrl, name) = name.strip_prefix("Ctrl-").map_or((false, name), |rest| (true, rest));
        let (alt, name) = name.strip_prefix("Alt-").map_or((false, name), |rest| (true, rest));
        let named = NAMED.iter().find(|(known, _)| *known == name).map(|&(_, code)| code);
        Some(Key { code: named.or_else(|| name.parse().ok().map(KeyCode::Char))?, ctrl, alt })
    }

    pub fn is(self, name: &str) -> bool {
        Key::parse(name) == Some(self)
    }

    /// The character that it types, if it is a plain one. Windows reports AltGr as Ctrl and Alt.
    pub fn typed(self) -> Option<char> {
        self.code.as_char().filter(|_| self.ctrl == self.alt)
    }

    /// The same key without Alt, if it has Alt. A quick `Esc` and a key arrive looking like that.
    pub fn after_escape(self) -> Option<Key> {
        self.alt.then_some(Key { alt: false, ..self })
    }
}

impl From<KeyEvent> for Key {
    fn from(event: KeyEvent) -> Key {
        let ctrl = event.modifiers.contains(KeyModifiers::CONTROL);
        let alt = event.modifiers.contains(KeyModifiers::ALT);
        let (code, ctrl) = match event.code {
            // What some terminals send for these two.
            KeyCode::Char('j') if ctrl => (KeyCode::Enter, false),
            KeyCode::Char('h') if ctrl => (KeyCode::Backspace, false),
            code => (code, ctrl),
        };
        Key { code, ctrl, alt }
    }
}

/// How long a hint stays in a footer that is short of room. Among equals, the last goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    Spare,
    Normal,
    /// A way out, or the help, which leads to all the rest.
    Essential,
}

/// The action of a binding, whichever key table it is from. Its owner knows it by its type.
#[derive(Clone, Copy, Debug)]
pub struct Command {
    action: &'static dyn Any,
    /// A view that is named in the palette is shown, where its key would also hide it.
    pub is_from_palette: bool,
}

impl Command {
    pub fn action<A: Copy + 'static>(self) -> Option<A> {
        self.action.downcast_ref().copied()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Binding<A> {
    pub action: A,
    /// Key names separated by spaces. The footer shows the first. With none, only the palette reaches it.
    pub keys: &'static str,
    pub help: &'static str,
    /// Its words in the footer, if it has a place there.
    pub footer: Option<&'static str>,
    pub priority: Priority,
}

/// A binding as the shell sees it.
pub type Hint = Binding<Command>;

pub const fn bind<A>(keys: &'static str, action: A, help: &'static str) -> Binding<A> {
    Binding { action, keys, help, footer: None, priority: Priority::Normal }
}

/// An action that is too rare for a key.
pub const fn command<A>(action: A, help: &'static str) -> Binding<A> {
    bind("", action, help)
}

/// The help of keys that several screens have, which keeps each to one meaning.
pub mod shared {
    pub const ADD_TOKENIZER: &str = "add a tokenizer";
    pub const REMOVE: &str = "remove or ban the selection";
    pub const NEXT_TOKENIZER: &str = "select the next tokenizer";
    pub const PATTERN: &str = "split by another pattern";
    pub const EDIT_SECOND: &str = "edit a pair's second text, Train's corpus or a chess scheme";
    pub const FILTER: &str = "filter the list by kind";
    pub const SORT: &str = "sort by the next column";
    pub const NEXT_SAMPLE: &str = "the next corpus or game";
    pub const PREVIOUS_SAMPLE: &str = "the previous corpus or game";
}

impl<A: Copy> Binding<A> {
    pub fn first_key(&self) -> &'static str {
        self.keys.split(' ').next().unwrap_or(self.keys)
    }

    pub fn answers_to(&self, key: Key) -> bool {
        self.keys.split(' ').any(|name| key.is(name))
    }

    /// Its keys, or else the way to the palette.
    pub fn keys_label(&self) -> &'static str {
        if self.keys.is_empty() { "Ctrl-p …" } else { self.keys }
    }

    pub const fn in_footer(self, word: &'static str) -> Self {
        self.in_footer_as(word, Priority::Normal)
    }

    pub const fn in_wide_footer(self, word: &'static str) -> Self {
        self.in_footer_as(word, Priority::Spare)
    }

    pub const fn always_in_footer(self, word: &'static str) -> Self {
        self.in_footer_as(word, Priority::Essential)
    }

    const fn in_footer_as(self, word: &'static str, priority: Priority) -> Self {
        Binding { footer: Some(word), priority, ..self }
    }
}

pub struct Keymap<A: 'static> {
    pub title: &'static str,
    pub bindings: &'static [Binding<A>],
}

impl<A: Copy> Keymap<A> {
    pub fn action(&self, key: Key) -> Option<A> {
        self.bindings.iter().find(|binding| binding.answers_to(key)).map(|binding| binding.action)
    }

    pub fn section(&self) -> Section {
        let hints = self.bindings.iter().map(|&Binding { ref action, keys, help, footer, priority }| Hint {
            action: Command { action, is_from_palette: false },
            keys,
            help,
            footer,
            priority,
        });
        Section { title: self.title, hints: hints.collect() }
    }
}

/// A key table as the footer, the help and the palette see it.
#[derive(Clone, Debug)]
pub struct Section {
    pub title: &'static str,
    pub hints: Vec<Hint>,
}

impl Section {
    /// The same keys, of which only the first stays in the footer.
    pub fn with_first_in_footer(mut self) -> Section {
        self.hints.iter_mut().skip(1).for_each(|hint| hint.footer = None);
        self
    }

    /// The same keys, with other words for one of them in the footer, or none.
    pub fn with_footer(mut self, key: &str, words: Option<&'static str>) -> Section {
        for hint in self.hints.iter_mut().filter(|hint| hint.first_key() == key) {
            hint.footer = words;
        }
        self
    }

    /// The same keys, with `Esc` in the footer if there is a view for it to close.
    pub fn with_way_back(mut self, has_view_open: bool) -> Section {
        for hint in self.hints.iter_mut().filter(|hint| has_view_open && hint.first_key() == "Esc") {
            *hint = hint.always_in_footer("back");
        }
        self
    }

    /// The same keys, leaving the footer to others.
    pub fn without_footer(mut self) -> Section {
        self.hints.iter_mut().for_each(|hint| hint.footer = None);
        self
    }
}
