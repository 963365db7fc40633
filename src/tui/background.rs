//! Learns the terminal's background colour without waiting for it.
//!
//! The question goes out with the first frame. The answer comes back among the keys, as `Alt-]`
//! and `11;rgb:RRRR/GGGG/BBBB`, and is picked out here however late it is.

use super::{keys::Key, theme::ThemeChoice};

pub const QUESTION: &str = "\x1B]11;?\x07";
const ANSWER_START: &str = "11;rgb";
const MAX_ANSWER_LEN: usize = 40;

#[derive(Default)]
pub struct Listener {
    answer: Option<String>,
}

pub enum Heard {
    /// An ordinary key.
    Key,
    PartOfAnswer,
    Answer(ThemeChoice),
}

impl Listener {
    pub fn hear(&mut self, key: Key) -> Heard {
        let Some(mut answer) = self.answer.take() else {
            self.answer = key.is("Alt-]").then(String::new);
            return if self.answer.is_some() { Heard::PartOfAnswer } else { Heard::Key };
        };
        if key.is("Ctrl-g") || key.is("Alt-\\") {
            return Heard::Answer(if is_light(&answer) { ThemeChoice::Light } else { ThemeChoice::Dark });
        }
        answer.extend(key.typed());
        if key.typed().is_none()
            || answer.len() > MAX_ANSWER_LEN
            || !(ANSWER_START.starts_with(&answer) || answer.starts_with(ANSWER_START))
        {
            return Heard::Key;
        }
        self.answer = Some(answer);
        Heard::PartOfAnswer
    }
}

fn is_light(answer: &str) -> bool {
    let channels = answer.split_once(':').map_or("", |(_, channels)| channels).split('/');
    let levels = channels.map(|channel| channel.chars().next().and_then(|digit| digit.to_digit(16)).unwrap_or(0));
    levels.zip([3, 6, 1]).map(|(level, weight)| level * weight).sum::<u32>() >= 80
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_answer_is_picked_out_of_the_keys() {
        for (colour, expected) in [("fdfd/f6f6/e3e3", ThemeChoice::Light), ("28/2c/34", ThemeChoice::Dark)] {
            let mut listener = Listener::default();
            let names = ["Alt-]".to_owned()]
                .into_iter()
                .chain(format!("11;rgb:{colour}").chars().map(String::from).collect::<Vec<_>>());
            assert!(
                names
                    .map(|name| listener.hear(Key::parse(&name).unwrap()))
                    .all(|heard| matches!(heard, Heard::PartOfAnswer))
            );
            assert!(
                matches!(listener.hear(Key::parse("Ctrl-g").unwrap()), Heard::Answer(choice) if choice == expected)
            );
            assert!(matches!(listener.hear(Key::parse("q").unwrap()), Heard::Key));
        }
    }
}
