//! Does joining two texts change their tokens, and which tokens could a continuation change?

use super::ids::spell;
use crate::{
    Options, Tokenizer,
    model::EncodeError,
    pipeline::Chunk,
    text::{Sentence, ceil_char, counted, quote},
    vocab::{TokenId, TokenKind},
};

/// How much of the end of a prompt is looked at.
const TAIL_LEN: usize = 256;
/// Each place in the tail tries no more extensions than this, lowest ids first.
const MAX_TRIED: usize = 200;

/// Two texts encoded apart and together, without a template.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Seam {
    /// Whether joining the texts just joins their ids.
    pub stable: bool,
    /// The ids of the first text.
    pub first: Vec<TokenId>,
    /// The ids of the second text alone.
    pub second: Vec<TokenId>,
    /// The ids of the first followed by the second.
    pub joined: Vec<TokenId>,
    /// Those of `joined` that cover any of the second text. A loss mask must look for these.
    pub second_in_context: Vec<TokenId>,
    /// The same in words.
    pub sentences: Vec<Sentence>,
}

impl Seam {
    /// The ids of the first text, then those of the second.
    pub fn apart(&self) -> Vec<TokenId> {
        [&self.first[..], &self.second].concat()
    }
}

/// Compares the ids of two texts with the ids of one followed by the other.
pub fn seam(tokenizer: &Tokenizer, first: &str, second: &str, options: Options) -> Result<Seam, EncodeError> {
    let options = options.add_special(false);
    let joined = tokenizer.encode_with_spans(options.input(&[first, second].concat()))?;
    let context = joined.spans.iter().take_while(|span| span.end <= first.len() && !first.is_empty()).count();
    let mut seam = Seam {
        stable: true,
        first: tokenizer.encode(options.input(first))?,
        second: tokenizer.encode(options.input(second))?,
        second_in_context: joined.ids[context..].to_vec(),
        joined: joined.ids,
        sentences: Vec::new(),
    };
    let apart = seam.apart();
    seam.stable = apart == seam.joined;
    let groups = super::align_ids(tokenizer.vocab(), &apart, &seam.joined);
    let sentences = match groups.into_iter().find(|group| !group.is_same).map(|group| group.places) {
        None => vec!["Joining the texts changes no token.".to_owned()],
        Some([old, new]) => {
            let change = format!(
                "Joining the texts changes tokens: {} becomes {}.",
                spell(tokenizer, &apart[old]),
                spell(tokenizer, &seam.joined[new])
            );
            let mask = (seam.second != seam.second_in_context).then(|| {
                let [alone, in_context] = [&seam.second, &seam.second_in_context].map(|ids| spell(tokenizer, ids));
                format!(
                    "Alone, {} is {alone}; in context it is {in_context}. So its own ids do not occur in the joined text.",
                    quote(second.as_bytes())
                )
            });
            [change].into_iter().chain(mask).collect()
        }
    };
    seam.sentences = sentences.into_iter().map(Sentence).collect();
    Ok(seam)
}

/// The end of a prompt whose tokens could change if the text went on.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Tail {
    /// Whether no token would extend the prompt.
    pub stable: bool,
    /// The byte at which it starts, if some token would extend the prompt.
    pub from: Option<usize>,
    /// Tokens that start in the tail and go past its end. Each was checked by encoding it.
    pub extensions: Vec<TokenId>,
    /// The same in words.
    #[serde(rename = "sentences", serialize_with = "as_list")]
    pub sentence: Sentence,
}

/// Every answer has a list of sentences in JSON, even one that needs only one.
fn as_list<S: serde::Serializer>(sentence: &Sentence, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq([sentence])
}

/// Finds the tokens that would extend the end of `text`, and so replace its last tokens.
pub fn unstable_tail(tokenizer: &Tokenizer, text: &str, options: Options) -> Result<Tail, EncodeError> {
    let earliest = ceil_char(text, text.len().saturating_sub(TAIL_LEN));
    let start =
        if earliest == 0 { 0 } else { tokenizer.find_cut(text, earliest..earliest + TAIL_LEN / 2).unwrap_or(earliest) };
    let lead = crate::text::floor_char(text, start.saturating_sub(1));
    let tail = &text[lead..];
    let mut encoder = tokenizer.encoder();
    let mut encode = |text: &str| encoder.encode_chunk_with_spans(Chunk::new(text, start - lead..text.len()), options);
    let now = encode(tail)?;

    let is_text = |kind| matches!(kind, TokenKind::Ordinary | TokenKind::Continuation | TokenKind::Added);
    let tokens: Vec<_> = tokenizer
        .vocab()
        .tokens()
        .filter(|token| is_text(token.kind()))
        .map(|token| (token.id(), token.text()))
        .collect();
    let mut extensions = Vec::new();
    let mut from = None::<usize>;
    // The first word of a text may have been given a prefix space.
    let prefixed = (start == 0 && !text.is_empty()).then(|| format!(" {text}"));
    let endings = tail.char_indices().rev().take(32).map(|(at, _)| &tail[at..]).chain(prefixed.as_deref());
    for ending in endings {
        let longer = tokens
            .iter()
            .filter_map(|(id, bytes)| Some((*id, std::str::from_utf8(bytes.strip_prefix(ending.as_bytes())?).ok()?)));
        for (id, rest) in longer.filter(|(_, rest)| !rest.is_empty()).take(MAX_TRIED) {
            let Ok(then) = encode(&[tail, rest].concat()) else { continue };
            let kept = now.ids.iter().zip(&then.ids).take_while(|(a, b)| a == b).count();
            if let Some(changed) = now.spans.get(kept).filter(|_| then.ids.last() == Some(&id)) {
                extensions.push((start + changed.start, id));
                from = Some(from.unwrap_or(usize::MAX).min(start + changed.start));
            }
        }
    }
    extensions.sort_unstable_by_key(|&(at, id)| (at != from.unwrap_or(0), id));
    extensions.dedup_by_key(|&mut (_, id)| id);
    let sentence = match from {
        Some(from) => format!(
            "The end {} may get other tokens if more text follows: at least {} would extend it.",
            quote(&text.as_bytes()[from..]),
            counted(extensions.len(), "token")
        ),
        None => "No token extends the end of this text.".to_owned(),
    };
    Ok(Tail {
        stable: from.is_none(),
        from,
        extensions: extensions.into_iter().map(|(_, id)| id).collect(),
        sentence: Sentence(sentence),
    })
}
