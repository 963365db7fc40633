//! What the Data screen's keys and the mouse do.

use super::{
    DataScreen,
    keys::{Action, Question},
    list, row,
    table::{Filter, Listing},
};
use crate::{
    settings::{DatasetSpec, with_chat_template},
    tui::{
        Kind, MAX_TEXT_LEN,
        canvas::Pointer,
        pickers::Picker,
        session::{Link, Request, Session},
        widgets::{
            line::{Prompt, parse_number},
            menu::{Entry, Menu},
        },
    },
};
use anyhow::{Result, ensure};
use mergewalk::{
    corpus::DocumentError,
    data::{Loss, Trainer},
    text::{counted, grouped},
};
use std::{num::NonZeroUsize, path::Path};

impl DataScreen {
    pub(super) fn act(&mut self, action: Action, session: &mut Session) {
        match action {
            Action::Open => {
                let picker = Picker::of_files("Open a dataset", Kind::Text, session, spec_of).taking_folders(FILE_HINT);
                session.ask(picker, |screen: &mut DataScreen, spec, _| {
                    screen.open(DatasetSpec { context: screen.spec.context, rules: screen.spec.rules, ..spec });
                    Ok(())
                });
            }
            Action::Back if self.tokens_are_focused => self.tokens_are_focused = false,
            Action::Back if self.listing.search.is_some() || self.listing.filter != Filter::All => self.list_all(),
            Action::Back => session.request(Request::Back),
            _ if self.table.is_none() => session.tell("There is no dataset yet; o opens one."),
            Action::Walk { asks_why } => self.walk(asks_why, session),
            Action::Finding(by) => self.go_to_finding(by, session),
            Action::Token(by) => self.shown.iter_mut().for_each(|shown| shown.move_by(by)),
            Action::Jump(by) if self.tokens_are_focused => self.shown.iter_mut().for_each(|shown| shown.move_by(by)),
            Action::Jump(by) => self.move_by(by, false),
            Action::Longest => self.go_to_row(self.table.as_ref().map_or(0, |table| table.longest)),
            Action::Ask(question) => self.ask(question, session),
            Action::SwitchTrainer => self.spec.rules.trainer = self.spec.rules.trainer.xor(Some(Trainer::Trl)),
            Action::ChooseLoss => offer_losses(session),
            Action::SwitchCanonical => self.spec.rules.canonical ^= true,
            Action::Sort => self.listing.order = self.listing.order.next(),
            Action::Filter => self.offer_filters(session),
            Action::SwitchPane => self.tokens_are_focused = !self.tokens_are_focused,
            Action::Copy => {
                let ids = self.shown.as_ref().map_or(&[][..], |shown| &shown.row.side_of(shown.token).0.ids);
                session.copy(&counted(ids.len(), "id"), format!("{ids:?}"));
            }
        }
    }

    pub(super) fn move_by(&mut self, rows: isize, is_among_tokens: bool) {
        match &mut self.shown {
            Some(shown) if is_among_tokens => shown.move_by_lines(rows),
            _ => self.select_position(self.cursor.selected.saturating_add_signed(rows)),
        }
    }

    fn list_all(&mut self) {
        self.listing = Listing { order: self.listing.order, ..Listing::default() };
    }

    fn go_to_row(&mut self, index: usize) {
        if self.table.as_ref().is_some_and(|table| table.position_of(index).is_none()) {
            self.list_all();
        }
        self.selected = index;
    }

    fn go_to_finding(&mut self, by: isize, session: &mut Session) {
        let Some(table) = &self.table else { return };
        let len = table.len();
        let from = self.cursor.selected;
        let is_searching = self.listing.search.is_some();
        let places = (1..=len).map(|step| (from + if by > 0 { step } else { len - step }) % len);
        let has_finding = |&place: &usize| {
            table.row_at(place).and_then(|row| table.index.get(row)).is_some_and(|row| !row.faults.is_empty())
        };
        match places.into_iter().find(|place| is_searching || has_finding(place)) {
            Some(place) => self.select_position(place),
            None if table.is_busy() => session.tell("There is none so far; the count is still going."),
            None => session.tell(if is_searching { "No row matches." } else { "No listed row has a finding." }),
        }
    }

    fn walk(&self, asks_why: bool, session: &mut Session) {
        let Some(shown) = self.shown.as_ref().filter(|shown| !shown.row.ids.is_empty()) else {
            return session.tell("This row has no tokens to walk.");
        };
        let (row, token) = shown.row.side_of(shown.token);
        let (text, spans) = row.text(session.tokenizer());
        if text.len() > MAX_TEXT_LEN {
            return session.warn(format!("Walk takes at most {} MiB of text.", MAX_TEXT_LEN >> 20));
        }
        let (text, pair) = match row.pair_start {
            Some(start) => (&text[..start], Some(&text[start..])),
            None => (&*text, None),
        };
        let select = spans.get(token).map(|span| span.start).filter(|&start| pair.is_none() || start < text.len());
        let adds_special =
            session.options().add_special || row.shape.is_some_and(|shape| !shape.has_ids() && !row.is_chat());
        let input = session.options().add_special(adds_special).input(text).with_pair(pair);
        let own_ids = session.tokenizer().encode(input).unwrap_or_default();
        if !own_ids.into_iter().map(i64::from).eq(row.ids.iter().copied()) {
            session.tell("The row's ids are not the ones that this tokenizer gives for their text, which Walk shows.");
        }
        session.follow(Link::to_walk(select, asks_why).with_input(input));
    }

