//! Token ids as `.npy`, as the shards of llm.c and Megatron, or as bare numbers. Each row of a matrix,
//! each sequence of an index, or each block of a flat list is a record.

use super::{
    DocumentError, Meter, Place, Row,
    framing::{Framing, Shape},
    megatron, npy,
    number::{Number, refusal},
};
use crate::{
    account::{Remark, Topic},
    text::{counted, grouped, list},
};
use std::{
    fmt::Write,
    fs::File,
    io::{BufReader, Read, Seek, SeekFrom},
    str::FromStr,
};

/// The ids in a record of a flat shard, which marks no documents.
pub const BLOCK_LEN: usize = 1024;
/// Under this key, a record says which part of a shard it is.
pub(crate) const PART_KEY: &str = "shard_part";
/// The JSON under that key for a block of a flat list.
pub(crate) const BLOCK: &str = r#""block""#;
/// The same for a document, which a loader joins with others before it cuts them to size.
pub(crate) const DOCUMENT: &str = r#""document""#;
/// Under this key, a record has the highest id that its shard's type can hold.
pub(crate) const MAX_ID_KEY: &str = "shard_max_id";

/// llm.c's magic numbers, each with its version and the type of its ids.
const LLMC_KINDS: [(u32, u32, IdType); 2] = [(20_240_520, 1, IdType::Uint16), (20_240_801, 7, IdType::Uint32)];
const LLMC_HEADER_LEN: u64 = 256 * 4;

/// How a raw shard stores each id, which its bytes do not say. The low byte comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum IdType {
    /// Two bytes.
    Uint16,
    /// Four bytes.
    Uint32,
    /// Four bytes with a sign.
    Int32,
    /// Eight bytes with a sign.
    Int64,
}

impl IdType {
    const ALL: [IdType; 4] = [IdType::Uint16, IdType::Uint32, IdType::Int32, IdType::Int64];

    /// The smallest type that holds every id of a vocabulary.
    pub fn fitting(vocab: &crate::vocab::Vocab) -> IdType {
        if vocab.id_limit() <= 1 << 16 { IdType::Uint16 } else { IdType::Uint32 }
    }

    /// Its name in NumPy.
    pub fn name(self) -> &'static str {
        match self {
            IdType::Uint16 => "uint16",
            IdType::Uint32 => "uint32",
            IdType::Int32 => "int32",
            IdType::Int64 => "int64",
        }
    }

    pub(super) fn number(self) -> Number {
        let (width, is_signed) = match self {
            IdType::Uint16 => (2, false),
            IdType::Uint32 => (4, false),
            IdType::Int32 => (4, true),
            IdType::Int64 => (8, true),
        };
        Number { width, is_signed, is_big_endian: false }
    }
}

impl FromStr for IdType {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let expected = || format!("expected {}", list(IdType::ALL.map(|known| known.name().to_owned()), "or"));
        IdType::ALL.into_iter().find(|known| known.name() == name).ok_or_else(expected)
    }
}

impl Framing {
    /// Leaves `file` at the first id.
    fn of_bin(file: &mut File, place: &Place, id_type: Option<IdType>) -> Result<Framing, DocumentError> {
        if let Some(path) = megatron::index_of(&place.path) {
            let index = megatron::Index::open(&path)?;
            let number = index.number;
            let count = index.shard_len / index.number.width as u64;
            return Ok(Framing {
                name: "this shard of Megatron's",
                number,
                count,
                shape: Shape::Indexed(Box::new(index)),
            });
        }
        let mut header = Vec::new();
        file.take(LLMC_HEADER_LEN).read_to_end(&mut header)?;
        if let [magic, version, count, ..] =
            header.as_chunks().0.iter().take(3).copied().map(u32::from_le_bytes).collect::<Vec<_>>()[..]
            && let Some(&(_, known_version, id_type)) = LLMC_KINDS.iter().find(|kind| kind.0 == magic)
        {
            if version != known_version {
                return Err(refusal(format!(
                    "this shard of llm.c's has version {version}, and only {known_version} is known"
                )));
            }
            return Ok(Framing {
                name: "this shard of llm.c's",
                number: id_type.number(),
                shape: Shape::Flat,
                count: count.into(),
            });
        }
        file.rewind()?;
        let id_type = id_type.ok_or(DocumentError::NeedsIdType)?;
        let len = file.metadata()?.len();
        let number = id_type.number();
        if !len.is_multiple_of(number.width as u64) {
            return Err(refusal(format!("its {len} bytes are not a whole number of {} ids", id_type.name())));
        }
        Ok(Framing { name: "this shard", number, shape: Shape::Flat, count: len / number.width as u64 })
    }
}

