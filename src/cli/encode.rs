//! `mergewalk encode`

use super::{
    Status,
    args::{SpecialTokens, TokenizersWithDropout},
    chat::{self, ChatFlags, ChatReply},
    input::{MAX_TEXT_LEN, Text},
    jsonl,
    output::{Output, QUIET, note, warn},
    table::Table,
};
use crate::sandbox::{self, Sandbox};
use anyhow::{Result, bail, ensure};
use clap::{Args, ValueEnum};
use mergewalk::{
    Options, Tokenizer,
    chat::{Chat, ChatEncoder, ChatError, Conversation},
    corpus::{Fields, Record},
    explain::caveats,
    pipeline::{Encoding, JoinedTexts},
    text::{CharOffsets, as_pairs, counted, visible_within},
    vocab::TokenId,
};
use serde::Serialize;
use std::{borrow::Cow, collections::VecDeque, io::Write, iter::zip, ops::Range};

/// Spans and their printed form take some fifty bytes for each token.
const MAX_SPANNED_LEN: usize = 16 << 20;

/// Turn text into token ids
#[derive(Args)]
#[command(after_help = "\
Examples:
  mergewalk encode \"strawberry jam\"
  mergewalk encode -t tiny --add-special \"question\" --pair \"answer\"
  mergewalk encode -t model/ --chat messages.json --add-generation-prompt
  mergewalk encode --jsonl -f texts.jsonl --keep id --offsets chars")]
pub struct Encode {
    #[command(flatten)]
    text: Text,
    /// A second text, for models that take pairs
    #[arg(long, value_name = "TEXT")]
    pair: Option<String>,
    #[command(flatten)]
    chat: ChatFlags,
    /// [default: table on a terminal, ids in a pipe]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// For each record with `text` or `messages`, write a line of {"ids": …, "spans": …, "type_ids": …}
    #[arg(long, conflicts_with_all = ["text", "row", "pair", "format", "chat"])]
    jsonl: bool,
    /// Carry this field of each record through to its line
    #[arg(long, value_name = "FIELD", requires = "jsonl")]
    keep: Vec<String>,
    /// What spans count
    #[arg(long, value_enum, default_value_t)]
    offsets: Offsets,
    #[command(flatten)]
    tokenizer: TokenizersWithDropout,
    #[command(flatten)]
    special: SpecialTokens,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Table,
    Json,
    Ids,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum Offsets {
    /// Bytes of UTF-8
    #[default]
    Bytes,
    /// Characters, as Hugging Face gives them in Python
    Chars,
}

impl Offsets {
    fn apply(self, tokenizer: &Tokenizer, encoding: &mut Encoding, text: &str, pair: Option<&str>) {
        if self == Offsets::Chars {
            encoding.to_char_offsets(tokenizer, text, pair);
        }
    }

    fn apply_to_chat(self, tokenizer: &Tokenizer, mut chat: Chat) -> Chat {
        self.apply(tokenizer, &mut chat.encoding, &chat.text, None);
        let mut offsets = CharOffsets::new(&chat.text);
        chat.assistant_spans.iter_mut().filter(|_| self == Offsets::Chars).for_each(|span| *span = offsets.of(span));
        chat
    }
}

/// The keys of a line, which a kept field must not hide. A conversation's line has `text` too.
const OWN_KEYS: &str =
    "ids spans type_ids notes sources warnings assistant_spans assistant_mask mask_source error line row file";

#[derive(Serialize)]
struct Reply {
    ids: Vec<TokenId>,
    #[serde(serialize_with = "as_pairs")]
    spans: Vec<Range<usize>>,
    type_ids: Vec<u32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
    #[serde(flatten)]
    chat: Option<ChatReply>,
}

impl Reply {
    fn new(encoding: Encoding, notes: Vec<String>) -> Self {
        Reply { ids: encoding.ids, spans: encoding.spans, type_ids: encoding.type_ids, notes, chat: None }
    }

