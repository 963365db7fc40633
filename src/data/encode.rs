//! From a record to the row that the model sees.

use super::{
    Checker, Loss, Rules, Shape, chat_faults,
    content::{Content, Sequence, before_last_reply},
    coverage::{may_be_mask, unused_field},
    faults, id_faults,
    row::Row,
    texts::TextRows,
};
use crate::{
    account::{Remark, Topic},
    chat::{Chat, ChatEncoder, Conversation},
    corpus::{DocumentError, Entry, Fields, Place, Record},
    model::Role,
    pipeline::{Encoder, Encoding},
    text::TextError,
    vocab::{Token, TokenId},
};
use std::iter::zip;

/// How much is worked out about a row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Depth {
    /// Its ids and its mask.
    Ids,
    /// Also its text, where each token is from, and its findings.
    Findings,
}

/// What one thread keeps from row to row.
pub(super) struct Worker<'c> {
    checker: &'c Checker<'c>,
    field: Option<&'c str>,
    encoder: Encoder<'c>,
    chats: ChatEncoder<'c>,
    /// Unless the rows need their texts, or the tokenizer does not suit.
    text_rows: Option<TextRows<'c>>,
}

/// How one row is prepared.
#[derive(Clone, Copy)]
struct Task<'p> {
    place: &'p Place,
    shape: Shape,
    rules: Rules,
    depth: Depth,
}

fn widened(ids: Vec<TokenId>) -> Vec<i64> {
    ids.into_iter().map(i64::from).collect()
}

impl<'c> Worker<'c> {
    pub fn new(checker: &'c Checker<'c>, field: Option<&'c str>) -> Self {
        let chats = ChatEncoder::new(&checker.for_chats, checker.renderer, checker.options);
        let text_rows = (!checker.keeps_texts).then(|| TextRows::new(checker, field)).flatten();
        Worker { checker, field, encoder: checker.tokenizer.encoder(), chats, text_rows }
    }

    /// Gives `take` the row of each entry in turn, or the remark that it is.
    pub fn examine_all(&mut self, entries: Vec<Entry>, depth: Depth, take: &mut dyn FnMut(Result<Row, Remark>)) {
        let mut batched = 0;
        if let Some(text_rows) = &mut self.text_rows {
            for mut row in text_rows.leading(&entries, &mut self.encoder) {
                if depth == Depth::Findings {
                    faults::add_all(self.checker, &mut row);
                    row.trained_by_trl = self.checker.count_as_trl(&row);
                }
                take(Ok(row));
                batched += 1;
            }
        }
        for entry in entries.into_iter().skip(batched) {
            take(match entry {
                Entry::Record(record) => Ok(self.examine(&record.place().clone(), Ok(record), depth)),
                Entry::Failed(place, error) => Ok(self.examine(&place, Err(error), depth)),
                Entry::Remark(remark) => Err(remark),
            });
        }
    }

    pub fn examine(&mut self, place: &Place, record: Result<Record, DocumentError>, depth: Depth) -> Row {
        let described = |error: DocumentError| match error {
            DocumentError::Text(TextError::Io(_)) => format!("{error}, so the rest of that file is in no total"),
            _ => error.to_string(),
        };
        let row = record.map_err(described).and_then(|record| {
            let fields = record.fields().map_err(described)?;
            let mut row = self.prepare(place, &fields, self.checker.rules, depth)?;
            let shape = row.shape.unwrap_or(Shape::Text);
            let remark_on = |(name, json)| match shape.has_ids() && may_be_mask(name, json, row.ids.len()) {
                true => Remark::unused_key(name).affecting(&[Topic::Loss]),
                false => unused_field(name, shape),
            };
            row.remarks.extend(Vec::from_iter(fields.unused().map(remark_on).chain(record.remark())));
            row.remarks.extend((shape == Shape::ShareGpt).then(|| {
                Remark::respelled("ShareGPT's `from` and `value` are read as `role` and `content`").at_key("from")
            }));
            if depth == Depth::Findings {
                row.trained_by_trl = self.trained_by_trl(&record, &row);
            }
            Ok(row)
        });
        row.unwrap_or_else(|why| Row { faults: vec![faults::unreadable(&why)], ..Row::empty(place, None) })
    }

    /// The tokens of a row that TRL trains by default, within its length.
    fn trained_by_trl(&mut self, record: &Record, row: &Row) -> usize {
        if self.checker.rules.trainer.is_some() || !(row.depends_on_conversion || row.shape == Some(Shape::ShareGpt)) {
            return self.checker.count_as_trl(row);
        }
        let by_trl =
            record.fields().ok().and_then(|fields| self.prepare(&row.place, &fields, Rules::TRL, Depth::Ids).ok());
        by_trl.map_or(0, |row| self.checker.count_as_trl(&row))
    }

