//! Rewrites safetensors files for another vocabulary. One table at a time is in memory, and the rest streams through.

use super::{
    Weights, WeightsError,
    file::{WeightFile, header_bytes},
    table::Table,
};
use safetensors::tensor::{Metadata, TensorInfo};
use std::{
    io::{self, Read, Write},
    sync::Arc,
};

/// The old rows whose mean a new row is. One row is copied exactly, and none stands for the mean of all.
pub(crate) type RowSource = smallvec::SmallVec<[u32; 4]>;
/// A source for each row of the new tables.
pub(crate) type NewRows = Arc<[RowSource]>;

/// A file in which some tables get new rows.
#[derive(Clone, Debug)]
pub(crate) struct Resized {
    pub file: Arc<WeightFile>,
    tables: Vec<Table>,
    rows: NewRows,
}

impl Weights {
    /// The files that change. Every source must be a row of the embedding.
    pub fn resized(&self, rows: &NewRows) -> Result<Vec<Resized>, WeightsError> {
        let tables = self.per_token()?;
        let resize = |file: &Arc<WeightFile>| {
            let tables = Vec::from_iter(tables.iter().filter(|table| Arc::ptr_eq(&table.file, file)).cloned());
            (!tables.is_empty()).then(|| Resized { file: Arc::clone(file), tables, rows: Arc::clone(rows) })
        };
        Ok(self.files.iter().filter_map(resize).collect())
    }
}

impl Resized {
    /// Each table's name, with its shape before and after.
    pub fn shapes(&self) -> impl Iterator<Item = (&str, [Vec<usize>; 2])> {
        self.tables.iter().map(|table| (&*table.name, [table.rows, self.rows.len()].map(|rows| table.shape_with(rows))))
    }

    /// By how many numbers and by how many bytes the file grows.
    pub fn growth(&self) -> [i64; 2] {
        let grown = |size: fn(&Table) -> usize| {
            self.tables.iter().map(|table| (self.rows.len() as i64 - table.rows as i64) * size(table) as i64).sum()
        };
        [grown(|table| table.width), grown(Table::row_len)]
    }

    fn table(&self, name: &str) -> Option<&Table> {
        self.tables.iter().find(|table| table.name == name)
    }

    /// The bytes that come before the new file's data.
    pub fn header(&self) -> io::Result<Vec<u8>> {
        let mut end = 0;
        let place = |(name, old): (String, &TensorInfo)| {
            let (shape, len) = match self.table(&name) {
                Some(table) => (table.shape_with(self.rows.len()), self.rows.len() * table.row_len()),
                None => (old.shape.clone(), old.data_offsets.1 - old.data_offsets.0),
            };
            end += len;
            (name, TensorInfo { dtype: old.dtype, shape, data_offsets: (end - len, end) })
        };
        let tensors = self.file.tensors().map(place).collect();
        header_bytes(&Metadata::new(self.file.header.metadata().clone(), tensors).map_err(io::Error::other)?)
    }

    pub fn write(&self, out: &mut dyn Write, is_cancelled: &dyn Fn() -> bool) -> io::Result<()> {
        out.write_all(&self.header()?)?;
        for (name, info) in self.file.tensors() {
            if is_cancelled() {
                return Err(io::ErrorKind::Interrupted.into());
            }
            let mut data = self.file.data_of(info)?;
            if let Some(table) = self.table(&name) {
                self.write_table(table, &mut data, out)?;
            } else if io::copy(&mut data, out).map(|_| data.limit())? > 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        Ok(())
    }

    fn write_table(&self, table: &Table, data: &mut dyn Read, out: &mut dyn Write) -> io::Result<()> {
        let mut old = Vec::new();
        old.try_reserve_exact(table.rows * table.row_len())?;
        if data.read_to_end(&mut old)? < table.rows * table.row_len() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let old_row = |row: u32| &old[row as usize * table.row_len()..][..table.row_len()];
        let mean_of = |rows: &mut dyn ExactSizeIterator<Item = u32>| {
            let count = rows.len() as f64;
            let mut sums = vec![0.0; table.width];
            let mut numbers = vec![0.0; table.width];
            for row in rows {
                table.decode(old_row(row), &mut numbers);
                sums.iter_mut().zip(&numbers).for_each(|(sum, &number)| *sum += f64::from(number));
            }
            table.encode(sums.into_iter().map(|sum| (sum / count) as f32))
        };
        let mean_of_all = std::cell::LazyCell::new(|| mean_of(&mut (0..table.rows as u32)));
        self.rows.iter().try_for_each(|source| match source[..] {
            [] => out.write_all(&mean_of_all),
            [row] => out.write_all(old_row(row)),
            _ => out.write_all(&mean_of(&mut source.iter().copied())),
        })
    }
}