    fn of_chat(chat: Chat) -> Self {
        let notes = chat.doubt().map(str::to_owned).into_iter().collect();
        Reply { chat: Some(ChatReply::from(&chat)), ..Reply::new(chat.encoding, notes) }
    }
}

fn notes_on(tokenizer: &Tokenizer, text: &str, token_count: usize) -> Vec<String> {
    caveats(tokenizer, text, token_count).iter().map(|caveat| format!("{caveat:#}")).collect()
}

impl Encode {
    pub(super) fn run(self) -> Result<Status> {
        let tokenizer = self.tokenizer.open_one()?;
        let options = self.special.options();
        let mut encoder = tokenizer.encoder();
        if self.jsonl {
            return self.stream(&tokenizer, options);
        }

        let mut out = Output::new();
        let format = self.format.unwrap_or(if out.is_terminal { Format::Table } else { Format::Ids });
        if let Some(conversation) = self.chat.read(self.text.decoding)? {
            let chat = sandbox::chat(&tokenizer, &conversation, options)?;
            chat.warnings.iter().for_each(|warning| warn(&format!("{warning:#}")));
            notes_on(&tokenizer, "", chat.encoding.ids.len()).iter().for_each(|remark| note(remark));
            match format {
                Format::Ids => write_ids(&mut out, &chat.encoding.ids)?,
                Format::Json => out.json(&Reply::of_chat(self.offsets.apply_to_chat(&tokenizer, chat)))?,
                Format::Table => chat::print_runs(&mut out, &tokenizer, &conversation, &chat)?,
            }
            return out.finish(Status::Fine);
        }

        let text = self.text.read(MAX_TEXT_LEN)?;
        let input = options.input(&text).with_pair(self.pair.as_deref());
        let mut encoding = Encoding::default();
        if format == Format::Ids {
            encoder.encode_into(input, &mut encoding.ids)?;
        } else {
            let mib = MAX_SPANNED_LEN >> 20;
            ensure!(
                text.len() <= MAX_SPANNED_LEN,
                "the text is longer than the limit of {mib} MiB for tokens with their spans; use --format ids"
            );
            encoding = encoder.encode_with_spans(input)?;
            self.offsets.apply(&tokenizer, &mut encoding, &text, self.pair.as_deref());
        }
        let notes = notes_on(&tokenizer, &text, encoding.ids.len());
        notes.iter().for_each(|remark| note(remark));
        match format {
            Format::Ids => write_ids(&mut out, &encoding.ids)?,
            Format::Json => out.json(&Reply::new(encoding, notes))?,
            Format::Table => {
                print_table(&mut out, &tokenizer, &encoding, self.pair.is_some())?;
                let bytes = text.len() + self.pair.map_or(0, |pair| pair.len());
                let summary = format!("{} → {}", counted(bytes, "byte"), counted(encoding.ids.len(), "token"));
                writeln!(out, "{}", out.paint(QUIET, &summary))?;
            }
        }
        out.finish(Status::Fine)
    }