    fn prepare(&mut self, place: &Place, fields: &Fields<'_>, rules: Rules, depth: Depth) -> Result<Row, String> {
        let checker = self.checker;
        let (shape, content) = Content::of(fields, self.field, rules)?;
        let task = Task { place, shape, rules, depth };
        let mut row = match content {
            Content::Ids(ids) => id_faults::row_of(checker, Row::empty(place, Some(shape)), ids),
            Content::One(sequence) => self.sequence(sequence, task)?,
            Content::Rated(sequence, is_good) => Row { is_good: Some(is_good), ..self.sequence(sequence, task)? },
            Content::Preference(chosen, rejected) => {
                let mut sides = [self.sequence(chosen, task)?, self.sequence(rejected, task)?];
                let prompt_len = sides[0].prompt_len.min(sides[1].prompt_len);
                for side in &mut sides {
                    side.prompt_len = prompt_len;
                    side.trained[prompt_len.unwrap_or(0)..].fill(true);
                }
                let [chosen, rejected] = sides;
                Row { rejected: Some(Box::new(rejected)), ..chosen }
            }
        };
        if depth == Depth::Findings {
            faults::add_all(checker, &mut row);
        }
        Ok(row)
    }

    fn sequence(&mut self, sequence: Sequence, task: Task<'_>) -> Result<Row, String> {
        let loss = task.rules.loss_for(task.shape);
        let (mut row, prompt) = match sequence {
            Sequence::Chat(conversation, prompt_len) => self.chat(&conversation, prompt_len, task),
            Sequence::Text(text, prompt_len) => self.text(text, None, prompt_len, task),
            Sequence::TextPair(text, pair) => self.text(text, Some(pair), None, task),
        }?;
        // A completion starts where the prompt's own tokens stop matching.
        let shared = prompt.as_ref().map(|prompt| zip(prompt, &row.ids).take_while(|(own, id)| own == id).count());
        row.prompt_len = if task.shape == Shape::PromptOnly { Some(row.ids.len()) } else { shared };
        if loss != Loss::All {
            row.trained[..row.prompt_len.unwrap_or(0)].fill(false);
        }
        if let Some((prompt, shared)) = prompt.zip(shared).filter(|_| task.depth == Depth::Findings) {
            row.faults.extend(faults::seam(self.checker, &row, &prompt[shared..], shared));
        }
        Ok(row)
    }

    /// A row in which everything is trained, and the ids of its prompt alone.
    fn text(
        &mut self,
        mut text: String,
        pair: Option<String>,
        prompt_len: Option<usize>,
        task: Task<'_>,
    ) -> Result<(Row, Option<Vec<i64>>), String> {
        let checker = self.checker;
        // A trainer or an embedding pipeline calls the tokenizer with its defaults, which add BOS, CLS and SEP.
        let options = checker.options.add_special(true);
        let always_adds_eos = task.rules.defaults().always_adds_eos;
        let closing = checker.tokenizer.template.closing_len();
        let prompt = prompt_len.map(|len| self.encoder.encode(options.input(&text[..len]))).transpose();
        let mut prompt = prompt.map_err(|error| error.to_string())?.map(widened);
        if let Some(prompt) = prompt.as_mut().filter(|_| !always_adds_eos) {
            prompt.truncate(prompt.len().saturating_sub(closing));
        }

        let is_blank = pair.is_none() && text[prompt_len.unwrap_or(0)..].is_empty();
        let eos = checker.eos_after_text(task.rules).filter(|_| task.shape != Shape::PromptOnly && pair.is_none());
        let eos = eos.filter(|eos| !options.parse_special || !text.ends_with(&*eos.spelling()));
        let len = text.len();
        text.extend(eos.map(|eos| eos.spelling()));
        // Text that is not searched for special tokens would spell this one in pieces.
        let by_id = eos.filter(|_| !options.parse_special);
        let input = options.input(if by_id.is_some() { &text[..len] } else { &text }).with_pair(pair.as_deref());

        let mut row = Row::empty(task.place, Some(task.shape));
        if task.depth == Depth::Ids {
            row.ids = widened(self.encoder.encode(input).map_err(|error| error.to_string())?);
        } else {
            let mut encoding = self.encoder.encode_with_spans(input).map_err(|error| error.to_string())?;
            encoding.spans.extend(by_id.map(|_| len..text.len()));
            row.take_text(encoding, text, pair);
            row.faults.extend((is_blank && task.shape != Shape::PromptOnly).then(|| faults::blank(&row)));
        }
        row.ids.extend(by_id.map(|eos| i64::from(eos.id())));
        row.trained = vec![true; row.ids.len()];
        Ok((row, prompt))
    }

