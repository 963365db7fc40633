//! Does generation stop where an assistant's turn ends?

use super::{Finding, FindingKind, Report, some_of, trial::Trial};
use crate::{
    chat::{markers, samples::ANSWER},
    pipeline::Format,
    text::quote,
    vocab::{TokenId, TokenKind},
};

const KIND: FindingKind = FindingKind::NeverStops;

/// Returns the token that ends an assistant's turn, if there is one.
pub(super) fn check(trial: &Trial<'_>, report: &mut Report) -> Option<TokenId> {
    let tokenizer = trial.tokenizer;
    let framing = &trial.framing;
    let claims = &tokenizer.about().claims;
    let eos = tokenizer.named_id("eos");
    let stated = tokenizer.stop_ids();
    let stops = if stated.is_empty() { eos.iter().map(|eos| eos.value.into()).collect() } else { stated.clone() };
    let is_stop = |id: &TokenId| stops.contains(&(*id).into());
    let in_vllm = |end: Option<TokenId>| match &eos {
        Some(eos) if Some(eos.value) == end => " vLLM does stop there, since it also stops at the tokenizer's EOS.",
        _ => " vLLM keeps generating too, even though it also stops at the tokenizer's EOS.",
    };
    let controls = |text: &str| {
        let mut ids = tokenizer.encode(text).unwrap_or_default();
        ids.retain(|id| {
            matches!(tokenizer.vocab().kind(*id), Some(TokenKind::Special | TokenKind::Added)) || is_stop(id)
        });
        ids
    };

    let in_pieces = markers(&framing.last_closer).last().map(|marker| &framing.last_closer[marker]);
    // Some templates have no end-of-turn marker, so the model stops at the marker that opens the next turn.
    let ends = match controls(&framing.last_closer) {
        none if none.is_empty() && in_pieces.is_some() => controls(&framing.trailer),
        none if none.is_empty() => controls(&framing.trailer).into_iter().chain(controls(&framing.gap)).collect(),
        own => own,
    };
    let after_answer = [&*framing.last_closer, &framing.trailer, &framing.gap].concat();
    if tokenizer.stop_strings().iter().any(|text| !text.trim().is_empty() && after_answer.contains(text)) {
        return ends.iter().find(|id| is_stop(id)).or(ends.last()).copied();
    }
    if let Some(&stop) = ends.iter().find(|id| is_stop(id)) {
        if let Some(place) = &claims.missing_stop {
            let problem = format!(
                "An assistant's turn ends with {}, but generation_config.json names no stop id. transformers reads \
                 only that file, and keeps generating after the answer.{}",
                tokenizer.mention(stop),
                in_vllm(Some(stop))
            );
            let finding = Finding::new(KIND, problem).into_warning().at([place]).about([stop]);
            report.add(finding.with_fix(format!("Set eos_token_id in generation_config.json to {stop}.")));
        }
        return Some(stop);
    }
    let example = trial.render("ua").ok().map(|rendered| {
        let text = &rendered.rendering.text;
        let after = text.rfind(ANSWER).map_or(0, |at| at + ANSWER.len());
        rendered.example(text.len() - text[after..].trim_start().len())
    });
    let others = some_of(stops.iter().map(|&id| tokenizer.mention(id)));
    if !stops.is_empty()
        && in_pieces.is_none()
        && controls(&[&*framing.last_closer, &framing.trailer].concat()).is_empty()
    {
        let problem = format!(
            "No token closes an assistant's turn, and generation stops only at {others}. A model fine-tuned on these \
             chats does not learn to stop."
        );
        let finding = Finding::new(KIND, problem).at(trial.place("ua")).shown_by(example);
        // A template with no markers is a plain-text format, for which runtimes use a stop string.
        let finding = if ends.is_empty() { finding.into_warning() } else { finding };
        report.add(finding.with_fix(format!("End each assistant's turn in the template with {others}.")));
        return None;
    }
    let end = if framing.last_closer.is_empty() { ends.first() } else { ends.last() }.copied();
    let Some(name) = end.map(|id| tokenizer.mention(id)).or(in_pieces.map(|marker| quote(marker.as_bytes()))) else {
        report.cannot_check(&[KIND], "Stopping: no token marks the end of an assistant's turn.");
        return None;
    };
    if stops.is_empty() {
        report.cannot_check(&[KIND], format!("Stopping: a turn ends with {name}, but no file names a stop id."));
        return end;
    }

    let lead = format!("An assistant's turn ends with {name}");
    let is_known_by_name = ends.iter().any(|&id| claims.stops_by_name.contains(&id.into()));
    let finding = if stated.is_empty() {
        let problem = format!(
            "{lead}, but the only known stop token is the tokenizer's EOS, {others}. A runtime that uses it, as vLLM \
             does, keeps generating after the answer."
        );
        Finding::new(KIND, problem).into_warning().at(eos.as_ref().map(|eos| &eos.place))
    } else if is_known_by_name {
        let problem = format!(
            "{lead}, but the file's stop ids are {others}. llama.cpp recognises the end-of-turn token by its name; \
             other runtimes may keep generating after the answer."
        );
        Finding::new(KIND, problem).into_warning()
    } else {
        let (runtime, others_too) =
            if tokenizer.about().format == Format::Gguf { ("llama.cpp", "") } else { ("transformers", in_vllm(end)) };
        let problem = format!(
            "{lead}, but generation stops only at {others}. {runtime} keeps generating after the answer until it runs \
             out of tokens.{others_too}"
        );
        Finding::new(KIND, problem)
    };
    let fix = match end {
        None => format!("Make {name} a special token and a stop id, or end the turn with {others}."),
        Some(id) if tokenizer.about().format == Format::Gguf => format!("Set tokenizer.ggml.eot_token_id to {id}."),
        Some(id) => {
            let ids = stated.iter().chain([&id.into()]).map(i64::to_string).collect::<Vec<_>>().join(", ");
            format!("Set eos_token_id in generation_config.json to [{ids}].")
        }
    };
    let places = claims.stop_ids.iter().map(|claim| &claim.place).chain(trial.place("ua"));
    report.add(finding.at(places).about(end).shown_by(example).with_fix(fix));
    end
}
