//! Fixes that make `tokenizer.json` the one description of a model's tokenizer.

use super::{
    draft::{Draft, TOKENIZER, TOKENIZER_CONFIG},
    error::{Result, refuse},
    json,
    remedy::{Case, Remedy},
};
use crate::{
    Tokenizer,
    check::Finding,
    export::{ExportFormat, export},
    pipeline::Format,
    text::list,
};
use serde_json::{Value, json};

/// The class that takes `tokenizer.json` as it is, in transformers 4 and 5 alike.
const GENERIC_CLASS: &str = "PreTrainedTokenizerFast";
const STAGES: [&str; 4] = ["added_tokens", "normalizer", "pre_tokenizer", "post_processor"];

/// Names the generic class, and writes down what the model's own class supplied by default.
pub(super) fn pin(draft: &mut Draft, model: &Tokenizer) -> Result<()> {
    let about = model.about();
    draft.edit(&draft.locate(TOKENIZER_CONFIG), &mut |json| {
        let Some(settings) = json.as_object_mut() else { return Ok(()) };
        if settings.insert("tokenizer_class".into(), GENERIC_CLASS.into()).is_some_and(|old| old == GENERIC_CLASS) {
            return Ok(());
        }
        if let Some(Value::Object(classes)) = settings.get_mut("auto_map") {
            classes.shift_remove("AutoTokenizer");
        }
        for (role, token) in &about.named_tokens {
            settings.entry(role).or_insert_with(|| json!(token));
        }
        // In version 4 the generic class returns type ids, which `generate` refuses.
        let type_ids = about.claims.class_gives_type_ids.then_some("token_type_ids");
        let inputs = Vec::from_iter(["input_ids"].into_iter().chain(type_ids).chain(["attention_mask"]));
        settings.entry("model_input_names").or_insert(inputs.into());
        if about.claims.class_pads_left {
            settings.entry("padding_side").or_insert("left".into());
        }
        Ok(())
    })
}

/// If the class's settings changed a stage, that stage has to go into `tokenizer.json` as well.
pub(super) fn pin_version(case: Case<'_>) -> Vec<Result<Remedy>> {
    let about = case.model.about();
    let unused = Vec::from_iter(about.settings.iter().filter(|it| !it.is_applied).map(|it| format!("`{}`", it.what)));
    let mut summary =
        format!("The class becomes {GENERIC_CLASS}, so every version gives the ids that mergewalk gives.");
    if !unused.is_empty() {
        summary += &format!(" No version applies {} any more.", list(unused, "or"));
    }
    let with_stages = case.remedy(summary.clone(), |draft| {
        let exported = export(case.model, ExportFormat::TokenizerJson)?.contents;
        let file = draft.locate(TOKENIZER);
        if about.format == Format::TokenizerJson {
            let own = json::parse(&exported).unwrap_or_default();
            draft.edit(&file, &mut |json| {
                STAGES.iter().for_each(|stage| json[stage] = own[stage].clone());
                Ok(())
            })?;
        } else {
            draft.set_text(&file, &exported)?;
        }
        pin(draft, case.model)
    });
    let alone = (about.format == Format::TokenizerJson).then(|| case.remedy(summary, |draft| pin(draft, case.model)));
    alone.into_iter().chain([with_stages]).collect()
}

pub(super) fn clear_stored_length(case: Case<'_>, finding: &Finding) -> Result<Remedy> {
    let keys = Vec::from_iter(finding.places.iter().filter_map(|place| place.key.clone()));
    case.remedy(format!("The stored {} in tokenizer.json is cleared.", list(keys.clone(), "or")), |draft| {
        keys.iter().try_for_each(|key| draft.set(TOKENIZER, key, Value::Null))
    })
}

pub(super) fn rewrite_stale(case: Case<'_>, finding: &Finding) -> Result<Remedy> {
    let files = list(finding.places.iter().map(ToString::to_string), "and");
    case.remedy(format!("What tokenizer.json says replaces the contents of {files}."), |draft| {
        let tokenizer = draft.json(&draft.locate(TOKENIZER))?;
        let model = &tokenizer["model"];
        let Some(vocab) = model["vocab"].as_object() else {
            return refuse("that file cannot hold this kind of vocabulary, so it should be deleted");
        };
        for file in finding.places.iter().map(|place| &place.file) {
            if file.ends_with(".json") {
                draft.edit(file, &mut |json| {
                    *json = vocab.clone().into();
                    Ok(())
                })?;
            } else if file.ends_with("merges.txt") {
                let merges = model["merges"].as_array().into_iter().flatten().map(merge_line);
                draft.set_text(file, &String::from_iter(["#version: 0.2\n".to_owned()].into_iter().chain(merges)))?;
            } else {
                let mut tokens = Vec::from_iter(vocab);
                tokens.sort_by_key(|(_, id)| id.as_u64());
                draft.set_text(file, &String::from_iter(tokens.into_iter().map(|(token, _)| format!("{token}\n"))))?;
            }
        }
        Ok(())
    })
}

/// `tokenizer.json` has a merge as one string, or as a list of two.
fn merge_line(merge: &Value) -> String {
    let halves = merge.as_array().map_or(std::slice::from_ref(merge), Vec::as_slice);
    Vec::from_iter(halves.iter().filter_map(Value::as_str)).join(" ") + "\n"
}
