//! The dialogs that put a question to the Why pane.

use super::{
    WalkScreen,
    keys::Question,
    why::{Topic, Why},
};
use crate::tui::{
    Kind, Session,
    pickers::{Picker, TextFile},
    widgets::line::Prompt,
};
use anyhow::{Result, ensure};
use mergewalk::text::{IdList, parse_ids};
use std::path::Path;

pub(super) fn ask(screen: &mut WalkScreen, question: Question, session: &mut Session) {
    match question {
        Question::Token => {
            let prompt = Prompt::new("Why was this token not used?", "Its text, or # and its id.");
            ask_for_text(prompt, |token| Ok(Topic::Token(token)), session);
        }
        Question::Ids => {
            let hint = "Type or paste ids, with spaces or commas, in brackets or not.";
            let prompt = Prompt::new("Would the tokenizer give these ids?", hint)
                .answered_by_paste(|text| parse_ids(text).is_ok_and(|ids| ids.len() > 1));
            ask_for_text(prompt, |ids| Ok(Topic::Ids(ids.parse::<IdList>()?.single()?)), session);
        }
        Question::Continuation => {
            let prompt = Prompt::new("What follows the text?", "A continuation, or a marker such as ### Assistant:");
            ask_for_text(prompt, |text| Ok(Topic::Seam(text.replace(r"\n", "\n"))), session);
        }
        Question::Alternatives => screen.open_why(Why::about(Topic::Alternatives)),
        Question::Tail => screen.open_why(Why::about(Topic::Tail)),
        Question::Chat => {
            let options = session.read_options.keep_bom(false);
            let read = move |path: &Path| Ok(TextFile::read(path, options)?.text.parse()?);
            let picker = Picker::of_files("Open a JSON list of messages", Kind::Conversation, session, read);
            session.ask(picker, |screen: &mut WalkScreen, conversation, _| {
                screen.open_why(Why::about(Topic::Chat(conversation)));
                Ok(())
            });
        }
    }
}

fn ask_for_text(prompt: Prompt, topic_of: fn(String) -> Result<Topic>, session: &mut Session) {
    session.ask(prompt, move |screen: &mut WalkScreen, answer: String, _| {
        ensure!(!answer.is_empty(), "Type something first, or press Esc.");
        screen.open_why(Why::about(topic_of(answer)?));
        Ok(())
    });
}
