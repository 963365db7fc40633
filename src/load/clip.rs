//! CLIP's `bpe_simple_vocab_16e6.txt.gz`, which lists only merges. The ids are derived from them.

use super::{
    Problem, Result,
    merges_txt::{CLIP_PATTERN, WORD_END, pairs_of},
    source::read_limited,
};
use crate::{
    Tokenizer,
    account::{Remark, Topic},
    model::{Missing, Model},
    pipeline::{
        AddedToken, AddedTokens, Format, Matching, Template,
        decode::{DecodeStep, Decoder},
        normalize::{Form, Normalizer},
        split::{Dialect, Matcher, Splitter, Splitters},
    },
    text::{ContainerKind, decode_text},
    vocab::{Notation, Shadowed, TokenId, TokenKind, VocabBuilder, notation::char_of_byte},
};
use flate2::read::MultiGzDecoder;
use std::{io::Read, sync::Arc};

/// The file has about five times as many merges, but CLIP uses only this many.
const MERGES_USED: usize = 48_894;
/// The first line of the file contains this.
const SIGNATURE: &[u8] = b"bpe_simple_vocab";

fn unpacked(bytes: &[u8]) -> Box<dyn Read + '_> {
    if ContainerKind::of(bytes) == Some(ContainerKind::Gzip) {
        Box::new(MultiGzDecoder::new(bytes))
    } else {
        Box::new(bytes)
    }
}

pub(super) fn is_vocab(bytes: &[u8]) -> bool {
    let mut start = [0; 24];
    unpacked(bytes).read_exact(&mut start).is_ok()
        && !start.starts_with(b"{")
        && memchr::memmem::find(&start, SIGNATURE).is_some()
}

pub(super) fn read(bytes: &[u8]) -> Result<Tokenizer> {
    let bytes = read_limited(unpacked(bytes), None).map_err(|problem| match problem {
        Problem::Io(error) => Problem::Damaged(format!("the gzip file is damaged or cut short ({error})")),
        other => other,
    })?;
    let text = decode_text(&bytes)?;
    let pairs = pairs_of((1..).zip(text.lines()).skip(1).take(MERGES_USED))?;

    let mut alphabet: Vec<_> = (0..=u8::MAX).map(|byte| char_of_byte(byte).to_string()).collect();
    alphabet.sort();
    let word_ends = alphabet.iter().map(|letter| [letter, WORD_END].concat());
    let spellings =
        alphabet.iter().cloned().chain(word_ends).chain(pairs.iter().map(|&(left, right)| [left, right].concat()));
    let notation = Notation { byte_level: true, word_end: Some(WORD_END.into()), ..Notation::default() };
    let mut builder = VocabBuilder::with_notation(notation);
    (0..).zip(spellings).for_each(|(id, spelling)| builder.push_spelled(id, &spelling, None));
    let start = (2 * alphabet.len() + pairs.len()) as TokenId;
    let mut vocab = builder.build_as_found(Shadowed::LeavesHole)?.ranked_by_list(pairs)?;
    let specials = [(start, "<|startoftext|>"), (start + 1, "<|endoftext|>")];
    specials.iter().try_for_each(|&(id, name)| vocab.declare(id, name, TokenKind::Special))?;

    let regex = |source| Matcher::regex(source, Dialect::Tiktoken);
    let mut tokenizer = Tokenizer::new(Model::bpe(vocab, Missing::is_an_error()));
    let spaces = Normalizer::Replace { matcher: regex(r"\s+")?, with: " ".into() };
    tokenizer.normalizers = Arc::new([Normalizer::Unicode(Form::Nfc), spaces, Normalizer::Lowercase]);
    tokenizer.splitters = Arc::new(Splitters::new(vec![Splitter::keeping(regex(CLIP_PATTERN)?)]));
    let specials = specials.map(|(id, name)| AddedToken { normalized: true, ..AddedToken::special(id, name) });
    tokenizer.added = Arc::new(AddedTokens::verbatim(specials.into(), Matching::Leftmost));
    tokenizer.template = Template::around(Some(start), Some(start + 1));
    tokenizer.decoder = Arc::new(Decoder::Chain(vec![DecodeStep::WordSuffix(WORD_END.into()), DecodeStep::ByteLevel]));
    tokenizer.about.format = Format::ClipVocab;
    let note = "CLIP first repairs text with ftfy and unescapes HTML; mergewalk applies only the NFC step";
    tokenizer.about.account.add(Remark::assumed(note).affecting(&[Topic::Ids]));
    Ok(tokenizer)
}
