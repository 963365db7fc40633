//! The keys and the list of tensors at the start of a GGUF file. The weights after them are never read.

use crate::load::{MAX_FILE_LEN, Problem, Result};
use std::{cell::Cell, collections::BTreeMap, io, io::Read};

const STRING: u32 = 8;
const ARRAY: u32 = 9;
/// The largest models have a few thousand tensors.
const MAX_TENSORS: u64 = 1 << 16;

#[derive(Debug)]
enum Value {
    Number(f64),
    Text(String),
    Numbers(Vec<f64>),
    Bytes(Vec<u8>),
    /// One buffer, and where each string ends in it.
    Texts(String, Vec<u32>),
    /// The value of a key that is not about the tokenizer.
    Skipped,
}

#[derive(Debug)]
pub(super) struct Header {
    /// Each value has a flag that says whether it has been read.
    values: BTreeMap<String, (Value, Cell<bool>)>,
    /// The shape of each tensor, with the length of a row first.
    tensors: BTreeMap<String, Vec<u64>>,
}

impl Header {
    pub const EMBEDDING: &str = "token_embd.weight";

    /// Reads the metadata of a file that is `file_len` bytes long.
    pub fn read(source: impl Read, file_len: u64) -> Result<Header> {
        let mut reader = Reader { source, offset: 0, file_len, big_endian: false, buffer: Vec::new() };
        reader.bytes(super::MAGIC.len() as u64)?;
        let version = reader.unsigned(4)? as u32;
        reader.big_endian = version.swap_bytes() < version;
        let version = version.min(version.swap_bytes());
        if !(2..=3).contains(&version) {
            return Err(Problem::Unsupported(format!("GGUF version {version}")));
        }
        let tensor_count = reader.unsigned(8)?;
        let mut values = BTreeMap::new();
        for _ in 0..reader.count(8 + 4 + 1)? {
            let key = reader.text()?.to_owned();
            let value = reader.value().map_err(|problem| problem.within(&format!("`{key}`")))?;
            let is_needed =
                key.starts_with("tokenizer.") || key.starts_with("general.") || key.ends_with(".context_length");
            values.insert(key, (if is_needed { value } else { Value::Skipped }, Cell::new(false)));
        }
        // The tokenizer is complete even if the file is truncated here, so errors are ignored.
        let tensors = (0..tensor_count.min(MAX_TENSORS)).map_while(|_| reader.tensor().ok()).collect();
        Ok(Header { values, tensors })
    }

    fn take(&self, key: &str) -> Option<&Value> {
        let (value, is_taken) = self.values.get(key)?;
        is_taken.set(true);
        Some(value)
    }

    pub fn has(&self, key: &str) -> bool {
        self.values.contains_key(key)
    }

    /// The keys that have not been read so far.
    pub fn unused(&self) -> impl Iterator<Item = &str> {
        self.values.iter().filter(|(_, (_, is_taken))| !is_taken.get()).map(|(key, _)| key.as_str())
    }

    pub fn tensor_names(&self) -> impl Iterator<Item = &str> {
        self.tensors.keys().map(String::as_str)
    }

    pub fn rows_of(&self, tensor: &str) -> Option<u64> {
        self.tensors.get(tensor)?.get(1).copied()
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        if let Value::Text(text) = self.take(key)? { Some(text) } else { None }
    }

    pub fn set_text(&mut self, key: &str, text: &str) {
        self.values.insert(key.to_owned(), (Value::Text(text.to_owned()), Cell::new(false)));
    }

    pub fn set_number(&mut self, key: &str, number: f64) {
        self.values.insert(key.to_owned(), (Value::Number(number), Cell::new(false)));
    }

    /// Keeps the first `count` tokens, and says whether there were more.
    pub fn truncate_tokens(&mut self, count: usize) -> bool {
        let mut had_more = false;
        for name in ["tokens", "scores", "token_type"] {
            match self.values.get_mut(&format!("tokenizer.ggml.{name}")) {
                Some((Value::Texts(_, ends), _)) => {
                    had_more = ends.len() > count;
                    ends.truncate(count);
                }
                Some((Value::Numbers(numbers), _)) => numbers.truncate(count),
                _ => {}
            }
        }
        had_more
    }

    /// The texts whose keys start with `prefix`, each with the rest of its key.
    pub fn texts_under(&self, prefix: &str) -> impl Iterator<Item = (&str, &str)> {
        self.values.keys().filter_map(move |key| Some((key.strip_prefix(prefix)?, self.text(key)?)))
    }

    pub fn number(&self, key: &str) -> Option<f64> {
        if let Value::Number(number) = self.take(key)? { Some(*number) } else { None }
    }

    fn of_tokenizer(&self, name: &str) -> Option<&Value> {
        self.take(&format!("tokenizer.ggml.{name}"))
    }

