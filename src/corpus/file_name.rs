//! What the name of a file says about its contents.

use super::Place;
use std::path::Path;

/// A file that was named, or found in a folder.
pub(crate) struct Found {
    pub place: Place,
    pub is_in_folder: bool,
}

/// The extension that tells a file's format, in lower case: `jsonl` for `a.jsonl.gz`.
pub fn format_extension(path: &Path) -> String {
    let extension = |path: &Path| path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    match extension(path) {
        outer if ["gz", "gzip", "zst", "zstd", "xz", "bz2", "lz4"].contains(&&*outer) => {
            extension(&path.with_extension(""))
        }
        only => only,
    }
}

/// Whether a file's name says that it holds records. A `.json` may as well be a description of them.
pub(super) fn is_named_as_records(path: &Path) -> bool {
    ["jsonl", "ndjson", "csv", "tsv", "parquet", "arrow"].contains(&&*format_extension(path))
}

/// Whether it is what `datasets` keeps of a `map`, beside the rows that were saved.
pub(super) fn is_named_as_cache(path: &Path) -> bool {
    format_extension(path) == "arrow"
        && path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"cache-"))
}

pub(super) fn is_named_as_shard(path: &Path) -> bool {
    ["npy", "bin"].contains(&&*format_extension(path))
}

/// Whether a file's name says that it describes or accompanies the data. Any other file might hold rows.
pub(super) fn is_named_as_description(path: &Path) -> bool {
    const NAMES: [&str; 7] = ["readme", "license", "licence", "notice", "citation", "changelog", "_success"];
    const EXTENSIONS: &str =
        "cff crc gif html ipynb jpeg jpg json lock log md pdf png py rst sh svg toml webp yaml yml";
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let extension = format_extension(path);
    NAMES.iter().any(|known| name.starts_with(known))
        || EXTENSIONS.split(' ').any(|known| known == extension)
        || is_named_as_cache(path)
}
