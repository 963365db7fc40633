//! Rows that are nothing but a text, encoded a batch at a time.

use super::{
    Checker, Row, Shape,
    content::{Content, Sequence},
    coverage::unused_field,
    faults,
};
use crate::{
    account::Remark,
    corpus::{Entry, Record},
    pipeline::{Encoder, JoinedTexts, Slot},
    vocab::TokenId,
};
use rustc_hash::FxHashSet;

/// Any further unused fields are remarked on in every row.
const MAX_REMEMBERED_FIELDS: usize = 256;

/// What one thread keeps from batch to batch.
pub(super) struct TextRows<'c> {
    checker: &'c Checker<'c>,
    field: Option<&'c str>,
    /// The token that closes each text.
    eos: Option<TokenId>,
    texts: JoinedTexts,
    ids: Vec<TokenId>,
    /// The unused fields that it has remarked on.
    remarked: FxHashSet<String>,
}

impl<'c> TextRows<'c> {
    /// `None` unless a row's ids are those of its text, with EOS and the template around them.
    pub fn new(checker: &'c Checker<'c>, field: Option<&'c str>) -> Option<Self> {
        let tokenizer = &checker.tokenizer;
        let eos = checker.eos_after_text(checker.rules).map(|eos| eos.id());
        let suits = checker.options.parse_special
            && tokenizer.template.has_text_once()
            && eos.is_none_or(|eos| tokenizer.is_cut_off_after_any_text(eos));
        let (texts, ids, remarked) = Default::default();
        suits.then_some(TextRows { checker, field, eos, texts, ids, remarked })
    }

    /// The rows of the plain texts that `entries` start with, with neither their texts nor the findings that any row can have.
    pub fn leading(&mut self, entries: &[Entry], encoder: &mut Encoder<'_>) -> impl Iterator<Item = Row> {
        self.texts.clear();
        let records =
            entries.iter().map_while(|entry| if let Entry::Record(record) = entry { Some(record) } else { None });
        let remarks = Vec::from_iter(records.clone().map_while(|record| self.take(record)));

        let TextRows { checker, eos, .. } = *self;
        let each = encoder.encode_each(&self.texts, checker.options, &mut self.ids).ok();
        if each.is_none() {
            self.remarked.clear();
        }
        let slots = checker.tokenizer.template.slots(false);
        let spelling = eos.and_then(|id| Some(checker.tokenizer.vocab().token(id)?.spelling()));
        let parts = each.into_iter().flatten().zip(self.texts.iter()).zip(records).zip(remarks);
        parts.map(move |(((own, text), record), remarks)| {
            let eos = eos.filter(|_| spelling.as_ref().is_some_and(|spelling| !text.ends_with(&**spelling)));
            let mut ids = Vec::with_capacity(own.len() + slots.len());
            for slot in slots {
                match *slot {
                    Slot::Token { id, .. } => ids.push(i64::from(id)),
                    Slot::Input { .. } => ids.extend(own.iter().copied().chain(eos).map(i64::from)),
                }
            }
            let mut row =
                Row { trained: vec![true; ids.len()], ids, remarks, ..Row::empty(record.place(), Some(Shape::Text)) };
            if text.is_empty() {
                row.faults.push(faults::blank(&row));
            }
            row
        })
    }

    /// Takes the text of a record that is a plain one, and gives the remarks on it that are new.
    fn take(&mut self, record: &Record) -> Option<Vec<Remark>> {
        let fields = record.fields().ok()?;
        let (Shape::Text, Content::One(Sequence::Text(text, None))) =
            Content::of(&fields, self.field, self.checker.rules).ok()?
        else {
            return None;
        };
        self.texts.push(&text);
        let mut remarks = Vec::new();
        for (name, _) in fields.unused() {
            if !self.remarked.contains(name) {
                remarks.push(unused_field(name, Shape::Text));
                self.remarked.extend((self.remarked.len() < MAX_REMEMBERED_FIELDS).then(|| name.to_owned()));
            }
        }
        remarks.extend(record.remark());
        Some(remarks)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        Tokenizer,
        chat::InProcess,
        corpus::Corpus,
        data::Rules,
        load::{Loader, open},
        testing::{awkward_text, seeded},
    };
    use proptest::{collection::vec, prelude::*};
    use serde_json::{Value, json};
    use std::sync::LazyLock;

    /// Its EOS is `</s>`, with these settings.
    fn with_eos(settings: Value, other_token: &str) -> Tokenizer {
        let mut eos = json!({ "id": 1, "content": "</s>", "special": true });
        eos.as_object_mut().unwrap().extend(settings.as_object().unwrap().clone());
        let vocab = json!({ "<unk>": 0, "</s>": 1, other_token: 2, "a": 3, "b": 4, " ": 5 });
        let file = json!({
            "model": { "vocab": vocab, "merges": [], "unk_token": "<unk>" },
            "added_tokens": [eos, { "id": 2, "content": other_token, "normalized": false }],
        });
        Loader::new().open_bytes("test", file.to_string().as_bytes()).unwrap()
    }

    static TOKENIZERS: LazyLock<[(Tokenizer, bool); 7]> = LazyLock::new(|| {
        [
            (open("cl100k").unwrap(), true),
            (open("tiny").unwrap(), true),
            (open("tests/references/wordpiece.json").unwrap(), true),
            (with_eos(json!({ "rstrip": true }), "ab"), true),
            (with_eos(json!({}), "a<"), false),
            (with_eos(json!({ "lstrip": true }), "ab"), false),
            (with_eos(json!({ "single_word": true }), "ab"), false),
        ]
    });

    #[test]
    fn texts_are_batched_unless_one_could_change_how_eos_is_read() {
        for (number, (tokenizer, is_batched)) in TOKENIZERS.iter().enumerate() {
            assert_eq!(TextRows::new(&Checker::new(tokenizer, &InProcess), None).is_some(), *is_batched, "{number}");
        }
    }

    fn record() -> impl Strategy<Value = Value> {
        let text = prop_oneof![4 => awkward_text().boxed(), 1 => "([ab ]|</s>|<\\|endoftext\\|>){0,4}".boxed()];
        (text, 0..12).prop_map(|(text, kind)| match kind {
            0 => json!({ "text": text, "pair": "b" }),
            1 => json!({ "text": text, "title": "a" }),
            2 => json!({ "text": 7 }),
            _ => json!({ "text": text }),
        })
    }

    proptest! {
        #![proptest_config(seeded(40))]

        #[test]
        fn rows_in_a_batch_equal_rows_in_turn(records in vec(record(), 1..10), is_trl: bool) {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("rows.jsonl");
            std::fs::write(&path, String::from_iter(records.iter().map(|record| format!("{record}\n")))).unwrap();
            let corpus = Corpus::new([path]);
            let outcome = |checker: Checker<'_>| {
                let mut rows = Vec::new();
                checker.scan(&corpus, &|| false, |row| (row.ids, row.trained, row.faults), |batch, _| rows.extend(batch));
                (rows, checker.check(&corpus, |_| {}))
            };
            for (tokenizer, _) in &*TOKENIZERS {
                let rules = if is_trl { Rules::TRL } else { Rules::default() };
                let checker = Checker::new(tokenizer, &InProcess).rules(rules).context(Some(12));
                prop_assert_eq!(outcome(checker.clone()), outcome(checker.searchable()));
            }
        }
    }
}
