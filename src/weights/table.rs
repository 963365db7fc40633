//! A tensor with one row for each token, read as a stream.

use super::{WeightsError, file::WeightFile};
use crate::text::printable;
use half::{bf16, f16, slice::HalfFloatSliceExt};
use safetensors::{Dtype, tensor::TensorInfo};
use std::{
    io::{self, BufReader, Read},
    sync::Arc,
};

const READ_LEN: usize = 1 << 18;
/// Far above any real model's. It bounds the memory that a damaged header can ask for.
const MAX_WIDTH: usize = 1 << 17;

#[derive(Clone, Debug)]
pub(crate) struct Table {
    pub name: String,
    pub file: Arc<WeightFile>,
    pub rows: usize,
    /// The numbers in a row. A bias has one.
    pub width: usize,
    pub(super) info: TensorInfo,
}

impl Table {
    pub(super) fn of(file: &Arc<WeightFile>, name: &str, info: &TensorInfo) -> Result<Table, WeightsError> {
        if !matches!(info.dtype, Dtype::F32 | Dtype::F16 | Dtype::BF16) {
            return Err(match info.dtype {
                Dtype::F64 => WeightsError::unsuitable(name, "is in F64, and only F32, F16 and BF16 are read"),
                dtype => WeightsError::Quantized(format!("`{}` is in {dtype}", printable(name))),
            });
        }
        let (rows, width) = match info.shape[..] {
            // BART stores its bias as a matrix of one row.
            [rows] | [1, rows] => (rows, 1),
            [rows, width] => (rows, width),
            _ => (0, 0),
        };
        if rows == 0 || !(1..=MAX_WIDTH).contains(&width) {
            return Err(WeightsError::unsuitable(name, format!("has the shape {:?}, which is no table", info.shape)));
        }
        Ok(Table { name: name.to_owned(), file: Arc::clone(file), rows, width, info: info.clone() })
    }

    /// The bytes in a row.
    pub(super) fn row_len(&self) -> usize {
        self.width * self.info.dtype.bitsize() / 8
    }

    pub(super) fn shape_with(&self, rows: usize) -> Vec<usize> {
        match self.info.shape[..] {
            [_] => vec![rows],
            [1, _] => vec![1, rows],
            _ => vec![rows, self.width],
        }
    }

    /// Visits each row in order, with its index and its numbers.
    pub fn for_each_row(&self, visit: &mut dyn FnMut(usize, &[f32])) -> Result<(), WeightsError> {
        let mut read = || -> io::Result<()> {
            let mut data = BufReader::with_capacity(READ_LEN, self.file.data_of(&self.info)?);
            let mut bytes = vec![0; self.row_len()];
            let mut numbers = vec![0.0; self.width];
            for row in 0..self.rows {
                data.read_exact(&mut bytes)?;
                self.decode(&bytes, &mut numbers);
                visit(row, &numbers);
            }
            Ok(())
        };
        read().map_err(|error| WeightsError::unreadable(&self.file.label, error))
    }

    /// The numbers of these rows, in the order given.
    pub fn read_rows(&self, wanted: &[usize]) -> Result<Vec<Vec<f32>>, WeightsError> {
        let read = |&row: &usize| -> io::Result<Vec<f32>> {
            let start = self.info.data_offsets.0 + row * self.row_len();
            let part = TensorInfo { data_offsets: (start, start + self.row_len()), ..self.info.clone() };
            let mut bytes = vec![0; self.row_len()];
            self.file.data_of(&part)?.read_exact(&mut bytes)?;
            let mut numbers = vec![0.0; self.width];
            self.decode(&bytes, &mut numbers);
            Ok(numbers)
        };
        let rows: io::Result<_> = wanted.iter().map(read).collect();
        rows.map_err(|error| WeightsError::unreadable(&self.file.label, error))
    }

    pub(super) fn decode(&self, bytes: &[u8], numbers: &mut [f32]) {
        let halves = || bytes.as_chunks().0.iter().copied();
        match self.info.dtype {
            Dtype::F16 => Vec::from_iter(halves().map(f16::from_le_bytes)).convert_to_f32_slice(numbers),
            Dtype::BF16 => Vec::from_iter(halves().map(bf16::from_le_bytes)).convert_to_f32_slice(numbers),
            _ => {
                for (number, &bytes) in numbers.iter_mut().zip(bytes.as_chunks().0) {
                    *number = f32::from_le_bytes(bytes);
                }
            }
        }
    }

    pub(super) fn encode(&self, numbers: impl Iterator<Item = f32>) -> Vec<u8> {
        match self.info.dtype {
            Dtype::F16 => numbers.flat_map(|number| f16::from_f32(number).to_le_bytes()).collect(),
            Dtype::BF16 => numbers.flat_map(|number| bf16::from_f32(number).to_le_bytes()).collect(),
            _ => numbers.flat_map(f32::to_le_bytes).collect(),
        }
    }
}
