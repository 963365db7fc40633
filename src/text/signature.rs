//! Recognises compressed files, archives and data formats by their first bytes.

/// A format that holds text, but is not text itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ContainerKind {
    Gzip,
    Zstd,
    Xz,
    Bzip2,
    Lz4,
    Zip,
    Tar,
    Parquet,
    Arrow,
}

impl ContainerKind {
    pub fn of(start: &[u8]) -> Option<ContainerKind> {
        Some(match start {
            [0x1F, 0x8B, ..] => ContainerKind::Gzip,
            // pzstd starts with a skippable frame.
            [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => ContainerKind::Zstd,
            [0xFD, b'7', b'z', b'X', b'Z', ..] => ContainerKind::Xz,
            [b'B', b'Z', b'h', _, b'1', b'A', b'Y', b'&', ..] => ContainerKind::Bzip2,
            [0x04, 0x22, 0x4D, 0x18, ..] => ContainerKind::Lz4,
            [b'P', b'K', 3, 4, ..] => ContainerKind::Zip,
            [b'P', b'A', b'R', b'1', 0x15, ..] => ContainerKind::Parquet,
            [b'A', b'R', b'R', b'O', b'W', b'1', 0, 0, ..] | [0xFF, 0xFF, 0xFF, 0xFF, _, _, _, 0, ..] => {
                ContainerKind::Arrow
            }
            _ if matches!(start.get(257..263), Some(b"ustar\0" | b"ustar ")) => ContainerKind::Tar,
            _ => return None,
        })
    }

    /// Why such a file cannot be read as text, and what to do about it.
    pub fn advice(self) -> &'static str {
        match self {
            ContainerKind::Gzip
            | ContainerKind::Zstd
            | ContainerKind::Xz
            | ContainerKind::Bzip2
            | ContainerKind::Lz4 => "it is compressed; unpack it first",
            ContainerKind::Zip => "it is compressed as a zip; unpack it first, or save a spreadsheet as CSV",
            ContainerKind::Tar => "it is a tar archive; unpack it first",
            ContainerKind::Parquet => "it is Parquet, which holds records rather than a single text",
            ContainerKind::Arrow => "it is an Arrow file, which holds records rather than a single text",
        }
    }
}
