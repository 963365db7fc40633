//! A `vocab.json` without merges: a plain table, as small custom tokenizers save it.

use super::{
    Problem, Result, builtin,
    config::{Config, Numbering, TOKENIZER_CONFIG},
    json::Entries,
};
use crate::{
    Tokenizer,
    account::{Remark, Topic},
    model::{Algorithm, Lookup, LookupUnit, Missing, Model},
    pipeline::{
        AddedToken, AddedTokens, Format, Matching, Template,
        decode::{DecodeStep, Decoder},
        normalize::Normalizer,
        split::{CharKind, Dialect, Matcher, Splitter, Splitters},
    },
    vocab::{Notation, Shadowed, Token, TokenKind, Vocab},
};
use std::sync::Arc;

pub(super) fn read(entries: &Entries, unit: Option<LookupUnit>, config: &Config) -> Result<Tokenizer> {
    if entries.len() == 0 {
        return Err(Problem::NotATokenizer("the JSON object is empty".into()));
    }
    let is_same = |known: &Vocab| {
        known.len() == entries.len()
            && entries.iter().all(|(spelling, id)| known.token(id).is_some_and(|token| token.spelling() == spelling))
    };
    let mut tokenizer = match unit.is_none().then(|| builtin::recognise(entries.len(), is_same)).flatten() {
        Some((name, mut tokenizer)) => {
            tokenizer.about.account.add(Remark::assumed(format!("recognised the vocabulary of {name}")));
            tokenizer
        }
        None => read_unfamiliar(entries, unit, config)?,
    };
    tokenizer.about.format = Format::FlatVocab;
    Ok(tokenizer)
}

/// The table of a file with a token to a line, unless that is WordPiece's, or just some text.
pub(super) fn entries_by_line(text: &str) -> Option<Entries> {
    let lines = Vec::from_iter(text.trim_end().lines().map(str::trim_end));
    let has = |token: &str| lines.contains(&token);
    let is_wordpiece = lines.iter().any(|line| line.len() > 2 && line.starts_with("##"));
    let names_square = |line: &&&str| line.as_bytes().windows(2).any(|pair| matches!(pair, [b'a'..=b'h', b'1'..=b'8']));
    let is_of_moves = lines.iter().filter(names_square).count() * 2 > lines.len();
    let has_specials = lines.iter().any(|line| looks_special(line)) && !has("[CLS]");
    let is_table = lines.len() > 1 && lines.iter().all(|line| !line.is_empty() && !line.contains(char::is_whitespace));
    (is_table && !is_wordpiece && (is_of_moves || has_specials)).then(|| lines.into_iter().zip(0..).collect())
}

