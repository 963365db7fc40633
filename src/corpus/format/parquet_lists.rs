//! Writes lists of ids as Parquet.

use parquet::{
    basic::Compression,
    data_type::{BoolType, Int64Type},
    file::{properties::WriterProperties, writer::SerializedFileWriter},
    schema::parser::parse_message_type,
};
use std::{
    io::{self, Write},
    sync::Arc,
};

/// A row group is written once it has this many ids.
const GROUP_LEN: usize = 1 << 21;

#[derive(Default)]
struct ListColumn {
    ids: Vec<i64>,
    /// 0 for an empty list, and 1 for an id.
    definitions: Vec<i16>,
    /// 0 at the start of a list, and 1 within it.
    repetitions: Vec<i16>,
}

/// A table in which each row has some lists of ids, and perhaps a boolean. It must be [finished](Self::finish).
pub struct ListTable<W: Write + Send> {
    writer: SerializedFileWriter<W>,
    lists: Vec<ListColumn>,
    flags: Vec<bool>,
}

impl<W: Write + Send> ListTable<W> {
    /// Takes the names of the lists, and of the boolean if there is one.
    pub fn new(target: W, lists: &[&str], flag: Option<&str>) -> io::Result<Self> {
        let list =
            |name| format!("required group {name} (LIST) {{ repeated group list {{ required int64 element; }} }}");
        let columns = lists.iter().map(list).chain(flag.map(|name| format!("required boolean {name};")));
        let schema = parse_message_type(&format!("message schema {{ {} }}", String::from_iter(columns)))?;
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let writer = SerializedFileWriter::new(target, Arc::new(schema), Arc::new(properties))?;
        Ok(ListTable { writer, lists: lists.iter().map(|_| ListColumn::default()).collect(), flags: Vec::new() })
    }

    pub fn push<'a>(&mut self, lists: impl Iterator<Item = &'a [i64]>, flag: Option<bool>) -> io::Result<()> {
        for (column, ids) in self.lists.iter_mut().zip(lists) {
            column.ids.extend(ids);
            column.definitions.extend(std::iter::repeat_n(i16::from(!ids.is_empty()), ids.len().max(1)));
            column.repetitions.extend((0..ids.len().max(1)).map(|index| i16::from(index > 0)));
        }
        self.flags.extend(flag);
        if self.pending_len() >= GROUP_LEN { self.write_group() } else { Ok(()) }
    }

    fn pending_len(&self) -> usize {
        self.lists.iter().map(|column| column.definitions.len()).sum()
    }

    fn write_group(&mut self) -> io::Result<()> {
        let mut group = self.writer.next_row_group()?;
        let mut lists = self.lists.iter_mut().map(std::mem::take);
        while let Some(mut column) = group.next_column()? {
            match lists.next() {
                Some(list) => {
                    column.typed::<Int64Type>().write_batch(&list.ids, Some(&list.definitions), Some(&list.repetitions))
                }
                None => column.typed::<BoolType>().write_batch(&std::mem::take(&mut self.flags), None, None),
            }?;
            column.close()?;
        }
        Ok(group.close().map(drop)?)
    }

    pub fn finish(mut self) -> io::Result<()> {
        if self.pending_len() > 0 {
            self.write_group()?;
        }
        Ok(self.writer.close().map(drop)?)
    }
}
