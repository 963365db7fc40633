//! Token ids as `.npy` or as bare numbers. Each row of a matrix, or each block of a flat list, is a record.

use super::{DocumentError, Meter, Row, catch_panic};
use crate::text::grouped;
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};
use std::{
    fmt::Write,
    fs::File,
    io::{BufReader, Read, Seek, SeekFrom},
    str::FromStr,
};

/// The ids in a record of a flat shard, which marks no documents.
pub const BLOCK_LEN: usize = 1024;
/// The key that tells such a record from a whole document.
pub(crate) const BLOCK_KEY: &str = "packed";
const MAX_ROW_LEN: u64 = 1 << 22;
/// As in NumPy.
const MAX_HEADER_LEN: usize = 10_000;
/// The header of an array of numbers opens a dictionary and a shape.
const HEADER_BRACKETS: usize = 2;

/// How a raw shard stores each id, which its bytes do not say. The low byte comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum IdType {
    /// Two bytes.
    Uint16,
    /// Four bytes.
    Uint32,
}

impl IdType {
    /// The smallest type that holds every id of a vocabulary.
    pub fn fitting(vocab: &crate::vocab::Vocab) -> IdType {
        if vocab.id_limit() <= 1 << 16 { IdType::Uint16 } else { IdType::Uint32 }
    }

    /// Its name in NumPy.
    pub fn name(self) -> &'static str {
        match self {
            IdType::Uint16 => "uint16",
            IdType::Uint32 => "uint32",
        }
    }
}

impl FromStr for IdType {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        [IdType::Uint16, IdType::Uint32]
            .into_iter()
            .find(|known| known.name() == name)
            .ok_or("expected uint16 or uint32")
    }
}

#[derive(Clone, Copy)]
struct Number {
    width: usize,
    is_signed: bool,
    is_big_endian: bool,
}

impl Number {
    fn read(self, bytes: &[u8]) -> i128 {
        let append = |number: u64, byte: &u8| number << 8 | u64::from(*byte);
        let bits = if self.is_big_endian { bytes.iter().fold(0, append) } else { bytes.iter().rev().fold(0, append) };
        let spare = 64 - 8 * self.width;
        if self.is_signed { ((bits << spare) as i64 >> spare).into() } else { bits.into() }
    }
}

pub(super) struct Rows {
    file: BufReader<File>,
    number: Number,
    /// `None` for a flat list.
    row_len: Option<usize>,
    unread_ids: u64,
    meter: Meter,
}

fn refusal(why: impl Into<String>) -> DocumentError {
    DocumentError::Record(why.into())
}

/// Leaves `file` at the first id.
fn read_header(file: &mut File) -> Result<NpyHeader, DocumentError> {
    check_header_limits(file)?;
    file.rewind()?;
    let why = match catch_panic(|| NpyHeader::from_reader(file)) {
        Ok(Ok(header)) => return Ok(header),
        Ok(Err(error)) => error.to_string(),
        // With overflow checks, `npyz` panics as it multiplies a huge shape out.
        Err(_) => "its shape is too large".into(),
    };
    // A syntax error goes on to quote the whole header.
    Err(refusal(format!("this .npy is damaged or cut short ({})", why.lines().next().unwrap_or_default())))
}

/// `npyz` allocates whatever length is stated, and its time is exponential in the depth of the brackets.
fn check_header_limits(file: &mut File) -> Result<(), DocumentError> {
    const MAX_PREAMBLE_LEN: u64 = 12;
    let mut start = Vec::new();
    file.take(MAX_PREAMBLE_LEN + MAX_HEADER_LEN as u64).read_to_end(&mut start)?;
    let (len, text) = match start.strip_prefix(b"\x93NUMPY") {
        Some(&[1, _, a, b, ref text @ ..]) => (u16::from_le_bytes([a, b]).into(), text),
        Some(&[_, _, a, b, c, d, ref text @ ..]) => (u32::from_le_bytes([a, b, c, d]) as usize, text),
        _ => return Ok(()),
    };
    if len > MAX_HEADER_LEN {
        return Err(refusal(format!("this .npy has a header past the limit of {} bytes", grouped(MAX_HEADER_LEN))));
    }
    if text.iter().take(len).filter(|byte| b"{[(".contains(byte)).count() > HEADER_BRACKETS {
        return Err(refusal("this .npy holds records or nested values, and ids are integers"));
    }
    Ok(())
}