    fn stream(&self, tokenizer: &Tokenizer, options: Options) -> Result<Status> {
        if let Some(taken) = self.keep.iter().find(|name| OWN_KEYS.split(' ').any(|own| own == *name)) {
            bail!("cannot keep `{taken}`, because the output has a key of that name");
        }
        let field = self.text.field.as_deref();
        let for_chats = tokenizer.for_chats();
        let mut encoder = tokenizer.encoder();
        let mut chats = ChatEncoder::new(&for_chats, &Sandbox, options);
        let corpus = self.text.decoding.corpus(self.text.file.as_slice(), self.text.field.clone())?;
        let corpus = corpus.with_fields(self.keep.clone());
        let usual = ["text", "messages", "pair", "conversations", "prompt", "completion"];
        let mut texts = JoinedTexts::default();
        let mut ready = VecDeque::new();
        let reply = |mut encoding: Encoding, text: &str, pair: Option<&str>| {
            self.offsets.apply(tokenizer, &mut encoding, text, pair);
            let notes = notes_on(tokenizer, text, encoding.ids.len());
            Reply::new(encoding, notes)
        };
        jsonl::stream_keeping(&self.keep, &corpus, &usual, MAX_SPANNED_LEN, |record, upcoming| {
            if let Some(reply) = ready.pop_front() {
                return reply;
            }
            let fields = record.fields()?;
            let redrawn = jsonl::redrawn_for(record, tokenizer)?;
            if let Some(conversation) = conversation_in(record, &fields, field) {
                ensure!(
                    self.keep.iter().all(|name| name != "text"),
                    "cannot keep `text`, which is the rendered conversation"
                );
                let conversation = self.chat.adjust(conversation?);
                let chat = match &redrawn {
                    Some(redrawn) => ChatEncoder::new(&redrawn.for_chats(), &Sandbox, options).encode(&conversation),
                    None => chats.encode(&conversation),
                };
                return Ok(Reply::of_chat(self.offsets.apply_to_chat(tokenizer, chat?)));
            }
            let (text, pair) = jsonl::texts_of(&fields, field)?;
            let input = options.input(&text).with_pair(pair.as_deref());
            if pair.is_some() || redrawn.is_some() {
                let encoding = redrawn
                    .map_or_else(|| encoder.encode_with_spans(input), |redrawn| redrawn.encode_with_spans(input))?;
                return Ok(reply(encoding, &text, pair.as_deref()));
            }
            texts.clear();
            texts.push(&text);
            upcoming.map_while(|record| plain_text(record, field)).for_each(|text| texts.push(&text));
            let encodings = encoder.encode_each_with_spans(&texts, options);
            ready.extend(zip(encodings, texts.iter()).map(|(encoding, text)| Ok(reply(encoding?, text, None))));
            ready.pop_front().expect("there is a reply for each text")
        })
    }
}

/// The conversation of a record, if it has one in `field` or else in one of the usual fields.
fn conversation_in(
    record: &Record,
    fields: &Fields<'_>,
    field: Option<&str>,
) -> Option<Result<Conversation, ChatError>> {
    match field {
        Some(field)
            if fields.get(field).is_some_and(|json| json.starts_with('[')) || Conversation::is_in(fields, field) =>
        {
            Conversation::of_record(fields, &[field]).or_else(|| Some(fields.get(field)?.parse()))
        }
        Some(_) => None,
        None if fields.get("messages").is_some() => {
            Some(Conversation::of_record(fields, &["messages"]).unwrap_or_else(|| record.json().parse()))
        }
        None if fields.get("text").is_some() => None,
        None => [&["conversations"][..], &["prompt", "completion"]]
            .into_iter()
            .find_map(|names| Conversation::of_record(fields, names)),
    }
}

/// The text of a sound record that has neither a conversation nor a second text.
fn plain_text<'r>(record: &'r Record, field: Option<&str>) -> Option<Cow<'r, str>> {
    let fields = record.fields().ok()?;
    let has_pair = field.is_none() && fields.get("pair").is_some();
    let is_plain = !has_pair && conversation_in(record, &fields, field).is_none();
    is_plain.then(|| fields.borrowed_text(field.unwrap_or("text")).ok())?
}

pub fn write_ids(out: &mut impl Write, ids: &[TokenId]) -> std::io::Result<()> {
    let mut digits = itoa::Buffer::new();
    for (place, &id) in ids.iter().enumerate() {
        out.write_all(&b" "[..usize::from(place > 0)])?;
        out.write_all(digits.format(id).as_bytes())?;
    }
    writeln!(out)
}

fn print_table(out: &mut Output, tokenizer: &Tokenizer, encoding: &Encoding, has_pair: bool) -> Result<()> {
    let mut table = Table::new([">id", "token", ">start", ">end"].into_iter().chain(has_pair.then_some(">type")));
    for ((&id, span), type_id) in encoding.ids.iter().zip(&encoding.spans).zip(&encoding.type_ids) {
        let label = tokenizer.vocab().token(id).map_or_else(String::new, |token| visible_within(token.label(), 60));
        table.row([id.to_string(), label, span.start.to_string(), span.end.to_string(), type_id.to_string()]);
    }
    Ok(table.print(out)?)
}
