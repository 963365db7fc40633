//! Do the ids depend on the version of the reference library?

use super::{Example, Finding, FindingKind, Report};
use crate::{
    Tokenizer,
    compare::{Disagreement, first_disagreement},
    pipeline::{FileKey, Format, Stage},
    text::quote,
};

const KIND: FindingKind = FindingKind::VersionDependent;
const SHOWN_IDS: usize = 8;
const TEMPLATE_CAUSE: &str = "Version 4 builds the template from add_bos_token and add_eos_token, using the class's \
    defaults. Version 5 has different defaults, and ignores both settings when there is a tokenizer.json.";

pub(super) fn check(tokenizer: &Tokenizer, report: &mut Report) {
    let about = tokenizer.about();
    if !tokenizer.is_model() && about.path.is_some() {
        return report.cannot_check(
            &[KIND],
            "The ids of transformers: a single file was opened. Open its folder to get the ids that transformers \
             gives.",
        );
    }
    let Some(versions) = &tokenizer.versions else { return };
    let Some(found) = first_disagreement(versions.tokenizers.each_ref()) else { return };

    let Disagreement { text, ids, stage, options, .. } = &found;
    // The ids are shown from just before the first that differs.
    let [older_ids, newer_ids] = ids.each_ref().map(|ids| ids.as_deref().unwrap_or_default());
    let shared = older_ids.iter().zip(newer_ids).take_while(|(older, newer)| older == newer).count();
    let skipped = (shared + 3).saturating_sub(SHOWN_IDS);
    let shown = |side: usize| match &ids[side] {
        Ok(ids) => {
            let some: Vec<_> = ids.iter().skip(skipped).take(SHOWN_IDS).map(ToString::to_string).collect();
            let before = if skipped > 0 { "…, " } else { "" };
            format!("[{before}{}{}]", some.join(", "), if ids.len() > skipped + SHOWN_IDS { ", …" } else { "" })
        }
        Err(_) => "an error".to_owned(),
    };
    let own = tokenizer.encode(found.input()).ok();
    let follows = (0..2).find(|&side| ids[side].as_ref().ok() == own.as_ref()).map(|side| versions.names[side]);
    let [older, newer] = versions.names;
    let specials = if options.add_special { " with special tokens" } else { "" };
    let problem = format!(
        "For {}{specials}, {older} gives {} and {newer} gives {}, starting at the stage {}. {} mergewalk gives the \
         same ids as {}.",
        quote(text.as_bytes()),
        shown(0),
        shown(1),
        stage.name(),
        if *stage == Stage::Template { TEMPLATE_CAUSE } else { &versions.cause.value },
        follows.unwrap_or("the file"),
    );
    let fix = match (about.format, stage) {
        (Format::Gguf, _) => {
            "Use one release of llama.cpp throughout, and compare the GGUF with the original model using `mergewalk \
             diff`."
        }
        (Format::TokenizerJson, Stage::Template) => {
            "Make the post_processor of tokenizer.json agree with add_bos_token and add_eos_token."
        }
        _ => {
            "Save a tokenizer.json that gives the ids used in training, and set tokenizer_class to \
             PreTrainedTokenizerFast. Or pin the version of transformers."
        }
    };
    let settings = about
        .settings
        .iter()
        .filter(|setting| setting.stage == *stage && !setting.is_applied)
        .filter_map(|setting| Some(FileKey::new(&setting.source, setting.what.split_once('=')?.0)));
    let settings: Vec<_> = settings.collect();
    let example = Example { add_special: options.add_special, ..Example::of(text) };
    report.add(
        Finding::new(KIND, problem)
            .at([&versions.cause.place].into_iter().chain(&settings))
            .shown_by(example)
            .with_fix(fix),
    );
}
