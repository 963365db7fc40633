//! Compresses an output as its name asks.

use lzma_rust2::{XzOptions, XzWriter};
use std::{
    io::{self, Write},
    path::Path,
};

/// A stream that compresses what it is given, or passes it on. It must be [finished](Self::finish).
pub enum Packed<W: Write> {
    Plain(W),
    Gzip(flate2::write::GzEncoder<W>),
    Zstd(zstd::Encoder<'static, W>),
    Xz(Box<XzWriter<W>>),
    Bzip2(bzip2::write::BzEncoder<W>),
}

impl<W: Write> Packed<W> {
    /// `name` is that of the file which `target` becomes.
    pub fn new(target: W, name: &Path) -> io::Result<Self> {
        Ok(match &*name.extension().unwrap_or_default().to_string_lossy().to_lowercase() {
            "gz" | "gzip" => Packed::Gzip(flate2::write::GzEncoder::new(target, flate2::Compression::default())),
            "zst" | "zstd" => Packed::Zstd(zstd::Encoder::new(target, 0)?),
            "xz" => Packed::Xz(Box::new(XzWriter::new(target, XzOptions::default())?)),
            "bz2" => Packed::Bzip2(bzip2::write::BzEncoder::new(target, bzip2::Compression::default())),
            "lz4" | "zip" | "tar" => return Err(io::Error::other("only gzip, zstd, xz and bzip2 can be written")),
            _ => Packed::Plain(target),
        })
    }

    pub fn finish(self) -> io::Result<()> {
        match self {
            Packed::Plain(target) => Ok(target),
            Packed::Gzip(packer) => packer.finish(),
            Packed::Zstd(packer) => packer.finish(),
            Packed::Xz(packer) => packer.finish(),
            Packed::Bzip2(packer) => packer.finish(),
        }?
        .flush()
    }

    fn stream(&mut self) -> &mut dyn Write {
        match self {
            Packed::Plain(target) => target,
            Packed::Gzip(packer) => packer,
            Packed::Zstd(packer) => packer,
            Packed::Xz(packer) => packer,
            Packed::Bzip2(packer) => packer,
        }
    }
}

impl<W: Write> Write for Packed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stream().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream().flush()
    }
}
