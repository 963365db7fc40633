//! Token ids as text. Each line, or each list within a JSON list, is a record.

use super::{DocumentError, Row, Text, json::Values};
use crate::text::{is_id_line, parse_ids};

pub(super) enum IdLists {
    Lines,
    Nested(Values),
}

impl IdLists {
    /// How a text that starts so holds ids, if it does.
    pub fn of(start: &str) -> Option<IdLists> {
        let within = |text: &'_ str| text.trim_start().strip_prefix('[').map(str::len);
        let rest_after = |len: usize| &start[start.len() - len..];
        let inner = within(start).and_then(|len| within(rest_after(len))).map(rest_after);
        if inner.is_some_and(|inner| inner.trim_start().starts_with(|c: char| c.is_ascii_digit())) {
            return Some(IdLists::Nested(Values::default()));
        }
        start.trim_start().split(['\r', '\n']).next().filter(|line| is_id_line(line)).map(|_| IdLists::Lines)
    }

    pub fn next(&mut self, text: &mut Text<'_>) -> Option<Row> {
        let (line, list) = match self {
            IdLists::Lines => text.next().map(|(line, list)| (Some(line), list.map_err(Into::into))),
            IdLists::Nested(values) => values.next(text),
        }?;
        let ids = list.and_then(|list| parse_ids(&list).map_err(|error| DocumentError::Record(error.to_string())));
        Some((line, ids.map(|ids| format!("{{\"input_ids\":{ids:?}}}"))))
    }
}
