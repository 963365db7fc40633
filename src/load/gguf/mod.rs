//! The tokenizer in a GGUF model, run as llama.cpp runs it.

mod claims;
mod header;
mod patches;
mod pre;
mod specials;

use super::{
    Loader, Problem, Result, bearing,
    sentencepiece::{charsmap_of, lowest_ordinary_score},
    source::Source,
};
use crate::{
    Tokenizer,
    account::Remark,
    model::{Algorithm, Bpe, Missing, Model, Precision, Resolve, Unigram, Unmatched, WholePiece, WordPiece},
    pipeline::{
        AddedTokens, FileKey, Format, Matching, Template, Versions,
        decode::Decoder,
        normalize::{Form, LlamaCppBert, Normalizer, SentencePieceNormalizer, SpaceRule},
        split::{CharKind, Dialect, Matcher, Prefixing, Splitter, Splitters},
    },
    vocab::{
        Merges, Notation, Repeats, Shadowed, TokenId, TokenKind, Vocab, VocabBuilder, VocabError,
        notation::SPACE_MARKER,
    },
};
use header::Header;
use pre::Release;
use std::{io::Read, sync::Arc};

pub(super) const MAGIC: &[u8] = b"GGUF";

pub(super) fn read(bytes: impl Read, file_len: u64, source: &Source<'_>) -> Result<Tokenizer> {
    let mut header = Header::read(bytes, file_len)?;
    let loader = source.loader;
    let patches = if source.is_from_ollama { patches::apply(&mut header) } else { Vec::new() };
    let no_tokenizer = || {
        Problem::NotATokenizer(
            "this GGUF file has no tokenizer; if the model is split into several files, open the first part".into(),
        )
    };
    let model = header.text("tokenizer.ggml.model").ok_or_else(no_tokenizer)?;
    let listed: Vec<&str> = header.texts("tokens").ok_or_else(no_tokenizer)?.collect();
    let placeholders: Vec<_> = listed
        .iter()
        .enumerate()
        .filter(|(_, token)| token.is_empty())
        .map(|(id, _)| (id, format!("[EMPTY_{id}]")))
        .collect();
    let mut tokens = listed;
    placeholders.iter().for_each(|(id, name)| tokens[*id] = name);
    let file = File { kinds: specials::kinds(&header, &tokens)?, header: &header, tokens };

    let mut tokenizer = match (model, header.text("tokenizer.ggml.pre").filter(|name| !name.is_empty())) {
        ("llama", _) => file.scored_bpe(),
        ("gpt2", pre) => file.listed_bpe(pre, loader),
        ("whitespace", pre) => file.listed_bpe(pre, loader).map(|tokenizer| file.by_words(tokenizer)),
        ("gemma4", _) => file.listed_bpe(Some("gemma4"), loader),
        ("bert", _) => file.wordpiece(),
        ("t5", _) => file.unigram(),
        (other, _) => Err(Problem::Unsupported(format!("the GGUF tokenizer model `{other}`"))),
    }?;
    let added = specials::added_tokens(&header, &file.tokens, &file.kinds);
    tokenizer.added = Arc::new(AddedTokens::verbatim(added, Matching::LongestFirst));
    tokenizer.dialect = Dialect::LlamaCpp;
    let file_name = source.file_name().filter(|_| !source.is_from_ollama).unwrap_or("the GGUF");
    file.annotate(&mut tokenizer, file_name);
    tokenizer.about.claims = Arc::new(claims::of(&header, &file.tokens, file_name));
    let unused = header.unused().map(|key| Remark::unused_key(key).affecting(bearing::of_gguf_key(key)));
    tokenizer.about.account.extend(unused.chain(patches).map(|remark| remark.in_file(file_name)));
    if let Some((later, key, cause)) = file.in_later_releases(&tokenizer)?.filter(|_| loader.pattern.is_none()) {
        let names = ["llama.cpp b9222", "later llama.cpp"];
        let cause = FileKey::new(file_name, key).claims(cause.into());
        tokenizer.depend_on(Versions { tokenizers: [tokenizer.clone(), later], names, cause });
    }
    Ok(tokenizer)
}

struct File<'a> {
    header: &'a Header,
    tokens: Vec<&'a str>,
    kinds: Vec<TokenKind>,
}

