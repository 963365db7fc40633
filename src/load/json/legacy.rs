//! Old files leave out a component's `type`, so it is inferred from the component's fields.

use serde_json::Value;

/// Pairs each type with a field that no later type in the list has. Pre-tokenizers always state their type.
fn telling_fields(stage: &str) -> &'static [(&'static str, &'static str)] {
    match stage {
        "normalizer" => &[
            ("BertNormalizer", "clean_text"),
            ("Strip", "strip_left"),
            ("Sequence", "normalizers"),
            ("Precompiled", "precompiled_charsmap"),
            ("Replace", "pattern"),
            ("Prepend", "prepend"),
        ],
        "post_processor" => {
            &[("RobertaProcessing", "trim_offsets"), ("BertProcessing", "cls"), ("TemplateProcessing", "single")]
        }
        "decoder" => &[
            ("BPEDecoder", "suffix"),
            ("WordPiece", "prefix"),
            ("CTC", "pad_token"),
            ("Replace", "pattern"),
            ("Strip", "start"),
        ],
        _ => &[],
    }
}

/// Gives a `type` to `component`, and to each member of a sequence, that lacks one.
pub(super) fn name_types(stage: &str, component: &mut Value) {
    let Value::Object(fields) = component else { return };
    if let Some((name, _)) = telling_fields(stage).iter().find(|(_, field)| fields.contains_key(*field)) {
        fields.entry("type").or_insert_with(|| (*name).into());
    }
    let members =
        fields.iter_mut().filter(|(key, _)| ["normalizers", "processors", "decoders"].contains(&key.as_str()));
    members.filter_map(|(_, list)| list.as_array_mut()).flatten().for_each(|member| name_types(stage, member));
}
