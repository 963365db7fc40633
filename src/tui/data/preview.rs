//! The start of the text of each row near the selection. The index of a large dataset has no room for texts.

use super::{scan::Setup, table::Table};
use crate::tui::job::Derived;
use mergewalk::{chat::Source, corpus::Seeker, data::Row, text::floor_char};
use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, PoisonError},
};

/// The list is never higher than this.
const PAGE_LEN: usize = 16;
const MAX_PREVIEW_LEN: usize = 240;

#[derive(Default)]
pub struct Previews {
    texts: BTreeMap<usize, String>,
    /// It depends on the indices of the rows around the selection.
    reading: Derived<Vec<usize>, Vec<(usize, String)>>,
    /// It is not the selected row's seeker, so that this row never waits for the previews.
    seeker: Arc<Mutex<Option<Seeker>>>,
}

impl Previews {
    pub fn of_row(&self, index: usize) -> &str {
        self.texts.get(&index).map_or("", String::as_str)
    }

    /// Reads the rows around a position in the list, and says whether any are still to come.
    pub fn tick(&mut self, table: &Table, position: usize) -> bool {
        let first = (position / PAGE_LEN).saturating_sub(1) * PAGE_LEN;
        let mut rows = Vec::from_iter((first..first + 3 * PAGE_LEN).filter_map(|position| table.row_at(position)));
        rows.sort_unstable();
        self.reading.refresh(rows.clone(), |job| {
            self.texts.retain(|index, _| rows.contains(index));
            let missing = rows.into_iter().filter(|index| !self.texts.contains_key(index));
            let places = Vec::from_iter(missing.filter_map(|index| Some((index, table.index.place(index)?))));
            let setup = Arc::clone(&table.setup);
            let seeker = Arc::clone(&self.seeker);
            job.spawn_reporting(move |reporter| {
                let mut seeker = seeker.lock().unwrap_or_else(PoisonError::into_inner);
                let seeker = seeker.get_or_insert_with(|| Seeker::new(setup.corpus.clone()));
                let preview = |(index, place)| {
                    let row = setup.checker().examine(&setup.corpus, &place, seeker.fetch(&place));
                    (index, preview_of(&row, &setup))
                };
                places.into_iter().take_while(|_| !reporter.is_cancelled()).map(preview).collect()
            });
        });
        self.texts.extend(self.reading.take().into_iter().flatten());
        self.reading.is_busy()
    }
}

/// Of a conversation, this is the first message that is not the system's, which would be the same in every row.
fn preview_of(row: &Row, setup: &Setup) -> String {
    let (text, spans) = row.text(&setup.tokenizer);
    let is_spoken = |source: &Source| matches!(source, Source::Message(index) if row.roles.get(*index).is_some_and(|role| role != "system"));
    let tokens =
        row.runs.iter().find(|(_, source)| is_spoken(source)).and_then(|(tokens, _)| spans.get(tokens.clone()));
    let message = tokens.and_then(|spans| text.get(spans.first()?.start..spans.last()?.end));
    let text = message.unwrap_or(&text).trim_start();
    text[..floor_char(text, MAX_PREVIEW_LEN)].to_owned()
}
