//! Which columns of a table are read, and under which names. Case and padding make no difference.

use super::{DocumentError, Opener};
use crate::account::Remark;

/// The columns that go with a text, a conversation, a list of ids or a game, whichever field was asked for.
const STANDARD: &str = "add_generation_prompt assistant_mask assistant_masks attention_mask black_elo black_rating \
    BlackElo chat_template_kwargs completion completion_mask continue_final_message conversations documents \
    enable_thinking input_ids labels loss_mask messages pair prompt system text tools white_elo white_rating WhiteElo";

/// What is in these depends on the other columns, even where it is stored as a string.
const NOT_SELF_CONTAINED: [&str; 4] = ["messages", "conversations", "input_ids", "prompt"];

pub(super) struct Columns {
    /// The field that each column becomes, unless it is left unread.
    pub fields: Vec<Option<String>>,
    pub remarks: Vec<Remark>,
}

fn is_named(column: &str, name: &str) -> bool {
    column.trim().to_lowercase() == name.to_lowercase()
}

/// The column of `field`, and its part of that. Dots reach into a column.
pub(super) fn column_of<'f>(field: &'f str, columns: &[String]) -> Option<(usize, &'f str)> {
    let mut names = [field].into_iter().chain(field.rmatch_indices('.').map(|(at, _)| &field[..at]));
    names.find_map(|name| {
        let loosely = || columns.iter().position(|column| is_named(column, name));
        Some((columns.iter().position(|column| column == name).or_else(loosely)?, name))
    })
}

impl Opener {
    /// `is_text` says whether a column holds plain strings. If the wanted ones do, no other is read without need.
    pub(super) fn choose_columns(
        &self,
        columns: &[String],
        is_text: impl Fn(usize) -> bool,
    ) -> Result<Columns, DocumentError> {
        let found = |field| column_of(field, columns).map(|(index, name)| (index, name, field));
        let wanted = Vec::from_iter(self.wanted.iter().map(String::as_str).filter_map(found));
        if let Some(field) = self.wanted.first().filter(|_| wanted.is_empty()) {
            let present = columns.iter().filter(|column| !column.is_empty()).cloned().collect();
            return Err(DocumentError::MissingField { field: field.clone(), present });
        }
        for &(index, name, _) in &wanted {
            let is_rival =
                |column: &&String| if columns[index] == name { *column == name } else { is_named(column, name) };
            if columns.iter().filter(is_rival).count() > 1 {
                return Err(DocumentError::Record(format!("more than one column is named `{name}`")));
            }
        }
        let needs_others = |&(index, name, field): &(usize, &str, &str)| {
            name == field && (!is_text(index) || NOT_SELF_CONTAINED.contains(&field))
        };
        let reads_all = self.reads_all_fields || wanted.iter().any(needs_others);

        let mut fields = Vec::from_iter(columns.iter().map(|column| reads_all.then(|| column.trim().to_owned())));
        let standard = STANDARD.split_whitespace().filter(|_| reads_all);
        let further = standard.chain(self.further_fields.iter().map(String::as_str)).filter_map(found);
        for (index, name, _) in further.chain(wanted) {
            fields[index] = Some(name.to_owned());
        }
        let remarks = columns.iter().zip(&fields).filter_map(|(column, field)| match field {
            None if !column.is_empty() => Some(Remark::unused_key(column)),
            Some(field) if field != column.trim() => {
                Some(Remark::respelled(format!("the column `{column}` is read as `{field}`")).at_key(column))
            }
            _ => None,
        });
        Ok(Columns { remarks: remarks.collect(), fields })
    }
}
