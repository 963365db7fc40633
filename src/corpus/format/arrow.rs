//! Arrow's stream and file formats, a batch at a time. `datasets` saves a dataset as streams.

use super::{DocumentError, Opener, Row, catch_panic, columns::Columns};
use crate::{account::Remark, text::without_nan};
use arrow_array::{Array, BooleanArray, RecordBatch, cast::AsArray, types as number};
use arrow_ipc::{reader::StreamReader, writer::StreamWriter};
use arrow_schema::{ArrowError, DataType, Field, SchemaRef};
use serde::{Serialize, Serializer, ser::Error};
use serde_json::value::RawValue;
use std::io::{self, BufRead, BufReader, Read, Write};

/// A file is this, then a stream, and then an index that is not needed to read it in order.
const FILE_MAGIC: &[u8] = b"ARROW1";

pub(super) struct Rows<'r> {
    reader: Option<StreamReader<BufReader<Box<dyn Read + 'r>>>>,
    pub schema: SchemaRef,
    /// The field that each column becomes, unless it is left unread.
    fields: Vec<Option<String>>,
    pub remarks: Vec<Remark>,
    batch: RecordBatch,
    /// The rows of the batch that have been read.
    taken: usize,
}

impl<'r> Rows<'r> {
    pub fn open(source: Box<dyn Read + 'r>, opener: &Opener) -> Result<Self, DocumentError> {
        let mut source = BufReader::new(source);
        if let Some(rest) = source.fill_buf()?.strip_prefix(FILE_MAGIC) {
            let padding = rest.iter().take_while(|&&byte| byte == 0).count();
            source.consume(FILE_MAGIC.len() + padding);
        }
        let reader = guarded(|| StreamReader::try_new(source, None))?;
        let schema = reader.schema();
        let names = Vec::from_iter(schema.fields().iter().map(|field| field.name().clone()));
        let is_text = |index| schema.field(index).data_type().is_string() && !holds_json(schema.field(index));
        let Columns { fields, remarks } = opener.choose_columns(&names, is_text)?;
        let batch = guarded(|| Ok(RecordBatch::new_empty(schema.clone())))?;
        Ok(Rows { reader: Some(reader), batch, schema, fields, remarks, taken: 0 })
    }

    /// Damage ends the file, since rows past it would get the wrong numbers.
    pub fn next(&mut self) -> Option<Row> {
        while self.taken == self.batch.num_rows() {
            let reader = self.reader.as_mut()?;
            match guarded(|| reader.next().transpose()) {
                Ok(Some(batch)) => self.batch = batch,
                ended => {
                    self.reader = None;
                    return Some((
                        None,
                        Err(DocumentError::Record(format!("{}; the rest of the file is left out", ended.err()?))),
                    ));
                }
            }
            self.taken = 0;
        }
        let row = self.taken;
        self.taken += 1;
        let columns = self.fields.iter().zip(self.schema.fields()).zip(self.batch.columns());
        let values = columns.filter_map(|((name, field), column)| Some((name.as_ref()?, Json(column, row, field))));
        let mut json = Vec::new();
        let written = serde_json::Serializer::new(&mut json).collect_map(values).map_err(|error| error.to_string());
        Some((
            None,
            written
                .and_then(|()| String::from_utf8(json).map_err(|error| error.to_string()))
                .map_err(DocumentError::Record),
        ))
    }

    /// The batch that the last row ended, if it did.
    pub fn finished_batch(&self) -> Option<&RecordBatch> {
        (self.taken == self.batch.num_rows()).then_some(&self.batch)
    }
}

/// Writes some rows of each batch as a stream.
pub(super) struct Copier<W: Write> {
    writer: StreamWriter<W>,
    schema: SchemaRef,
    /// For each row of the present batch so far.
    keeps: Vec<bool>,
}

impl<W: Write> Copier<W> {
    pub fn new(target: W, first: &Rows<'_>) -> io::Result<Self> {
        let writer = StreamWriter::try_new(target, &first.schema).map_err(io::Error::other)?;
        Ok(Copier { writer, schema: first.schema.clone(), keeps: Vec::new() })
    }

    pub fn fits(&self, rows: &Rows<'_>) -> bool {
        self.schema.fields() == rows.schema.fields()
    }

