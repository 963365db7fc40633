//! The text that a template puts around an assistant's turn, learnt from a short made-up conversation.

use regex::Regex;
use serde_json::{Value, json};
use std::{ops::Range, sync::LazyLock};

const QUESTION: &str = "Qzx1";
const ANSWER: &str = "Qzx2";
const FOLLOW_UP: &str = "Qzx3";

/// Gives the text of some messages, with or without the generation prompt.
pub(crate) type Render<'r> = dyn Fn(&[Value], bool) -> Option<String> + 'r;

/// Text that is shaped like a control token: `<|end|>`, `<｜User｜>`, `</s>`, `<end_of_turn>`, `[/INST]`.
pub(crate) fn markers(text: &str) -> impl Iterator<Item = Range<usize>> {
    static MARKER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"<[^<>\s\x22']{1,48}>|\[\|[^\[\]\s]{1,32}\|\]|\[/?[A-Z_]{3,32}\]")
            .expect("this expression is valid")
    });
    MARKER.find_iter(text).map(|found| found.range())
}

/// What `text` and `other` both start with, short of a marker that they share only in part.
pub(crate) fn shared_start<'t>(text: &'t str, other: &str) -> &'t str {
    let len = text.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count();
    let cut = markers(text).take_while(|marker| marker.start < len).find(|marker| len < marker.end);
    &text[..cut.map_or_else(|| crate::text::floor_char(text, len), |marker| marker.start)]
}

fn opens_a_turn(marker: &str) -> bool {
    let name = marker.to_lowercase();
    let mentions = |words: &[&str]| words.iter().any(|word| name.contains(word));
    mentions(&["start", "begin", "user", "assistant", "inst", "<s>", "bos"]) && !mentions(&["/", "end"])
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Framing {
    /// What opens a turn that is not the last.
    pub header: String,
    /// What closes it, without the whitespace after. It is empty if the next turn simply begins.
    pub closer: String,
    /// What closes the last turn. Most often it is the same.
    pub last_closer: String,
    /// What follows that at the very end.
    pub trailer: String,
    /// All the text from an answer to the next question.
    pub gap: String,
    /// What opens a turn, if the generation prompt adds nothing although it should.
    pub unprompted_header: Option<String>,
}

impl Framing {
    pub fn of(render: &Render<'_>) -> Option<Framing> {
        let turns = [("user", QUESTION), ("assistant", ANSWER), ("user", FOLLOW_UP)];
        let as_text = turns.map(|(role, text)| json!({ "role": role, "content": text }));
        let as_parts =
            || turns.map(|(role, text)| json!({ "role": role, "content": [{ "type": "text", "text": text }] }));
        Framing::from_messages(&as_text, render).or_else(|| Framing::from_messages(&as_parts(), render))
    }

    fn from_messages(messages: &[Value; 3], render: &Render<'_>) -> Option<Framing> {
        let after =
            |count: usize, prompt, content| Some(render(&messages[..count], prompt)?.split_once(content)?.1.to_owned());
        let tail = after(2, false, ANSWER)?;
        let rest = after(3, false, QUESTION).unwrap_or_default();
        let (opener, rest) = rest.split_once(ANSWER).unwrap_or_default();
        let gap = rest.split_once(FOLLOW_UP).map_or(&*tail, |(gap, _)| gap);

        let prompted = after(1, true, QUESTION).unwrap_or_default();
        let is_ignored = after(1, false, QUESTION).is_some_and(|plain| plain == prompted);
        let unprompted = opener.strip_prefix(&prompted).map(str::trim).filter(|rest| is_ignored && !rest.is_empty());
        let opener = shared_start(opener, &prompted);
        let question_end = shared_start(opener, &after(1, false, QUESTION).unwrap_or_default());
        let header = if question_end == opener { opener } else { &opener[question_end.len()..] };

        let mut closer = shared_start(&tail, gap).trim_end();
        // A template may always end by opening another turn, which starts as the next question does.
        while closer != tail.trim_end()
            && let Some(last) = markers(closer).last().filter(|last| opens_a_turn(&closer[last.clone()]))
        {
            closer = closer[..last.start].trim_end();
        }
        let first_marker = |text: &'_ str| {
            markers(text).next().filter(|marker| !opens_a_turn(&text[marker.clone()])).map_or(0, |marker| marker.end)
        };
        let [closer, last_closer] = match markers(closer).next() {
            Some(_) => [closer; 2],
            None => [gap, &tail].map(|text| &text[..first_marker(text).max(closer.len())]),
        };
        let trailer = tail[last_closer.len()..].to_owned();
        Some(Framing {
            header: header.into(),
            closer: closer.into(),
            last_closer: last_closer.into(),
            trailer,
            gap: gap.into(),
            unprompted_header: unprompted.map(str::to_owned),
        })
    }
}