impl File<'_> {
    /// The id for a role such as `bos`. If the stated id is outside the vocabulary, `default` is used.
    fn id(&self, role: &str, default: Option<TokenId>) -> Option<TokenId> {
        let stated = self
            .header
            .number(&format!("tokenizer.ggml.{role}_token_id"))
            .filter(|&id| id >= 0.0)
            .map(|id| id as TokenId);
        stated.into_iter().chain(default).find(|&id| (id as usize) < self.tokens.len())
    }

    /// Like `id`, but only if the token is added to every text. `by_default` applies if the file does not say.
    fn added_id(&self, role: &str, default: Option<TokenId>, by_default: bool) -> Option<TokenId> {
        self.id(role, default).filter(|_| self.header.flag(&format!("add_{role}_token")).unwrap_or(by_default))
    }

    fn marked_vocab(&self) -> Result<Vocab> {
        self.vocab(Notation { byte_fallback: true, space_marker: Some(SPACE_MARKER), ..Notation::default() })
    }

    fn vocab(&self, notation: Notation) -> Result<Vocab> {
        let mut builder = VocabBuilder::with_notation(notation);
        for ((id, token), &kind) in (0..).zip(&self.tokens).zip(&self.kinds) {
            builder.push_spelled(id, token, (kind != TokenKind::Ordinary).then_some(kind));
        }
        let vocab = builder.build_as_found(Shadowed::LeavesHole)?;
        // llama.cpp aborts on a repeated token.
        let repeated = vocab.faults().iter().find(|fault| matches!(fault, VocabError::DuplicateToken { .. })).cloned();
        repeated.map_or(Ok(vocab), |fault| Err(fault.into()))
    }

    fn scores(&self) -> Result<Vec<f64>> {
        match self.header.numbers("scores") {
            Some(scores) if scores.len() < self.tokens.len() => {
                Err(Problem::damaged("there are fewer scores than tokens"))
            }
            // Adding zero makes -0.0 tie with +0.0, as it does in llama.cpp.
            Some(scores) => Ok(scores.iter().map(|&score| f64::from(score as f32) + 0.0).collect()),
            None => Ok(vec![0.0; self.tokens.len()]),
        }
    }

    fn decoder(&self, prefixes_by_default: bool, cleans_spaces: bool) -> Arc<Decoder> {
        let strips_first_space = self.header.flag("add_space_prefix").unwrap_or(prefixes_by_default);
        let strips_first_space = strips_first_space || self.prepend_scheme() == "first";
        let cleans_spaces = self.header.flag("clean_spaces").unwrap_or(cleans_spaces);
        Arc::new(Decoder::LlamaCpp { strips_first_space, cleans_spaces })
    }

    fn scored_bpe(&self) -> Result<Tokenizer> {
        let vocab = self.marked_vocab()?.ranked_by_score(self.scores()?);
        let unmatched = Unmatched::new(&vocab, Missing::is_an_error().with_byte_fallback(true));
        let bpe = Bpe::new(&vocab, unmatched, Resolve::AfterMerging, WholePiece::Never);
        let mut tokenizer = Tokenizer::new(Model::new(vocab, Algorithm::Bpe(bpe)));
        let prefix =
            self.header.flag("add_space_prefix").unwrap_or(true).then(|| Normalizer::Prepend(SPACE_MARKER.into()));
        tokenizer.normalizers = prefix.into_iter().chain([Normalizer::replace_spaces(SPACE_MARKER)]).collect();
        tokenizer.template =
            Template::around(self.added_id("bos", Some(1), true), self.added_id("eos", Some(2), false));
        tokenizer.decoder = self.decoder(true, false);
        Ok(tokenizer)
    }

    fn listed_bpe(&self, stated_pre: Option<&str>, loader: &Loader<'_>) -> Result<Tokenizer> {
        let name = stated_pre.unwrap_or("default");
        let mut splitters = match pre::splitters(name, Release::B9222)? {
            None if loader.pattern.is_none() => {
                return Err(Problem::NeedsPattern(format!("its pre-tokenizer `{name}` is not known")));
            }
            splitters => splitters.unwrap_or_default(),
        };
        match self.prepend_scheme() {
            "never" => {}
            "first" if pre::marks_spaces(name) && name != "mmbert" => {
                splitters
                    .insert(0, Splitter::Metaspace { marker: SPACE_MARKER, prefixing: Prefixing::First, split: false });
            }
            "first" if name == "mmbert" => {}
            other => {
                return Err(Problem::Unsupported(format!(
                    "the prepend_scheme `{other}` with the pre-tokenizer `{name}`"
                )));
            }
        }
        let byte_level = pre::is_byte_level(name);
        let space_marker = pre::marks_spaces(name).then_some(SPACE_MARKER);
        let vocab =
            self.vocab(Notation { byte_level, byte_fallback: !byte_level, space_marker, ..Notation::default() })?;
        let lines = self.header.texts("merges");
        let mut scratch = Default::default();
        if lines.is_none() && name != "kimi-k2" {
            return Err(Problem::damaged("it has no merges"));
        }
        let list = lines.into_iter().flatten().enumerate().map(|(rank, line)| {
            let space = line.bytes().skip(1).position(|byte| byte == b' ').map(|at| at + 1);
            vocab.resolve_merge(rank, space.map_or((line, ""), |at| (&line[..at], &line[at + 1..])), &mut scratch)
        });
        let merges = Merges::listed(list.collect::<Result<_, _>>()?, Repeats::FirstWins);
        let vocab = vocab.with_merges(merges);

        let whole_piece = match name {
            _ if pre::is_gemma4(name) || name == "mmbert" => WholePiece::RunsOfNewlines,
            _ if pre::takes_whole_pieces(name) => WholePiece::Always,
            _ => WholePiece::Never,
        };
        let missing = match name {
            "soprano" => Missing::unknown_or_error(self.id("unknown", None)),
            _ => Missing::default().with_byte_fallback(!byte_level),
        };
        let bpe = Bpe::new(&vocab, Unmatched::new(&vocab, missing), Resolve::AfterMerging, whole_piece);
        let mut tokenizer = Tokenizer::new(Model::new(vocab, Algorithm::Bpe(bpe)));
        tokenizer.normalizers = pre::normalizers(name)?.into();
        tokenizer.splitters = Arc::new(Splitters::new(splitters));
        let default_id = (self.header.text("tokenizer.ggml.model") != Some("gemma4")).then_some(11);
        let bos = if pre::is_gemma4(name) {
            self.id("bos", default_id)
        } else {
            self.added_id("bos", default_id, pre::adds_bos(name))
        };
        tokenizer.template = Template::around(bos, self.added_id("eos", default_id, false));
        tokenizer.decoder = self.decoder(false, pre::cleans_spaces(name));
        if stated_pre.is_none() {
            let note = "the file names no pre-tokenizer, so llama.cpp's default is used, which rarely suits the model";
            tokenizer.about.account.add(Remark::assumed(note));
        }
        Ok(tokenizer)
    }

    /// The prepend scheme applies only to BPE with a list of merges.
    fn prepend_scheme(&self) -> &str {
        let is_listed = self.header.texts("merges").is_some();
        self.header.text("tokenizer.ggml.metaspace.prepend_scheme").filter(|_| is_listed).unwrap_or("never")
    }

    /// The model `whitespace` drops whitespace, and then merges each word.
    fn by_words(&self, mut tokenizer: Tokenizer) -> Tokenizer {
        let is_cased_by_default = self.header.text("tokenizer.ggml.pre") == Some("whitespace");
        if self.header.flag("normalizer.lowercase").unwrap_or(!is_cased_by_default) {
            let simple_case = Normalizer::Replace { matcher: Matcher::Literal("İ".into()), with: "i".into() };
            tokenizer.normalizers =
                tokenizer.normalizers.iter().cloned().chain([simple_case, Normalizer::Lowercase]).collect();
        }
        Arc::make_mut(&mut tokenizer.splitters).stages.insert(0, Splitter::removing(CharKind::Whitespace));
        tokenizer
    }

    /// The tokenizer as releases after b9222 build it, if it differs, with the key responsible and a description.
    fn in_later_releases(&self, tokenizer: &Tokenizer) -> Result<Option<(Tokenizer, &'static str, &'static str)>> {
        let mut later = tokenizer.clone();
        Ok(match (&tokenizer.normalizers[..], self.header.text("tokenizer.ggml.pre")) {
            (&[Normalizer::LlamaCppBert(options)], _) if options.strip_accents && !options.drops_marks => {
                later.normalizers = Arc::new([Normalizer::LlamaCppBert(LlamaCppBert { drops_marks: true, ..options })]);
                Some((later, "tokenizer.ggml.model", "Later releases also drop standalone combining marks."))
            }
            (_, Some(name)) if tokenizer.vocab().is_byte_level() && pre::has_changed(name) => {
                later.splitters = Arc::new(Splitters::new(pre::splitters(name, Release::Later)?.unwrap_or_default()));
                Some((
                    later,
                    "tokenizer.ggml.pre",
                    "Later releases count `~` as a symbol, and combining marks as letters.",
                ))
            }
            _ => None,
        })
    }

    fn wordpiece(&self) -> Result<Tokenizer> {
        let mut vocab = self.marked_vocab()?;
        let unknown = self.id("unknown", Some(100));
        if let Some(id) = unknown {
            vocab.set_kind(id, TokenKind::Unknown);
        }
        let wordpiece = WordPiece::new(&vocab, unknown, usize::MAX);
        let mut tokenizer = Tokenizer::new(Model::new(vocab, Algorithm::WordPiece(wordpiece)));
        let [lowercase, strip_accents] =
            ["normalizer.lowercase", "normalizer.strip_accents"].map(|key| self.header.flag(key));
        // A file with these keys was written for a release that drops marks.
        let is_later = lowercase.or(strip_accents).is_some();
        let lowercase = lowercase.unwrap_or(true);
        let strip_accents = strip_accents.unwrap_or(lowercase);
        let options = LlamaCppBert { lowercase, strip_accents, drops_marks: is_later && strip_accents };
        tokenizer.normalizers = Arc::new([Normalizer::LlamaCppBert(options)]);
        tokenizer.splitters =
            Arc::new(Splitters::new(vec![Splitter::removing(CharKind::Whitespace), Splitter::Prefix(SPACE_MARKER)]));
        let ends = self.id("bos", Some(101)).zip(self.id("seperator", Some(102)));
        tokenizer.template = ends.map_or_else(Template::default, |(cls, sep)| Template::bert(cls, sep));
        tokenizer.decoder = self.decoder(false, true);
        Ok(tokenizer)
    }

    fn unigram(&self) -> Result<Tokenizer> {
        let is_user_defined = |id: usize| self.kinds.get(id) == Some(&TokenKind::Added);
        let scores =
            self.scores()?.into_iter().enumerate().map(|(id, score)| if is_user_defined(id) { 0.0 } else { score });
        let vocab = self.marked_vocab()?.with_scores(scores.collect());
        let unmatched = Unmatched::new(&vocab, Missing::unknown_or_error(self.id("unknown", Some(2))).fused(true));
        let can_match = |kind| matches!(kind, TokenKind::Ordinary | TokenKind::Added | TokenKind::Unused);
        let unigram = Unigram::new(&vocab, can_match, lowest_ordinary_score(&vocab), unmatched, Precision::Double);
        let mut tokenizer = Tokenizer::new(Model::new(vocab, Algorithm::Unigram(unigram)));

        let collapses = self.header.flag("remove_extra_whitespaces") == Some(true);
        let dummy_space = match self.header.flag("add_space_prefix") {
            _ if collapses => SpaceRule::Prefix,
            Some(true) => SpaceRule::BeforeFirstWord,
            _ => SpaceRule::None,
        };
        let charsmap = charsmap_of(self.header.bytes("precompiled_charsmap"))?;
        let nfc = (self.header.flag("normalizer.nfc") == Some(true)).then_some(Normalizer::Unicode(Form::Nfc));
        let spaces = Normalizer::SentencePiece(SentencePieceNormalizer::new(charsmap, dummy_space, collapses, &[]));
        tokenizer.normalizers = nfc.into_iter().chain([spaces]).collect();
        tokenizer.template = Template::around(self.added_id("bos", None, false), self.added_id("eos", Some(1), true));
        tokenizer.decoder = self.decoder(false, false);
        Ok(tokenizer)
    }

    fn annotate(&self, tokenizer: &mut Tokenizer, file_name: &str) {
        let header = self.header;
        let about = &mut tokenizer.about;
        about.format = Format::Gguf;
        let key = format!("{}.context_length", header.text("general.architecture").unwrap_or_default());
        if let Some(length) = header.number(&key).filter(|&length| length >= 1.0) {
            about.limit_length(FileKey::new(file_name, &key).claims(length as usize));
        }
        let roles = [("bos", "bos_token"), ("eos", "eos_token"), ("unknown", "unk_token"), ("padding", "pad_token")];
        let named =
            |(role, name): (&str, &str)| Some((name.to_owned(), self.tokens[self.id(role, None)? as usize].to_owned()));
        about.named_tokens = roles.into_iter().filter_map(named).collect();
        let default = header.text("tokenizer.chat_template").map(|template| ("default", template));
        let templates = default.into_iter().chain(header.texts_under("tokenizer.chat_template."));
        about.chat_templates = templates.map(|(name, template)| (name.to_owned(), template.to_owned())).collect();
    }
}