fn read_unfamiliar(entries: &Entries, chosen: Option<LookupUnit>, config: &Config) -> Result<Tokenizer> {
    let mut vocab = entries.builder(Notation::default()).build_as_found(Shadowed::LeavesHole)?;
    let by_role = |vocab: &Vocab, role, names: &[&str]| {
        let spellings = names
            .iter()
            .flat_map(|name| [format!("[{name}]"), format!("<{name}>"), format!("<{}>", name.to_lowercase())]);
        config
            .token(role)
            .map(str::to_owned)
            .into_iter()
            .chain(spellings)
            .find_map(|spelling| vocab.id_of_spelling(&spelling))
    };
    let unknown = by_role(&vocab, "unk_token", &["UNK", "OOV", "UNKNOWN"]);
    if let Some(id) = unknown {
        vocab.set_kind(id, TokenKind::Unknown);
    }
    // Speech models name a start and an end token, but never add them.
    let is_speech = config.family().is_some_and(|family| family.starts_with("wav2vec2"));
    let word_delimiter = config.token("word_delimiter_token").or(is_speech.then_some("|"));
    let template = match by_role(&vocab, "cls_token", &["CLS"]).zip(by_role(&vocab, "sep_token", &["SEP"])) {
        _ if word_delimiter.is_some() => Template::default(),
        Some((cls, sep)) => Template::bert(cls, sep),
        None => {
            Template::around(by_role(&vocab, "bos_token", &["BOS", "S"]), by_role(&vocab, "eos_token", &["EOS", "/S"]))
        }
    };
    let mut added = config.declare_added(&mut vocab, &[], Numbering::Stated)?;
    for (spelling, id) in entries.iter().filter(|&(spelling, _)| looks_special(spelling)) {
        if !matches!(vocab.kind(id), Some(TokenKind::Special | TokenKind::Added))
            && added.iter().all(|token| token.id != id)
        {
            vocab.declare(id, spelling, TokenKind::Special)?;
            added.push(AddedToken::special(id, spelling));
        }
    }

    let unit = chosen.or(is_speech.then_some(LookupUnit::Char)).map_or_else(|| guess(&vocab), Ok)?;
    let splits_words = unit == LookupUnit::Word || (unit == LookupUnit::Longest && vocab.lookup(b" ").is_none());
    let lookup = Lookup::new(&vocab, unit, Missing::unknown_or_error(unknown));
    let mut tokenizer = Tokenizer::new(Model::new(vocab, Algorithm::Lookup(lookup)));
    tokenizer.added = Arc::new(AddedTokens::verbatim(
        added.into_iter().map(|token| AddedToken { normalized: false, ..token }).collect(),
        Matching::Leftmost,
    ));
    tokenizer.template = template;
    tokenizer.dialect = Dialect::Oniguruma;
    if splits_words {
        tokenizer.splitters = Arc::new(Splitters::new(vec![Splitter::removing(CharKind::Whitespace)]));
        tokenizer.decoder = Arc::new(Decoder::Spaced);
    } else if let Some(delimiter) = word_delimiter {
        let replace = |from: &str, with: &str| (Matcher::Literal(from.into()), with.to_owned());
        let (space, with_delimiter) = replace(" ", delimiter);
        let (matcher, with) = replace(delimiter, " ");
        tokenizer.normalizers = Arc::new([Normalizer::Replace { matcher: space, with: with_delimiter }]);
        tokenizer.decoder = Arc::new(Decoder::Chain(vec![DecodeStep::Replace { matcher, with }]));
    }
    let lowercases = config.flag("do_lower_case") == Some(true);
    if lowercases {
        let remark = Remark::unused_key("do_lower_case").in_file(TOKENIZER_CONFIG).affecting(&[Topic::Ids]);
        let note = "the configuration sets do_lower_case, which is not applied when encoding";
        tokenizer.about.account.add(remark.because(note).notable());
    }
    if let Some(word_delimiter) = word_delimiter.filter(|_| is_speech && config.is_folder) {
        tokenizer.decoder = Arc::new(Decoder::Ctc {
            blank: config.token("pad_token").unwrap_or("<pad>").to_owned(),
            word_delimiter: word_delimiter.to_owned(),
            space: config.token("replace_word_delimiter_char").unwrap_or(" ").to_owned(),
            lowercases,
        });
    }
    if chosen.is_none() && !is_speech {
        let guessed = tokenizer.model.kind().name();
        let note =
            format!("this vocabulary has no merges; guessed a {guessed} (--lookup char, word or longest overrides it)");
        tokenizer.about.account.add(Remark::assumed(note));
    }
    Ok(tokenizer)
}

/// Whether a token looks like `[PAD]`, `<unk>`, `</s>` or `<|end|>`.
fn looks_special(spelling: &str) -> bool {
    let within = |open, close| spelling.strip_prefix(open)?.strip_suffix(close);
    let is_name = |name: &str| {
        name.contains(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "_|/".contains(c))
    };
    within('[', ']').or_else(|| within('<', '>')).is_some_and(is_name)
}

fn guess(vocab: &Vocab) -> Result<LookupUnit> {
    let texts = || vocab.tokens().filter(|token| token.kind() == TokenKind::Ordinary).map(Token::spelling);
    let longer: Vec<_> = texts().filter(|text| text.chars().count() > 1).collect();
    if longer.iter().filter(|text| text.starts_with('Ġ')).count() * 10 > longer.len() {
        return Err(Problem::NotATokenizer(
            "this is the vocabulary of a byte-level BPE, and its merges.txt is not beside it".into(),
        ));
    }
    // Sub-word tables keep every single character to fall back on. Word lists do not.
    let is_token = |c: char| vocab.lookup(c.encode_utf8(&mut [0; 4]).as_bytes()).is_some();
    let spelled_out = longer.iter().filter(|text| text.chars().all(is_token)).count();
    let has_spaces = texts().any(|text| text.contains(' '));
    Ok(match longer.len() {
        0 => LookupUnit::Char,
        len if has_spaces || spelled_out * 10 >= len * 9 => LookupUnit::Longest,
        _ => LookupUnit::Word,
    })
}
