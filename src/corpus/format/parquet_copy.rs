//! Copies some rows of Parquet files column by column, so that every type and the metadata stay as they are.

use super::{parquet::guarded, parquet_pages::BoundedPages};
use parquet::{
    basic::Compression,
    column::{
        reader::{ColumnReader, ColumnReaderImpl},
        writer::ColumnWriterImpl,
    },
    data_type::DataType,
    errors::Result,
    file::{
        properties::WriterProperties,
        reader::{FileReader, SerializedFileReader},
        writer::SerializedFileWriter,
    },
};
use std::{
    fs::File,
    io::{self, Write},
    path::Path,
    sync::Arc,
};

/// The rows that are in memory at once.
const BATCH_LEN: usize = 256;

pub(super) struct Copier<W: Write + Send> {
    writer: SerializedFileWriter<W>,
    source: SerializedFileReader<BoundedPages>,
    /// The row group that is being decided on, and the decision for each of its rows so far.
    group: usize,
    keeps: Vec<bool>,
}

fn open(path: &Path) -> io::Result<SerializedFileReader<BoundedPages>> {
    let file = File::open(path)?;
    let len = file.metadata()?.len();
    guarded(|| SerializedFileReader::new(BoundedPages { file, len })).map_err(io::Error::other)
}

impl<W: Write + Send> Copier<W> {
    pub fn new(target: W, first: &Path) -> io::Result<Self> {
        let source = open(first)?;
        let metadata = source.metadata().file_metadata();
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_key_value_metadata(metadata.key_value_metadata().cloned());
        let writer =
            SerializedFileWriter::new(target, metadata.schema_descr().root_schema_ptr(), Arc::new(properties.build()))?;
        Ok(Copier { writer, source, group: 0, keeps: Vec::new() })
    }

    /// Goes on with another file, and says whether that has the same columns.
    pub fn next_file(&mut self, path: &Path) -> io::Result<bool> {
        self.source = open(path)?;
        self.group = 0;
        let columns = self.source.metadata().file_metadata().schema().get_fields();
        Ok(columns == self.writer.schema_descr().root_schema().get_fields())
    }

    /// Decides on the next row.
    pub fn pass(&mut self, is_kept: bool) -> io::Result<()> {
        let groups = self.source.metadata().row_groups();
        self.group += groups[self.group..].iter().take_while(|group| group.num_rows() == 0).count();
        let group = groups.get(self.group).ok_or_else(|| io::Error::other("it has more rows than it states"))?;
        self.keeps.push(is_kept);
        if self.keeps.len() as i64 == group.num_rows() {
            if self.keeps.contains(&true) {
                guarded(|| self.copy_group()).map_err(io::Error::other)?;
            }
            self.group += 1;
            self.keeps.clear();
        }
        Ok(())
    }

    fn copy_group(&mut self) -> Result<()> {
        let group = self.source.get_row_group(self.group)?;
        let mut target = self.writer.next_row_group()?;
        for index in 0..group.num_columns() {
            let Some(mut column) = target.next_column()? else { break };
            match group.get_column_reader(index)? {
                ColumnReader::BoolColumnReader(source) => copy_column(source, column.typed(), &self.keeps),
                ColumnReader::Int32ColumnReader(source) => copy_column(source, column.typed(), &self.keeps),
                ColumnReader::Int64ColumnReader(source) => copy_column(source, column.typed(), &self.keeps),
                ColumnReader::Int96ColumnReader(source) => copy_column(source, column.typed(), &self.keeps),
                ColumnReader::FloatColumnReader(source) => copy_column(source, column.typed(), &self.keeps),
                ColumnReader::DoubleColumnReader(source) => copy_column(source, column.typed(), &self.keeps),
                ColumnReader::ByteArrayColumnReader(source) => copy_column(source, column.typed(), &self.keeps),
                ColumnReader::FixedLenByteArrayColumnReader(source) => copy_column(source, column.typed(), &self.keeps),
            }?;
            column.close()?;
        }
        target.close().map(drop)
    }

    pub fn finish(self) -> io::Result<()> {
        Ok(self.writer.close().map(drop)?)
    }
}

fn copy_column<T: DataType>(
    mut source: ColumnReaderImpl<T>,
    target: &mut ColumnWriterImpl<'_, T>,
    keeps: &[bool],
) -> Result<()> {
    let is_optional = target.get_descriptor().max_def_level() > 0;
    let is_repeated = target.get_descriptor().max_rep_level() > 0;
    for run in keeps.chunk_by(|a, b| a == b).flat_map(|run| run.chunks(BATCH_LEN)) {
        let (mut definitions, mut repetitions, mut values) = Default::default();
        source.read_records(run.len(), Some(&mut definitions), Some(&mut repetitions), &mut values)?;
        if run[0] {
            target.write_batch(&values, is_optional.then_some(&definitions), is_repeated.then_some(&repetitions))?;
        }
    }
    Ok(())
}