    /// A row in which everything is trained, or else the assistant's turns, and the ids of its prompt alone.
    fn chat(
        &mut self,
        conversation: &Conversation,
        prompt_len: Option<usize>,
        task: Task<'_>,
    ) -> Result<(Row, Option<Vec<i64>>), String> {
        let loss = task.rules.loss_for(task.shape);
        let mut row = Row::empty(task.place, Some(task.shape));
        let unused = if task.depth == Depth::Ids && loss != Loss::Assistant {
            let (ids, unused) = self.chats.ids(conversation).map_err(|error| error.to_string())?;
            row.ids = widened(ids);
            unused
        } else {
            let mut chat = self.chats.encode(conversation).map_err(|error| error.to_string())?;
            if task.depth == Depth::Findings {
                chat_faults::add_all(self.checker, &mut row, &chat, conversation);
            }
            let unused = std::mem::take(&mut chat.unused);
            row.take_chat(chat, conversation);
            unused
        };
        if loss != Loss::Assistant {
            row.trained = vec![true; row.ids.len()];
            row.mask_source = None;
        }
        row.depends_on_conversion = conversation.variables().any(|(name, value)| {
            unused.iter().all(|unused| unused != name)
                && (name != "tools" || value.as_array().is_some_and(Vec::is_empty))
        });
        // What the template leaves out of these is a finding of its own.
        let is_found = |name: &&String| {
            ["tools", "messages[].reasoning_content"].contains(&name.as_str()) && row.dropped_tokens > 0
        };
        row.remarks.extend(Vec::from_iter(
            unused.iter().filter(|name| !is_found(name)).map(|name| unused_field(name, task.shape)),
        ));

        let has_last_reply = loss == Loss::Completion && task.shape != Shape::PromptOnly;
        let prompt = match prompt_len.or_else(|| has_last_reply.then(|| before_last_reply(conversation.messages()))) {
            None => None,
            Some(0) => Some(Vec::new()),
            Some(len) => Some(widened(self.chats.ids(&conversation.prompt(len)).map_err(|error| error.to_string())?.0)),
        };
        Ok((row, prompt))
    }
}

impl Checker<'_> {
    /// The token that is put after a text, unless the template closes it.
    pub(super) fn eos_after_text(&self, rules: Rules) -> Option<Token<'_>> {
        let is_forced = rules.defaults().always_adds_eos && self.tokenizer.named_id("eos").is_some();
        let eos = self.markers.eos.filter(|_| self.tokenizer.template.closing_len() == 0 || is_forced)?;
        self.tokenizer.vocab().token(eos)
    }

    /// The tokens that TRL's default mask and length leave of a row that has been prepared as TRL would.
    fn count_as_trl(&self, row: &Row) -> usize {
        let limit = Rules::TRL.cut(self.given_context).unwrap_or(usize::MAX);
        let count = |row: &Row| match row.shape {
            Some(shape) if shape.has_ids() => row.trained.iter().take(limit).filter(|&&is_trained| is_trained).count(),
            Some(shape) if Rules::TRL.loss_for(shape) == Loss::All => row.ids.len().min(limit),
            _ => row.ids.len().min(limit).saturating_sub(row.prompt_len.unwrap_or(0)),
        };
        row.sequences().map(count).sum()
    }
}

impl Row {
    fn take_text(&mut self, encoding: Encoding, mut text: String, pair: Option<String>) {
        let Encoding { ids, mut spans, roles, .. } = encoding;
        if let Some(pair) = pair {
            for (span, _) in spans.iter_mut().zip(&roles).filter(|&(_, &role)| role == Role::Pair) {
                *span = text.len() + span.start..text.len() + span.end;
            }
            self.pair_start = Some(text.len());
            text += &pair;
        }
        self.ids = widened(ids);
        self.text = Some((text, spans));
    }

    fn take_chat(&mut self, chat: Chat, conversation: &Conversation) {
        let Chat { text, encoding, runs, assistant_mask, mask_source, .. } = chat;
        self.roles = (0..conversation.messages().len()).map(|index| conversation.role(index).to_owned()).collect();
        self.ids = widened(encoding.ids);
        self.trained = assistant_mask;
        self.runs = runs;
        self.mask_source = Some(mask_source);
        self.text = Some((text, encoding.spans));
    }
}
