//! What a GGUF's header says about its special ids, its embedding and its templates.

use super::{header::Header, specials};
use crate::pipeline::{About, Claim, Claims, FileKey};

const TEMPLATE_KEY: &str = "tokenizer.chat_template";

pub(super) fn of(header: &Header, tokens: &[&str], file: &str) -> Claims {
    let id = |name: &str| -> Option<Claim<Vec<i64>>> {
        let key = format!("tokenizer.ggml.{name}_token_id");
        // Converters write "none" as -1, which an unsigned field turns into its largest value.
        let id = header.number(&key).filter(|&id| id != f64::from(u32::MAX))?;
        Some(FileKey::new(file, &key).claims(vec![id as i64]))
    };
    let roles = [("bos", "bos"), ("eos", "eos"), ("pad", "padding")];
    let rows = header.rows_of(Header::EMBEDDING).map(|rows| FileKey::new(file, Header::EMBEDDING).claims(rows));
    let default = (About::DEFAULT_TEMPLATE.to_owned(), FileKey::new(file, TEMPLATE_KEY));
    let named = header.texts_under("tokenizer.chat_template.");
    let named = named.map(|(name, _)| (name.to_owned(), FileKey::new(file, &format!("{TEMPLATE_KEY}.{name}"))));
    Claims {
        role_ids: roles.into_iter().filter_map(|(role, name)| Some((role, id(name)?))).collect(),
        stop_ids: ["eos", "eot", "eom"].into_iter().filter_map(id).collect(),
        stops_by_name: specials::end_markers(tokens).collect(),
        embedding_rows: rows,
        templates: [default].into_iter().chain(named).collect(),
        ..Claims::default()
    }
}
