//! What each check of a dataset depends on, and which of them can therefore pass.

use super::{Checker, Rules, Shape, Totals, kinds::CHECKS, rules::USUAL};
use crate::{
    account::{
        Account, Remark, Topic,
        Topic::{Chats, Content, Ids, Lengths, Loss},
    },
    chat::MaskSource,
    explain::{FindingKind, Unchecked},
    text::counted,
};

const OF_IDS: [Shape; 4] = [Shape::Ids, Shape::LabelledIds, Shape::Block, Shape::Document];

/// Fields that hold more of what a model is given or taught, in the datasets that have them.
const TEXT_FIELDS: &str = "answer assistant audio audios chosen completion history hypothesis image images negative output \
    pair positive rejected reply response responses sentence2 system target text_pair text_target tools videos";
/// Fields, and keys of a message, that say what is trained.
const LOSS_FIELDS: &str =
    "attention_mask labels loss loss_weight loss_weights mask train trainable training weight weights";

/// Lists with a value for each token that have no say in the loss.
const OTHER_TOKEN_LISTS: &str = "position_ids seq_idx sequence_ids special_tokens_mask token_type_ids tokens word_ids";

/// Whether a field beside `len` ids has a number or a boolean for each, as labels and masks of any name have.
pub(super) fn may_be_mask(name: &str, json: &str, len: usize) -> bool {
    let Some(items) = json.trim_start_matches('"').strip_prefix('[') else { return false };
    OTHER_TOKEN_LISTS.split_whitespace().all(|known| known != name)
        && !items.trim_start().starts_with(['[', '{', '"', '\\'])
        && items.split(',').count() == len
}

/// The remark on a field that was not used. Most, such as an id or a source, can change nothing.
pub(super) fn unused_field(key: &str, shape: Shape) -> Remark {
    let name = key.rsplit('.').next().unwrap_or(key).trim().to_lowercase();
    let is_among = |names: &str| names.split_whitespace().any(|known| known == name);
    let affects: &[Topic] = match shape.has_ids() || key.starts_with("messages[]") {
        // A row that has ids is trained on those, whatever text is beside them.
        true if is_among(LOSS_FIELDS) || USUAL.masks.contains(&&*name) => &[Loss],
        false if is_among(TEXT_FIELDS) => &[Content],
        _ => &[],
    };
    Remark::unused_key(key).affecting(affects)
}

#[doc(hidden)]
impl Totals {
    fn has(&self, shapes: &[Shape]) -> bool {
        shapes.iter().any(|shape| self.shapes.contains_key(shape))
    }

    /// Whether rows of the shapes that were read can have this kind of finding at all.
    pub fn can_have(&self, kind: FindingKind, rules: Rules) -> bool {
        let has_chats = self.chats > 0;
        match kind {
            FindingKind::SpecialInText
            | FindingKind::MessageDropped
            | FindingKind::BadContent
            | FindingKind::ContentDropped
            | FindingKind::ArgumentsEncodedTwice => has_chats,
            FindingKind::MaskInverted => {
                self.has(&[Shape::LabelledIds]) || self.masks.contains_key(&MaskSource::Marked)
            }
            FindingKind::PairIdentical => self.has(&[Shape::Preference]),
            FindingKind::SeamRetokenized => {
                self.has(&[Shape::PromptMessages, Shape::PromptText, Shape::Preference, Shape::Unpaired])
            }
            FindingKind::NotCanonical => rules.canonical && self.has(&OF_IDS),
            FindingKind::NothingTrained => self.rows(|shape| shape != Shape::PromptOnly) > 0,
            FindingKind::PaddingTrained | FindingKind::LabelsShifted | FindingKind::LabelsDiffer => {
                self.has(&[Shape::LabelledIds])
            }
            FindingKind::StopNotTrained => has_chats || self.has(&[Shape::LabelledIds]),
            FindingKind::UnknownId => self.has(&OF_IDS),
            FindingKind::IdOverflow => self.has(&[Shape::Ids, Shape::Block, Shape::Document]),
            _ => true,
        }
    }
}

#[doc(hidden)]
impl Checker<'_> {
    /// The account of a dataset, with those remarks on the model that bear on rows like these.
    pub fn account(&self, totals: &Totals, of_dataset: &Account) -> Account {
        let topics = [
            (totals.shapes.keys().any(|shape| !shape.has_ids()), Ids),
            (totals.chats > 0, Chats),
            (self.rules.cut(self.given_context).is_none(), Lengths),
        ];
        let topics = Vec::from_iter(topics.into_iter().filter_map(|(matters, topic)| matters.then_some(topic)));
        self.tokenizer.about().account.affecting(&topics).chain(of_dataset.iter()).cloned().collect()
    }

    /// The checks that cannot pass because of something in an [`account`](Self::account), or in the masks.
    pub fn doubts(&self, totals: &Totals, account: &Account) -> Vec<Unchecked> {
        let checks = Vec::from_iter(CHECKS.iter().copied().filter(|&(kind, _)| totals.can_have(kind, self.rules)));
        let mut doubts = Unchecked::by_account(&checks, account);
        doubts.extend((totals.in_doubt() > 0).then(|| {
            let reason = format!(
                "The mask of {} is in doubt: the template renders a turn differently when later turns exist, or \
                 differently from its generation prompt.",
                counted(totals.in_doubt(), "row")
            );
            Unchecked::new(&[FindingKind::NothingTrained, FindingKind::StopNotTrained], reason)
        }));
        doubts
    }

    /// What the model's files or the shapes of the rows do not tell.
    pub(super) fn gaps(&self, totals: &Totals) -> impl Iterator<Item = Unchecked> {
        use FindingKind::{OverContext, SpecialInText, StopNotTrained};
        let gaps: [(bool, &[FindingKind], &str); 8] = [
            (
                self.limit().is_none(),
                &[OverContext],
                "Lengths: no context was given, and the model's files state none.",
            ),
            (
                self.limit().is_some() && totals.shapes.keys().any(|shape| shape.is_packed()),
                &[OverContext],
                "Lengths: a loader joins the ids of a flat or indexed shard and cuts them to size itself.",
            ),
            (
                totals.has(&[Shape::Ids, Shape::Block, Shape::Document]),
                &[StopNotTrained],
                "Stopping: ids without labels do not show where a text should end.",
            ),
            (
                totals.has(self.rules.defaults().foreign_shapes),
                &[],
                "This trainer cannot read Alpaca's fields. They are counted as the `messages` that you must convert them to.",
            ),
            (
                self.rules.trainer.is_some() && totals.masks.keys().any(|&source| source != MaskSource::Marked),
                &[],
                "The mask is inferred. TRL needs {% generation %} blocks for it, and has its own templates with them for only some models.",
            ),
            (
                totals.rows(|shape| !shape.has_ids()) > totals.chats,
                &[SpecialInText],
                "Special tokens in a plain text: they may be intended there.",
            ),
            (
                totals.has(&[Shape::LabelledIds]) && self.markers.closers.is_empty(),
                &[StopNotTrained],
                "Stopping: the model's files name no token that ends a reply.",
            ),
            (totals.has(&OF_IDS), &[], "Whether this tokenizer made the ids: you have to read their text to tell."),
        ];
        gaps.into_iter().filter(|&(holds, ..)| holds).map(|(_, kinds, reason)| Unchecked::new(kinds, reason))
    }
}
