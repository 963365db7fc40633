//! Saves a copy of the dataset without its faulty rows, or without those that the list is narrowed to.

use super::{
    DataScreen,
    table::{Filter, Listing},
};
use crate::tui::{pickers::expand, session::Session};
use anyhow::{Context, Result, ensure};
use mergewalk::{
    data::{Outputs, Query, Row},
    text::{AtomicFile, Overwrite, counted},
};
use std::sync::Arc;

impl DataScreen {
    fn is_narrowed(&self) -> bool {
        self.listing.filter != Filter::All || self.listing.search.is_some()
    }

    /// What a clean copy would leave out.
    pub(super) fn cleaning_hint(&self) -> String {
        let rows = match &self.table {
            Some(table) if self.is_narrowed() => format!("the {} in the list", counted(table.len(), "row")),
            Some(table) if !table.is_counting() => {
                format!("the {} with a finding", counted(table.totals.faulty, "row"))
            }
            _ => "every row with a finding".to_owned(),
        };
        format!("The name of a new file in the dataset's own format. It leaves out {rows}.")
    }

    pub(super) fn clean_into(&mut self, name: &str, session: &mut Session) -> Result<()> {
        let setup = Arc::clone(&self.table.as_ref().context("there is no dataset")?.setup);
        ensure!(!name.trim().is_empty(), "Type the name of the file to write.");
        ensure!(!self.cleaning.is_busy(), "Another copy is still being written.");
        let path = expand(name.trim());
        let mut file =
            AtomicFile::create(&path, Overwrite::Never).with_context(|| format!("cannot write {}", path.display()))?;
        let Listing { filter, search, .. } = self.listing.clone();
        let filter = if self.is_narrowed() { filter } else { Filter::Faulty };
        session.tell(format!("Writing {}…", path.display()));
        self.cleaning.spawn_reporting(move |reporter| {
            let query = search.as_deref().map(Query::from);
            let drops = |row: &Row| {
                filter.admits(row.counts(setup.context).summary)
                    && query.as_ref().is_none_or(|query| row.find(query, &setup.tokenizer).is_some())
            };
            let outputs = Outputs { kept: &mut file, name: &path, rejected: None };
            let cleaned = setup.checker().clean(&setup.corpus, drops, outputs, &|| reporter.is_cancelled(), drop);
            ensure!(!reporter.is_cancelled(), "{} was not written", path.display());
            let cleaned = cleaned.and_then(|cleaned| file.commit().map(|()| cleaned));
            Ok(format!(
                "Saved {}. {}",
                path.display(),
                cleaned.with_context(|| format!("{} was not written", path.display()))?.summary()
            ))
        });
        Ok(())
    }
}