impl Rows {
    pub fn of_npy(mut file: File, meter: Meter) -> Result<Rows, DocumentError> {
        let header = read_header(&mut file)?;
        let number = match header.dtype() {
            DType::Plain(of)
                if matches!(of.type_char(), TypeChar::Int | TypeChar::Uint) && (1..=8).contains(&of.size_field()) =>
            {
                Number {
                    width: of.size_field() as usize,
                    is_signed: of.type_char() == TypeChar::Int,
                    is_big_endian: of.endianness() == Endianness::Big,
                }
            }
            other => return Err(refusal(format!("this .npy holds {}, and ids are integers", other.descr()))),
        };
        let (row_len, count) = match *header.shape() {
            [len] => (None, len),
            [rows, len @ 1..=MAX_ROW_LEN] if header.order() == Order::C || rows == 1 => {
                (Some(len as usize), rows.saturating_mul(len))
            }
            _ => {
                return Err(refusal(format!(
                    "this .npy of shape {:?} is not a list, or a matrix stored by rows",
                    header.shape()
                )));
            }
        };
        let present = (file.metadata()?.len() - file.stream_position()?) / number.width as u64;
        if present < count {
            return Err(refusal(format!("this .npy is cut short: it has {present} of its {count} ids")));
        }
        Ok(Rows { file: BufReader::with_capacity(1 << 16, file), number, row_len, unread_ids: count, meter })
    }

    pub fn of_raw(file: File, id_type: Option<IdType>, meter: Meter) -> Result<Rows, DocumentError> {
        let id_type = id_type.ok_or(DocumentError::NeedsIdType)?;
        let (width, len) = (if id_type == IdType::Uint16 { 2 } else { 4 }, file.metadata()?.len());
        if !len.is_multiple_of(width) {
            return Err(refusal(format!("its {len} bytes are not a whole number of {} ids", id_type.name())));
        }
        let number = Number { width: width as usize, is_signed: false, is_big_endian: false };
        Ok(Rows {
            file: BufReader::with_capacity(1 << 16, file),
            number,
            row_len: None,
            unread_ids: len / width,
            meter,
        })
    }

    /// Passes over up to `limit` rows, and counts them.
    pub fn skip(&mut self, limit: usize) -> usize {
        let row_len = self.row_len.unwrap_or(BLOCK_LEN) as u64;
        let rows = (self.unread_ids / row_len).min(limit as u64);
        let Ok(_) = self.file.seek(SeekFrom::Current((rows * row_len) as i64 * self.number.width as i64)) else {
            return 0;
        };
        self.unread_ids -= rows * row_len;
        rows as usize
    }

    pub fn next(&mut self) -> Option<Row> {
        let len = Some(self.unread_ids.min(self.row_len.unwrap_or(BLOCK_LEN) as u64)).filter(|&len| len > 0)?;
        let mut bytes = vec![0; len as usize * self.number.width];
        if let Err(error) = self.file.read_exact(&mut bytes) {
            self.unread_ids = 0;
            return Some((None, Err(error.into())));
        }
        self.unread_ids -= len;
        self.meter.add(bytes.len() as u64);
        let mut json = format!(r#"{{"{BLOCK_KEY}":{},"input_ids":["#, self.row_len.is_none());
        bytes.chunks_exact(self.number.width).for_each(|id| _ = write!(json, "{},", self.number.read(id)));
        json.pop();
        Some((None, Ok(json + "]}")))
    }
}
