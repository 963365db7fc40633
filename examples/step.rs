//! Steps through the merges of a text: `cargo run --example step -- gpt2 "strawberry jam"`

use std::{env, error::Error};

fn main() -> Result<(), Box<dyn Error>> {
    let name = env::args().nth(1).unwrap_or("cl100k".into());
    let text = env::args().nth(2).unwrap_or("strawberry jam".into());

    let mut walk = mergewalk::load::open(&name)?.walk(&text)?;
    while let Some(step) = walk.merge() {
        let made = Vec::from_iter(step.made.iter().map(|token| walk.show(token).to_string())).join(" ");
        match step.rank {
            Some(rank) => println!("rank {rank:>6}  {made}"),
            None => println!("no merge     {made}"),
        }
    }
    println!("{:?}", walk.ids());
    Ok(())
}