pub(super) struct Rows {
    file: BufReader<File>,
    number: Number,
    shape: Shape,
    unread_ids: u64,
    meter: Meter,
    pub remarks: Vec<Remark>,
}

impl Rows {
    /// `id_type` counts only for a file that does not give its own.
    pub fn open(place: &Place, is_npy: bool, id_type: Option<IdType>, meter: Meter) -> Result<Rows, DocumentError> {
        let mut file = File::open(&place.path)?;
        let Framing { name, number, shape, count } =
            if is_npy { npy::read(&mut file) } else { Framing::of_bin(&mut file, place, id_type) }?;
        let len = file.metadata()?.len().saturating_sub(file.stream_position()?);
        let present = len / number.width as u64;
        if present < count {
            return Err(refusal(format!(
                "{name} is cut short: it has {} of its {count} ids",
                grouped(present as usize)
            )));
        }
        let surplus = len - count * number.width as u64;
        let remark = (surplus > 0).then(|| {
            let why =
                format!("{place} has {} after its last id, which were not read", counted(surplus as usize, "byte"));
            Remark::unused_part("the bytes after the last id")
                .in_file(place)
                .because(why)
                .notable()
                .affecting(&[Topic::Rows])
        });
        let overruled = id_type.filter(|given| given.number().width != number.width).map(|given| {
            let why = format!(
                "{place} says that an id has {}, so it is not read as {}",
                counted(number.width, "byte"),
                given.name()
            );
            Remark::assumed(why).in_file(place).at_key("dtype")
        });
        let file = BufReader::with_capacity(1 << 16, file);
        Ok(Rows {
            file,
            number,
            shape,
            unread_ids: count,
            meter,
            remarks: remark.into_iter().chain(overruled).collect(),
        })
    }

    /// Passes over up to `limit` rows, and counts them.
    pub fn skip(&mut self, limit: usize) -> usize {
        let row_len = match &mut self.shape {
            Shape::Flat => BLOCK_LEN as u64,
            Shape::Matrix(row_len) => *row_len,
            Shape::Indexed(index) => return index.skip(limit as u64).unwrap_or(0) as usize,
        };
        let rows = (self.unread_ids / row_len).min(limit as u64);
        let Ok(_) = self.file.seek(SeekFrom::Current((rows * row_len) as i64 * self.number.width as i64)) else {
            return 0;
        };
        self.unread_ids -= rows * row_len;
        rows as usize
    }

    pub fn next(&mut self) -> Option<Row> {
        let (row_len, part) = match &mut self.shape {
            Shape::Flat => (BLOCK_LEN as u64, BLOCK),
            Shape::Matrix(row_len) => (*row_len, r#""row""#),
            Shape::Indexed(index) => {
                let place = index.next()?;
                return Some((None, place.and_then(|(offset, len)| self.read_sequence(offset, len))));
            }
        };
        let len = Some(self.unread_ids.min(row_len)).filter(|&len| len > 0)?;
        let json = self.read(len, part);
        self.unread_ids = if json.is_ok() { self.unread_ids - len } else { 0 };
        Some((None, json))
    }

    fn read_sequence(&mut self, offset: u64, len: u64) -> Result<String, DocumentError> {
        let end = offset.saturating_add(len * self.number.width as u64);
        if end > self.unread_ids * self.number.width as u64 {
            return Err(refusal("its index puts this sequence past the end of the shard"));
        }
        // Sequences follow one another, so this seldom leaves the buffer.
        let position = self.file.stream_position()?;
        self.file.seek_relative(offset as i64 - position as i64)?;
        self.read(len, DOCUMENT)
    }

    fn read(&mut self, len: u64, part: &str) -> Result<String, DocumentError> {
        let mut bytes = vec![0; len as usize * self.number.width];
        self.file.read_exact(&mut bytes)?;
        self.meter.add(bytes.len() as u64);
        let mut json = format!(r#"{{"{PART_KEY}":{part},"{MAX_ID_KEY}":{},"input_ids":["#, self.number.max());
        for id in bytes.chunks_exact(self.number.width) {
            _ = write!(json, "{},", self.number.read(id));
        }
        json.truncate(json.trim_end_matches(',').len());
        Ok(json + "]}")
    }
}