    /// Decides on the row that was read last.
    pub fn pass(&mut self, rows: &Rows<'_>, is_kept: bool) -> io::Result<()> {
        self.keeps.push(is_kept);
        let Some(batch) = rows.finished_batch() else { return Ok(()) };
        let keeps = BooleanArray::from(std::mem::take(&mut self.keeps));
        let kept = arrow_select::filter::filter_record_batch(batch, &keeps);
        kept.and_then(|kept| self.writer.write(&kept)).map_err(io::Error::other)
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.writer.finish().map_err(io::Error::other)
    }
}

fn guarded<T>(read: impl FnOnce() -> Result<T, ArrowError>) -> Result<T, DocumentError> {
    let why = match catch_panic(read) {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => error.to_string(),
        Err(_) => "its data does not fit its schema".to_owned(),
    };
    Err(DocumentError::Record(format!("this Arrow file is cut short, damaged or of a kind that is not read ({why})")))
}

/// `datasets` gives this type to objects whose keys vary, such as tool calls.
fn holds_json(field: &Field) -> bool {
    field.extension_type_name() == Some("arrow.json")
}

/// The value at an index of an array. What is neither text, a number nor a collection of those is null.
struct Json<'a>(&'a dyn Array, usize, &'a Field);

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Json(array, at, field) = *self;
        let text = |text: &str, serializer: S| match holds_json(field) {
            true => {
                serde_json::from_str::<&RawValue>(&without_nan(text)).map_err(S::Error::custom)?.serialize(serializer)
            }
            false => text.serialize(serializer),
        };
        let list = |items: &dyn Array, item: &Field, serializer: S| {
            serializer.collect_seq((0..items.len()).map(|index| Json(items, index, item)))
        };
        match array.data_type() {
            _ if array.is_null(at) => serializer.serialize_unit(),
            DataType::Boolean => array.as_boolean().value(at).serialize(serializer),
            DataType::Int8 => array.as_primitive::<number::Int8Type>().value(at).serialize(serializer),
            DataType::Int16 => array.as_primitive::<number::Int16Type>().value(at).serialize(serializer),
            DataType::Int32 => array.as_primitive::<number::Int32Type>().value(at).serialize(serializer),
            DataType::Int64 => array.as_primitive::<number::Int64Type>().value(at).serialize(serializer),
            DataType::UInt8 => array.as_primitive::<number::UInt8Type>().value(at).serialize(serializer),
            DataType::UInt16 => array.as_primitive::<number::UInt16Type>().value(at).serialize(serializer),
            DataType::UInt32 => array.as_primitive::<number::UInt32Type>().value(at).serialize(serializer),
            DataType::UInt64 => array.as_primitive::<number::UInt64Type>().value(at).serialize(serializer),
            DataType::Float16 => array.as_primitive::<number::Float16Type>().value(at).to_f32().serialize(serializer),
            DataType::Float32 => array.as_primitive::<number::Float32Type>().value(at).serialize(serializer),
            DataType::Float64 => array.as_primitive::<number::Float64Type>().value(at).serialize(serializer),
            DataType::Utf8 => text(array.as_string::<i32>().value(at), serializer),
            DataType::LargeUtf8 => text(array.as_string::<i64>().value(at), serializer),
            DataType::Utf8View => text(array.as_string_view().value(at), serializer),
            DataType::List(item) => list(&array.as_list::<i32>().value(at), item, serializer),
            DataType::LargeList(item) => list(&array.as_list::<i64>().value(at), item, serializer),
            DataType::FixedSizeList(item, _) => list(&array.as_fixed_size_list().value(at), item, serializer),
            DataType::Struct(fields) => serializer.collect_map(
                fields
                    .iter()
                    .zip(array.as_struct().columns())
                    .map(|(field, column)| (field.name(), Json(column, at, field))),
            ),
            DataType::Map(..) => {
                let entries = array.as_map().value(at);
                let part = |column: usize, index| Json(entries.column(column), index, &entries.fields()[column]);
                serializer.collect_map((0..entries.len()).map(|index| (part(0, index), part(1, index))))
            }
            DataType::Dictionary(..) => {
                let entry = array.slice(at, 1);
                let entry = entry.as_any_dictionary();
                Json(entry.values(), entry.normalized_keys()[0], field).serialize(serializer)
            }
            _ => serializer.serialize_unit(),
        }
    }
}
