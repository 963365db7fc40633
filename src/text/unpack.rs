//! Decompresses gzip, zstd, xz and bzip2 streams, which are detected by their first bytes.

use super::ContainerKind;
use bzip2::read::MultiBzDecoder;
use flate2::read::MultiGzDecoder;
use lzma_rust2::XzReader;
use std::io::{self, BufReader, Chain, Cursor, Read};

/// Enough for every signature but tar's, which is only seen if the first read gives that much.
const SIGNATURE_LEN: usize = 8;
/// Large public data dumps are compressed with `zstd --long=31`, which needs this window size.
const MAX_WINDOW_LOG: u32 = 31;

/// A stream with its first bytes read ahead.
pub(crate) type Peeked<R> = Chain<Cursor<Vec<u8>>, R>;

/// Detects the container format of `source`, and returns it with the whole stream. It never waits for more than the
/// first line of a live pipe.
pub(crate) fn peek<R: Read>(mut source: R) -> io::Result<(Option<ContainerKind>, Peeked<R>)> {
    let mut start = vec![0; 1 << 16];
    let mut len = 0;
    while len < SIGNATURE_LEN && !start[..len].contains(&b'\n') {
        match source.read(&mut start[len..]) {
            Ok(0) => break,
            Ok(read) => len += read,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    start.truncate(len);
    Ok((ContainerKind::of(&start), Cursor::new(start).chain(source)))
}

/// The contents of a stream that may be compressed, through all its members or frames.
pub(super) enum Unpacked<R: Read> {
    Unread(Option<R>),
    Plain(Peeked<R>),
    Gzip(Box<MultiGzDecoder<Peeked<R>>>),
    Zstd(zstd::Decoder<'static, BufReader<Peeked<R>>>),
    Xz(Box<XzReader<BufReader<Peeked<R>>>>),
    Bzip2(Box<MultiBzDecoder<Peeked<R>>>),
}

impl<R: Read> Unpacked<R> {
    fn open(source: R) -> io::Result<Self> {
        Ok(match peek(source)? {
            (Some(ContainerKind::Gzip), source) => Unpacked::Gzip(Box::new(MultiGzDecoder::new(source))),
            (Some(ContainerKind::Zstd), source) => {
                let mut decoder = zstd::Decoder::new(source)?;
                decoder.window_log_max(MAX_WINDOW_LOG.min(usize::BITS - 2))?;
                Unpacked::Zstd(decoder)
            }
            (Some(ContainerKind::Xz), source) => Unpacked::Xz(Box::new(XzReader::new(BufReader::new(source), true))),
            (Some(ContainerKind::Bzip2), source) => Unpacked::Bzip2(Box::new(MultiBzDecoder::new(source))),
            (_, source) => Unpacked::Plain(source),
        })
    }
}

impl<R: Read> Read for Unpacked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Unpacked::Unread(source) => {
                let Some(source) = source.take() else { return Ok(0) };
                *self = Unpacked::open(source)?;
                self.read(buffer)
            }
            Unpacked::Plain(source) => source.read(buffer),
            Unpacked::Gzip(source) => source.read(buffer).map_err(|error| damaged("gzip", error)),
            Unpacked::Zstd(source) => source.read(buffer).map_err(|error| damaged("zstd", error)),
            Unpacked::Xz(source) => source.read(buffer).map_err(|error| damaged("xz", error)),
            Unpacked::Bzip2(source) => source.read(buffer).map_err(|error| damaged("bzip2", error)),
        }
    }
}

fn damaged(format: &str, error: io::Error) -> io::Error {
    match error.kind() {
        _ if error.raw_os_error().is_some() => error,
        kind @ io::ErrorKind::UnexpectedEof => io::Error::new(kind, format!("its {format} data is cut short")),
        kind => io::Error::new(kind, format!("its {format} data is damaged ({error})")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use flate2::{Compression, read::GzEncoder};

    fn gzip(text: &str) -> Vec<u8> {
        let mut packed = Vec::new();
        GzEncoder::new(text.as_bytes(), Compression::fast()).read_to_end(&mut packed).unwrap();
        packed
    }

    fn zstd(text: &str) -> Vec<u8> {
        zstd::encode_all(text.as_bytes(), 1).unwrap()
    }

    #[test]
    fn every_member_is_read_and_a_cut_one_is_an_error() {
        for pack in [gzip, zstd] {
            let first = pack("one, ").len();
            let packed = [pack("one, "), pack("two")].concat();
            let read = |len: usize| io::read_to_string(Unpacked::Unread(Some(&packed[..len])));
            assert_eq!(read(packed.len()).unwrap(), "one, two");
            for len in (4..packed.len()).filter(|&len| len != first) {
                assert!(read(len).unwrap_err().to_string().ends_with("data is cut short"), "{len}");
            }
        }
    }
}
