//! The header of a `.npy` file.

use super::{
    DocumentError, catch_panic,
    framing::{Framing, Shape},
    number::{MAX_ROW_LEN, Number, refusal},
};
use crate::text::grouped;
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};
use std::{
    fs::File,
    io::{Read, Seek},
};

/// As in NumPy.
const MAX_HEADER_LEN: usize = 10_000;
/// The header of an array of numbers opens a dictionary and a shape.
const HEADER_BRACKETS: usize = 2;

/// Leaves `file` at the first id.
pub(super) fn read(file: &mut File) -> Result<Framing, DocumentError> {
    let header = read_header(file)?;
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
    let (shape, count) = match *header.shape() {
        [len] => (Shape::Flat, len),
        [rows, len @ 1..=MAX_ROW_LEN] if header.order() == Order::C || rows == 1 => {
            (Shape::Matrix(len), rows.saturating_mul(len))
        }
        ref shape => {
            let shape = if shape.len() > 4 {
                format!("{} dimensions", grouped(shape.len()))
            } else {
                format!("shape {shape:?}")
            };
            return Err(refusal(format!("this .npy of {shape} is not a list, or a matrix stored by rows")));
        }
    };
    Ok(Framing { name: "this .npy", number, shape, count })
}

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
