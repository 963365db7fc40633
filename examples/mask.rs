//! Shows which tokens of a conversation are trained: `cargo run --example mask -- model/`

use mergewalk::{
    Options,
    chat::{Chat, Conversation},
    load,
};
use std::{env, error::Error};

const MESSAGES: &str = r#"[
    {"role": "user", "content": "Where is Oslo?"},
    {"role": "assistant", "content": "In Norway."}
]"#;

fn main() -> Result<(), Box<dyn Error>> {
    let tokenizer = load::open(&env::args().nth(1).ok_or("name a model that has a chat template")?)?;

    let chat = Chat::new(&tokenizer, &MESSAGES.parse::<Conversation>()?, Options::default())?;
    for (&id, &is_trained) in chat.encoding.ids.iter().zip(&chat.assistant_mask) {
        let label = if is_trained { i64::from(id) } else { -100 };
        println!("{id:>7} {label:>7}  {:?}", tokenizer.decode(&[id])?);
    }
    Ok(())
}
