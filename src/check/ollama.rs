//! Checks that the markers in a Go template are tokens, which does not require running it.

use super::{
    Example, FindingKind, Report,
    template::{MarkedText, loose_markers},
};
use crate::{Tokenizer, pipeline::Claim};
use regex::Regex;
use std::sync::LazyLock;

pub(super) fn check(tokenizer: &Tokenizer, template: &Claim<String>, report: &mut Report) {
    static ACTION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?s)\{\{.*?\}\}").expect("this expression is valid"));
    let literal_text = template.place.clone().claims(ACTION.replace_all(&template.value, " ").into_owned());
    let stops = tokenizer.about().claims.stop_strings.as_ref();
    let stops = stops.map(|stops| stops.place.clone().claims(stops.value.join("\n")));
    let texts = [literal_text].into_iter().chain(stops).map(|Claim { value, place }| MarkedText {
        example: Example::of(value),
        place: Some(place),
        among_tools: false,
    });
    report.cannot_check(
        &[FindingKind::MarkerUntrained],
        "The embeddings of chat markers: a GGUF's weights are not read.",
    );
    report.findings.extend(loose_markers(tokenizer, texts));
}
