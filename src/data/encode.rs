//! From a record to the row that the model sees.

use super::{
    Shape, Worker,
    coverage::{may_be_mask, unused_field},
    faults,
    kinds::index_of,
    row::Row,
    shape::Content,
};
use crate::{
    account::{Remark, Topic},
    chat::{Chat, Conversation, Source},
    corpus::{DocumentError, Place, Record},
    model::Role,
    pipeline::Encoding,
    text::TextError,
};

impl Worker<'_> {
    pub(super) fn examine(&mut self, place: &Place, record: Result<Record, DocumentError>) -> Row {
        let described = |error: DocumentError| match error {
            DocumentError::Text(TextError::Io(_)) => format!("{error}, so the rest of that file is in no total"),
            _ => error.to_string(),
        };
        let row = record.map_err(described).and_then(|record| {
            let fields = record.fields().map_err(described)?;
            let (shape, content) = Content::of(&fields, self.field)?;
            let id_count = if let Content::Ids(ids) = &content { Some(ids.ids.len()) } else { None };
            let mut row = self.fill(Row::empty(place, Some(shape)), shape, content)?;
            let remark_on = |(name, json)| match id_count {
                Some(len) if may_be_mask(name, json, len) => Remark::unused_key(name).affecting(&[Topic::Loss]),
                _ => unused_field(name, shape),
            };
            row.remarks.extend(fields.unused().map(remark_on).chain(record.remark()));
            row.remarks.extend((shape == Shape::ShareGpt).then(|| {
                Remark::respelled("ShareGPT's `from` and `value` are read as `role` and `content`").at_key("from")
            }));
            Ok(row)
        });
        row.unwrap_or_else(|why| Row { faults: vec![faults::unreadable(&why)], ..Row::empty(place, None) })
    }

    fn fill(&mut self, mut row: Row, shape: Shape, content: Content) -> Result<Row, String> {
        let checker = self.checker;
        let own_faults = match content {
            Content::Ids(ids) => faults::of_ids(checker, &mut row, ids),
            Content::Text { text, pair, first_trained } => {
                // A trainer or an embedding pipeline calls the tokenizer with its defaults, which add BOS, CLS and SEP.
                let input = checker.options.add_special(true).input(&text).with_pair(pair.as_deref());
                let encoding = self.encoder.encode_with_spans(input).map_err(|error| error.to_string())?;
                row.take_text(encoding, text, pair, first_trained);
                Vec::new()
            }
            Content::Chat(conversation, first_trained) => {
                let chat = self.chats.encode(&conversation).map_err(|error| error.to_string())?;
                let own_faults = faults::of_chat(checker, &chat, &conversation);
                row.remarks.extend(chat.unused.iter().map(|name| unused_field(name, shape)));
                row.take_chat(chat, &conversation, first_trained);
                own_faults
            }
        };
        row.faults = faults::of_tokens(checker, &row);
        row.faults.extend(own_faults);
        row.faults.sort_by_key(|fault| index_of(fault.kind));
        Ok(row)
    }
}

impl Row {
    fn empty(place: &Place, shape: Option<Shape>) -> Row {
        let (ids, trained, runs, roles, faults) = Default::default();
        Row {
            place: place.clone(),
            shape,
            ids,
            trained,
            runs,
            roles,
            mask_source: None,
            faults,
            remarks: Vec::new(),
            pair_start: None,
            text: None,
        }
    }

    fn take_text(&mut self, encoding: Encoding, mut text: String, pair: Option<String>, first_trained: usize) {
        let Encoding { ids, mut spans, roles, .. } = encoding;
        // What the tokenizer puts after the text is trained, as its end is.
        let mut is_reached = first_trained == 0;
        self.trained = Vec::from_iter(spans.iter().zip(&roles).map(|(span, &role)| {
            is_reached |= role != Role::Template && span.end > first_trained;
            is_reached
        }));
        if let Some(pair) = pair {
            for (span, _) in spans.iter_mut().zip(&roles).filter(|&(_, &role)| role == Role::Pair) {
                *span = text.len() + span.start..text.len() + span.end;
            }
            self.pair_start = Some(text.len());
            text += &pair;
        }
        self.ids = ids.into_iter().map(i64::from).collect();
        self.text = Some((text, spans));
    }

    fn take_chat(&mut self, chat: Chat, conversation: &Conversation, first_trained: usize) {
        let Chat { text, encoding, runs, assistant_mask: mut trained, mask_source, .. } = chat;
        // A turn in the prompt is masked through its closing token.
        let is_prompt = |source: &Source| matches!(*source, Source::Message(index) if index < first_trained);
        if let Some((last, _)) = runs.iter().rfind(|(_, source)| is_prompt(source)) {
            let is_in_turn = trained[last.end - 1];
            let closing = trained[last.end..].iter().take_while(|&&is_trained| is_trained && is_in_turn).count();
            trained[..last.end + closing].fill(false);
        }
        self.roles = (0..conversation.messages().len()).map(|index| conversation.role(index).to_owned()).collect();
        self.ids = encoding.ids.into_iter().map(i64::from).collect();
        self.trained = trained;
        self.runs = runs;
        self.mask_source = Some(mask_source);
        self.text = Some((text, encoding.spans));
    }
}
