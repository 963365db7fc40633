//! Lists what is wrong with a model: `cargo run --example check -- model/`

use mergewalk::{chat::InProcess, check::check, load};
use std::{env, error::Error};

fn main() -> Result<(), Box<dyn Error>> {
    let name = env::args().nth(1).ok_or("name a model folder or a hub id")?;

    // `InProcess` runs the chat template here, so give it only models that you trust.
    let report = check(&load::open(&name)?, &InProcess);
    for finding in &report.findings {
        println!("{}: {}", finding.kind.name(), finding.problem);
    }
    for gap in &report.unchecked {
        println!("not checked: {}", gap.reason);
    }
    Ok(())
}