    pub fn flag(&self, name: &str) -> Option<bool> {
        self.number(&format!("tokenizer.ggml.{name}")).map(|number| number != 0.0)
    }

    pub fn numbers(&self, name: &str) -> Option<&[f64]> {
        if let Value::Numbers(numbers) = self.of_tokenizer(name)? { Some(numbers) } else { None }
    }

    pub fn bytes(&self, name: &str) -> &[u8] {
        if let Some(Value::Bytes(bytes)) = self.of_tokenizer(name) { bytes } else { &[] }
    }

    pub fn texts(&self, name: &str) -> Option<impl Iterator<Item = &str>> {
        let Value::Texts(text, ends) = self.of_tokenizer(name)? else { return None };
        Some(ends.iter().scan(0, |start, &end| Some(&text[std::mem::replace(start, end as usize)..end as usize])))
    }
}

struct Reader<R> {
    source: R,
    offset: u64,
    file_len: u64,
    big_endian: bool,
    buffer: Vec<u8>,
}

impl<R: Read> Reader<R> {
    /// Checks a length against the file before anything is allocated for it.
    fn check_room(&self, len: u64) -> Result<()> {
        match self.offset.saturating_add(len) {
            end if end > self.file_len => Err(Problem::Damaged(format!(
                "the file is damaged or cut short: at byte {} it needs another {len} bytes, but fewer remain",
                self.offset
            ))),
            end if end > MAX_FILE_LEN => Err(Problem::TooLarge),
            _ => Ok(()),
        }
    }

    fn bytes(&mut self, len: u64) -> Result<&[u8]> {
        self.check_room(len)?;
        self.buffer.resize(len as usize, 0);
        self.source.read_exact(&mut self.buffer).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => Problem::damaged("the file is cut short"),
            _ => error.into(),
        })?;
        self.offset += len;
        Ok(&self.buffer)
    }

    fn unsigned(&mut self, width: u64) -> Result<u64> {
        let big_endian = self.big_endian;
        let bytes = self.bytes(width)?;
        let append = |number: u64, byte: &u8| number << 8 | u64::from(*byte);
        Ok(if big_endian { bytes.iter().fold(0, append) } else { bytes.iter().rev().fold(0, append) })
    }

    /// Reads a count of items that each take at least `item_len` bytes, and checks that they fit in the file.
    fn count(&mut self, item_len: u64) -> Result<u64> {
        let count = self.unsigned(8)?;
        self.check_room(count.saturating_mul(item_len)).map(|()| count)
    }

    fn text(&mut self) -> Result<&str> {
        let len = self.count(1)?;
        let offset = self.offset;
        std::str::from_utf8(self.bytes(len)?)
            .map_err(|_| Problem::Damaged(format!("the string at byte {offset} is not UTF-8")))
    }

    fn number(&mut self, value_type: u32) -> Result<f64> {
        let bits = self.unsigned(width_of(value_type)?)?;
        Ok(match value_type {
            1 => f64::from(bits as i8),
            3 => f64::from(bits as i16),
            5 => f64::from(bits as i32),
            11 => bits as i64 as f64,
            6 => f64::from(f32::from_bits(bits as u32)),
            12 => f64::from_bits(bits),
            _ => bits as f64,
        })
    }

    /// The name and the shape of the next tensor.
    fn tensor(&mut self) -> Result<(String, Vec<u64>)> {
        let name = self.text()?.to_owned();
        let shape = (0..self.unsigned(4)?).map(|_| self.unsigned(8)).collect::<Result<_>>()?;
        let type_and_offset = 4 + 8;
        self.bytes(type_and_offset)?;
        Ok((name, shape))
    }

    fn value(&mut self) -> Result<Value> {
        match self.unsigned(4)? as u32 {
            STRING => Ok(Value::Text(self.text()?.to_owned())),
            ARRAY => self.array(),
            number_type => self.number(number_type).map(Value::Number),
        }
    }

    fn array(&mut self) -> Result<Value> {
        let item_type = self.unsigned(4)? as u32;
        if item_type == STRING {
            let mut text = String::new();
            let mut ends = Vec::new();
            for _ in 0..self.count(8)? {
                text.push_str(self.text()?);
                ends.push(text.len() as u32);
            }
            return Ok(Value::Texts(text, ends));
        }
        let width = width_of(item_type)?;
        let count = self.count(width)?;
        if width == 1 {
            return Ok(Value::Bytes(self.bytes(count)?.to_vec()));
        }
        (0..count).map(|_| self.number(item_type)).collect::<Result<_>>().map(Value::Numbers)
    }
}

fn width_of(value_type: u32) -> Result<u64> {
    match value_type {
        0 | 1 | 7 => Ok(1),
        2 | 3 => Ok(2),
        4..=6 => Ok(4),
        10..=12 => Ok(8),
        _ => Err(Problem::Damaged(format!("the file is damaged: {value_type} is not a GGUF number type"))),
    }
}
