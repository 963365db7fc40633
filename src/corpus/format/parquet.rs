//! Parquet, a page at a time.

use super::{
    DocumentError, Meter, Opener, Row, catch_panic,
    columns::Columns,
    parquet_pages::BoundedPages,
    parquet_values::{Json, JsonParts},
};
use crate::{account::Remark, text::grouped};
use parquet::{
    basic::Type::BYTE_ARRAY,
    errors::{ParquetError, Result},
    file::reader::{FileReader, SerializedFileReader},
    record::{
        self,
        reader::{ReaderIter, TreeBuilder},
    },
    schema::types::{ColumnPath, SchemaDescPtr, SchemaDescriptor, Type},
};
use serde::Serializer;
use std::{fs::File, ops::Range, sync::Arc};

/// The values of a column that are decoded at once. Each keeps its whole page in memory.
const BATCH_LEN: usize = 64;
/// A value takes forty bytes once it is read, and a long run of them can be stored in a few.
const MAX_VALUES_PER_ROW: i64 = 1 << 22;
pub(super) struct Rows {
    file: SerializedFileReader<BoundedPages>,
    /// The columns that are read.
    schema: SchemaDescPtr,
    /// The field that each of them becomes, and where it holds JSON.
    fields: Vec<(String, JsonParts)>,
    pub remarks: Vec<Remark>,
    unread_groups: Range<usize>,
    group: Option<ReaderIter>,
    meter: Meter,
    bytes_per_row: u64,
}

impl Rows {
    pub fn open(file: File, opener: &Opener) -> Result<Rows, DocumentError> {
        let file_len = file.metadata()?.len();
        let file = guarded(|| SerializedFileReader::new(BoundedPages { file, len: file_len }))?;
        let metadata = file.metadata().file_metadata();
        let name = metadata.schema().name();
        let columns = guarded(|| Ok(metadata.schema().get_fields()))?;
        let names = Vec::from_iter(columns.iter().map(|column| column.name().to_owned()));
        let is_text = |index: usize| {
            let column = &columns[index];
            column.is_primitive()
                && column.get_physical_type() == BYTE_ARRAY
                && !matches!(JsonParts::of(column), JsonParts::All)
        };
        let Columns { fields, remarks } = opener.choose_columns(&names, is_text)?;
        let chosen = columns.iter().zip(fields).filter_map(|(column, field)| Some((column, field?)));
        let (read, fields) = chosen.map(|(column, field)| (Arc::clone(column), (field, JsonParts::of(column)))).unzip();
        let schema =
            guarded(|| Ok(SchemaDescriptor::new(Arc::new(Type::group_type_builder(name).with_fields(read).build()?))))?;
        Ok(Rows {
            schema: Arc::new(schema),
            fields,
            remarks,
            unread_groups: 0..file.num_row_groups(),
            group: None,
            meter: opener.meter.clone(),
            bytes_per_row: file_len / metadata.num_rows().unsigned_abs().max(1),
            file,
        })
    }

    /// Passes over the first row groups, as far as they lie within `limit` rows, and counts their rows.
    pub fn skip_groups(&mut self, limit: usize) -> usize {
        let mut skipped = 0;
        for group in self.file.metadata().row_groups() {
            match usize::try_from(group.num_rows()).ok().filter(|&len| len <= limit - skipped) {
                Some(len) => (skipped, self.unread_groups.start) = (skipped + len, self.unread_groups.start + 1),
                None => break,
            }
        }
        skipped
    }

    /// Damage ends the file, as it ends an archive: rows past it would get the wrong numbers.
    pub fn next(&mut self) -> Option<Row> {
        let row =
            guarded(|| self.read()).inspect_err(|_| (self.group, self.unread_groups) = (None, 0..0)).transpose()?;
        self.meter.add(self.bytes_per_row);
        let row = row.map_err(|error| DocumentError::Record(format!("{error}; the rest of the file is left out")));
        let json_of = |row: record::Row| {
            let values = self.fields.iter().zip(row.get_column_iter());
            let mut json = Vec::new();
            serde_json::Serializer::new(&mut json)
                .collect_map(values.map(|((name, parts), (_, value))| (name, Json(value, parts))))
                .map_err(|error| DocumentError::Record(error.to_string()))?;
            String::from_utf8(json).map_err(|error| DocumentError::Record(error.to_string()))
        };
        Some((None, row.and_then(json_of)))
    }

    fn read(&mut self) -> Result<Option<record::Row>> {
        loop {
            if let Some(row) = self.group.as_mut().and_then(Iterator::next) {
                return row.map(Some);
            }
            self.group = None;
            let Some(index) = self.unread_groups.next() else { return Ok(None) };
            let group = self.file.get_row_group(index)?;
            let is_read = |path: &ColumnPath| self.schema.columns().iter().any(|column| column.path() == path);
            let most = group.metadata().num_rows().saturating_mul(MAX_VALUES_PER_ROW);
            if group.metadata().columns().iter().any(|chunk| chunk.num_values() > most && is_read(chunk.column_path()))
            {
                let limit = grouped(MAX_VALUES_PER_ROW as usize);
                return Err(ParquetError::General(format!("its lists are over the limit of {limit} values")));
            }
            self.group = Some(TreeBuilder::new().with_batch_size(BATCH_LEN).as_iter(self.schema.clone(), &*group)?);
        }
    }
}

/// The `parquet` crate panics on some damaged files, and on types that its row reader lacks.
pub(super) fn guarded<T>(read: impl FnOnce() -> Result<T>) -> Result<T, DocumentError> {
    let why = match catch_panic(read) {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(ParquetError::General(why))) => why,
        Ok(Err(error)) => error.to_string(),
        Err(panic) => panic.downcast::<String>().map_or_else(|_| "its data does not fit its schema".into(), |why| *why),
    };
    Err(DocumentError::Record(format!("this Parquet is cut short, damaged or of a kind that is not read ({why})")))
}
