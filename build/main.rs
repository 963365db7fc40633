//! Prepares the built-in rank tables and the Unicode table, so that start-up parses nothing.

mod ranks;
mod unicode;

#[allow(dead_code, reason = "the build writes these tables; the library reads them")]
#[path = "../src/vocab/index.rs"]
mod index;

#[allow(dead_code, reason = "the build writes these tables; the library reads them")]
#[path = "../src/vocab/table.rs"]
mod table;

#[allow(dead_code, reason = "the build writes these tables; the library reads them")]
#[path = "../src/text/class.rs"]
mod class;

use std::{env, error::Error, path::PathBuf};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    for input in ["build", "src/vocab/index.rs", "src/vocab/table.rs", "src/text/class.rs"] {
        println!("cargo::rerun-if-changed={input}");
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("cargo sets OUT_DIR")?);
    ranks::write(&out)?;
    unicode::write(&out)
}
