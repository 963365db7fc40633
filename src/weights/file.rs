//! One safetensors file. Only its header is held in memory.

use super::WeightsError;
use crate::text::{check_value_count, grouped};
use safetensors::tensor::{Metadata, TensorInfo};
use serde::de::DeserializeOwned;
use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
};

/// The header follows its own length, which takes this many bytes.
const PREFIX_LEN: u64 = 8;
/// This limit is set by the safetensors format.
const MAX_HEADER_LEN: u64 = 100_000_000;
/// Enough for 200,000 tensors in one file.
const MAX_VALUES: usize = 2_000_000;

/// Returns the header, and the offset at which the data starts.
pub(super) fn read_header<T: DeserializeOwned>(path: &Path, label: &str) -> Result<(T, u64), WeightsError> {
    let read = || -> Result<_, Box<dyn std::error::Error>> {
        if !path.metadata()?.is_file() {
            return Err("it is not a regular file".into());
        }
        let mut file = File::open(path)?;
        let mut len = [0; PREFIX_LEN as usize];
        file.read_exact(&mut len).map_err(|_| "it is cut short")?;
        let len = u64::from_le_bytes(len);
        if len > MAX_HEADER_LEN {
            return Err("it has no safetensors header; it may be a Git LFS pointer".into());
        }
        let header = io::read_to_string(file.take(len))?;
        if (header.len() as u64) < len {
            return Err("it is cut short".into());
        }
        check_value_count(&header, MAX_VALUES)?;
        let parsed = serde_json::from_str(&header).map_err(|error| format!("its header is damaged: {error}"))?;
        Ok((parsed, PREFIX_LEN + len))
    };
    read().map_err(|cause| WeightsError::unreadable(label, cause))
}

/// A file whose header agrees with its length, so that every tensor lies within it.
#[derive(Debug)]
pub(crate) struct WeightFile {
    pub path: PathBuf,
    /// Its name in messages.
    pub label: String,
    pub(super) header: Metadata,
    data_start: u64,
}

impl WeightFile {
    pub(super) fn open(path: PathBuf, label: String) -> Result<WeightFile, WeightsError> {
        let (header, data_start): (Metadata, _) = read_header(&path, &label)?;
        let len = path.metadata().map_err(|error| WeightsError::unreadable(&label, error))?.len();
        let [stated, found] = [header.data_len(), len.saturating_sub(data_start) as usize];
        if stated != found {
            let cause = format!("its header lists {} bytes of data, and it has {}", grouped(stated), grouped(found));
            return Err(WeightsError::unreadable(&label, cause));
        }
        Ok(WeightFile { path, label, header, data_start })
    }

    /// In the order of their data.
    pub(super) fn tensors(&self) -> impl Iterator<Item = (String, &TensorInfo)> {
        let mut tensors = Vec::from_iter(self.header.tensors());
        tensors.sort_by(|(a, first), (b, second)| (first.data_offsets, a).cmp(&(second.data_offsets, b)));
        tensors.into_iter()
    }

    pub(super) fn data_of(&self, tensor: &TensorInfo) -> io::Result<io::Take<File>> {
        let (start, end) = tensor.data_offsets;
        let mut file = File::open(&self.path)?;
        file.seek(SeekFrom::Start(self.data_start + start as u64))?;
        Ok(file.take((end - start) as u64))
    }
}

/// The bytes that come before a file's data.
pub(super) fn header_bytes(header: &Metadata) -> io::Result<Vec<u8>> {
    let mut json = serde_json::to_vec(header)?;
    // Readers map the data into memory, where it must be aligned.
    json.resize(json.len().next_multiple_of(8), b' ');
    Ok([&(json.len() as u64).to_le_bytes()[..], &json].concat())
}
