//! Writes token ids as one flat list, in a form that NumPy maps into memory.

use super::shard::IdType;
use crate::vocab::TokenId;
use npyz::{AutoSerialize, NpyWriter, WriteOptions, WriterBuilder};
use std::io::{self, Seek, Write};

/// A `.npy` or raw shard that is being written.
pub struct ShardWriter<W: Write>(Sink<W>);

enum Sink<W: Write> {
    Raw(W, IdType),
    Npy16(NpyWriter<u16, W>),
    Npy32(NpyWriter<u32, W>),
    SignedNpy32(NpyWriter<i32, W>),
    SignedNpy64(NpyWriter<i64, W>),
}

fn narrowed<T: TryFrom<TokenId>>(id: TokenId, id_type: IdType) -> io::Result<T> {
    id.try_into().map_err(|_| io::Error::other(format!("id {id} does not fit in {}", id_type.name())))
}

impl<W: Write + Seek> ShardWriter<W> {
    /// Bare numbers, the low byte first.
    pub fn raw(out: W, id_type: IdType) -> Self {
        ShardWriter(Sink::Raw(out, id_type))
    }

    /// The same after a header, which gets the length on [`finish`](Self::finish).
    pub fn npy(out: W, id_type: IdType) -> io::Result<Self> {
        fn begin<T: AutoSerialize, W: Write + Seek>(out: W) -> io::Result<NpyWriter<T, W>> {
            WriteOptions::new().default_dtype().writer(out).begin_1d()
        }
        Ok(ShardWriter(match id_type {
            IdType::Uint16 => Sink::Npy16(begin(out)?),
            IdType::Uint32 => Sink::Npy32(begin(out)?),
            IdType::Int32 => Sink::SignedNpy32(begin(out)?),
            IdType::Int64 => Sink::SignedNpy64(begin(out)?),
        }))
    }

    /// Appends ids.
    pub fn push(&mut self, ids: &[TokenId]) -> io::Result<()> {
        ids.iter().try_for_each(|&id| match &mut self.0 {
            Sink::Raw(out, IdType::Uint16) => out.write_all(&narrowed::<u16>(id, IdType::Uint16)?.to_le_bytes()),
            Sink::Raw(out, id_type) => out.write_all(&u64::from(id).to_le_bytes()[..id_type.number().width]),
            Sink::Npy16(out) => out.push(&narrowed(id, IdType::Uint16)?),
            Sink::Npy32(out) => out.push(&id),
            Sink::SignedNpy32(out) => out.push(&narrowed(id, IdType::Int32)?),
            Sink::SignedNpy64(out) => out.push(&id.into()),
        })
    }

    /// Completes the file.
    pub fn finish(self) -> io::Result<()> {
        match self.0 {
            Sink::Raw(mut out, _) => out.flush(),
            Sink::Npy16(out) => out.finish(),
            Sink::Npy32(out) => out.finish(),
            Sink::SignedNpy32(out) => out.finish(),
            Sink::SignedNpy64(out) => out.finish(),
        }
    }
}
