//! OpenAI's rank tables, taken from `tiktoken-rs` and laid out as the library looks them up.

use crate::{Result, table::TokenTable};
use std::{fs, path::Path};

pub fn write(out: &Path) -> Result<()> {
    let encodings = [
        ("gpt2", tiktoken_rs::r50k_base()?, 50_256),
        ("cl100k", tiktoken_rs::cl100k_base()?, 100_256),
        ("o200k", tiktoken_rs::o200k_base()?, 199_998),
    ];
    for (name, encoding, ordinary_tokens) in encodings {
        let tokens =
            (0..ordinary_tokens).map(|id| encoding.decode_bytes(&[id])).collect::<std::result::Result<Vec<_>, _>>()?;
        let (table, shadowed) = TokenTable::new(tokens.iter().map(Vec::as_slice));
        assert!(shadowed.is_empty(), "{name} repeats a token");
        for (part, bytes) in ["keys", "offsets", "index"].iter().zip(table.parts()) {
            fs::write(out.join(format!("{name}.{part}")), bytes)?;
        }
    }
    Ok(())
}
