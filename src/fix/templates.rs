//! Takes chat templates over from another model.

use super::{
    draft::Draft,
    error::{Result, refuse},
    remedy::{Case, Remedy},
};
use crate::{Tokenizer, pipeline::About, text::quote};

/// Gives the base's templates to a model that has none.
pub(super) fn restore(case: Case<'_>, base: &Tokenizer) -> Result<Option<Remedy>> {
    let is_lost = case.model.about().chat_templates.is_empty() && !base.about().chat_templates.is_empty();
    is_lost.then(|| replace(case, base)).transpose()
}

pub(super) fn replace(case: Case<'_>, base: &Tokenizer) -> Result<Remedy> {
    let (own, wanted) = (case.model.about(), &base.about().chat_templates);
    if wanted.is_empty() || *wanted == own.chat_templates {
        return refuse("the base model has no other chat template, so someone must edit this one");
    }
    let is_written = |marker: &&str| wanted.iter().any(|(_, template)| template.contains(marker));
    let mut markers = base.added.tokens().iter().map(|token| token.content.as_str()).filter(is_written);
    if let Some(marker) = markers.find(|marker| case.model.vocab().id_of_spelling(marker).is_none()) {
        return refuse(format!(
            "the base model's chat template writes {}, which is not a token here",
            quote(marker.as_bytes())
        ));
    }
    case.remedy("The chat template is taken from the base model.".to_owned(), |draft| {
        let place = own.claims.templates.get(About::DEFAULT_TEMPLATE).filter(|place| place.key.is_some());
        match (place, &wanted[..]) {
            (Some(place), [(name, template)]) if name == About::DEFAULT_TEMPLATE && own.chat_templates.len() == 1 => {
                draft.replace(place, &|_| template.as_str().into())
            }
            _ => write_files(draft, base),
        }
    })
}

/// Writes each of the model's templates as a file, which overrides any in `tokenizer_config.json`.
pub(super) fn write_files(draft: &mut Draft, model: &Tokenizer) -> Result<()> {
    model.about().chat_templates.iter().try_for_each(|(name, template)| {
        let file = match name.as_str() {
            About::DEFAULT_TEMPLATE => "chat_template.jinja".to_owned(),
            name => format!("additional_chat_templates/{name}.jinja"),
        };
        draft.set_text(&draft.locate(&file), template)
    })
}