    pub(super) fn search(&mut self, query: &str) {
        self.listing.search = (!query.is_empty()).then(|| query.to_owned());
    }

    fn ask(&self, question: Question, session: &mut Session) {
        let names = Vec::from_iter(session.tokenizer().about().chat_templates.iter().map(|(name, _)| name.as_str()));
        let (title, hint) = match question {
            Question::Row => ("Go to row", "Its number, counting from 1.".to_owned()),
            Question::Search => {
                ("List the rows with", "A text as the model sees it, or # and a token's id.".to_owned())
            }
            Question::Context => (
                "Context",
                "The most tokens that the model takes. Leave it empty for the model's own limit.".to_owned(),
            ),
            Question::Field => {
                ("Field", "The one with the messages, the text or the ids. Empty for the usual names.".to_owned())
            }
            Question::Clean => ("Save a clean copy", self.cleaning_hint()),
            Question::Template if names.len() < 2 => ("Chat template", "The path of a Jinja file.".to_owned()),
            Question::Template => {
                ("Chat template", format!("The path of a Jinja file, or one of: {}.", names.join(", ")))
            }
        };
        session.ask(Prompt::new(title, hint), move |screen: &mut DataScreen, answer, session| {
            screen.answer(question, &answer, session)
        });
    }

    fn answer(&mut self, question: Question, text: &str, session: &mut Session) -> Result<()> {
        let number = || parse_number(text, "a number from 1").map(NonZeroUsize::get);
        let is_blank = text.trim().is_empty();
        match (question, &mut self.spec, &self.table) {
            (Question::Clean, ..) => self.clean_into(text, session)?,
            (Question::Search, ..) => self.search(text),
            (Question::Row, _, Some(table)) => {
                let row = number()?;
                let count = table.index.len();
                ensure!(row <= count || table.is_counting(), "there are only {}", counted(count, "row"));
                self.go_to_row(row - 1);
            }
            (Question::Context, spec, _) => spec.context = (!is_blank).then(number).transpose()?,
            (Question::Field, spec, _) => spec.field = (!is_blank).then(|| text.trim().to_owned()),
            (Question::Template, ..) => {
                let choice = crate::tui::pickers::expand(text.trim());
                session.set_tokenizer(with_chat_template(session.tokenizer(), &choice.to_string_lossy())?);
            }
            _ => {}
        }
        Ok(())
    }

    fn offer_filters(&self, session: &mut Session) {
        let Some(totals) = self.table.as_ref().map(|table| &table.totals) else { return };
        let entry =
            |value: Filter| Entry { group: "", name: value.name(), note: grouped(value.count_in(totals)), value };
        let entries = Filter::all().filter(|filter| filter.count_in(totals) > 0).map(entry);
        session.ask(Menu::new("List the rows with", entries.collect()), |screen: &mut DataScreen, filter, _| {
            screen.listing.filter = filter;
            Ok(())
        });
    }

    pub(super) fn handle_pointer(&mut self, pointer: Pointer) {
        match pointer {
            Pointer::Wheel(target, rows) => self.move_by(rows, target.zone == row::ZONE),
            Pointer::Click(target) if target.zone == list::ZONE => {
                self.tokens_are_focused = false;
                self.select_position(target.index);
            }
            Pointer::Click(target) if target.zone == row::ZONE => {
                self.tokens_are_focused = true;
                if let Some(shown) = self.shown.as_mut().filter(|_| target.index != usize::MAX) {
                    shown.select(target.index);
                }
            }
            Pointer::Click(_) => {}
        }
    }
}

fn offer_losses(session: &mut Session) {
    let entries = [
        ("default", "as the trainer has it", None),
        ("all", "every token", Some(Loss::All)),
        ("assistant", "the assistant's turns", Some(Loss::Assistant)),
        ("completion", "what follows the prompt", Some(Loss::Completion)),
    ];
    let entries = entries.map(|(name, note, value)| Entry { group: "", name, note: note.to_owned(), value });
    session.ask(Menu::new("Train on", entries.into()), |screen: &mut DataScreen, loss, _| {
        screen.spec.rules.loss = loss;
        Ok(())
    });
}

const FILE_HINT: &str = "Type a path. For a raw .bin shard, add --dtype uint16, uint32, int32 or int64.";

fn spec_of(line: &Path) -> Result<DatasetSpec> {
    let typed = line.to_string_lossy();
    let (path, id_type) = match typed.rsplit_once(" --dtype ").filter(|_| !line.exists()) {
        Some((path, name)) => (path.into(), Some(name.trim().parse().map_err(anyhow::Error::msg)?)),
        None => (line.to_owned(), None),
    };
    let spec = DatasetSpec { paths: vec![path], id_type, ..DatasetSpec::default() };
    // The picker names the file itself.
    let bare = |error: anyhow::Error| error.downcast::<DocumentError>().map_or_else(|other| other, Into::into);
    spec.check().map_err(bare).map(|()| spec)
}
