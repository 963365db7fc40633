//! Checks the ids in a model's files against the vocabulary and against each other.

use super::{Example, Finding, FindingKind, Report, some_of};
use crate::{
    Tokenizer,
    account::Remark,
    pipeline::{Claim, Format},
    text::{grouped, list, printable, quote},
    vocab::TokenId,
    weights::{Embedding, embedding_of},
};

pub(super) fn check(tokenizer: &Tokenizer, turn_end: Option<TokenId>, report: &mut Report) {
    past_embedding(tokenizer, report);
    let claims = &tokenizer.about().claims;
    if claims.role_ids.is_empty() && claims.role_tokens.is_empty() {
        report.cannot_check(&[FindingKind::SpecialIdConflict], "BOS, EOS and PAD: no file names one.");
    }
    for role in ["bos", "eos", "pad"] {
        conflicts(tokenizer, role, report);
    }
    report.findings.extend(pad_is_eos(tokenizer, turn_end));
}

/// A text with this token in it.
fn example_of(tokenizer: &Tokenizer, id: TokenId) -> Option<Example> {
    Some(Example::of(String::from_utf8(tokenizer.vocab().token(id)?.text().into_owned()).ok()?))
}

fn past_embedding(tokenizer: &Tokenizer, report: &mut Report) {
    const KIND: FindingKind = FindingKind::IdPastEmbedding;
    let claims = &tokenizer.about().claims;
    let is_too_small = |rows: &Claim<u64>| rows.value < tokenizer.vocab().id_limit().into();
    let rows = match (embedding_of(&claims.weight_folders, &mut report.account), claims.embedding_rows.clone()) {
        (Embedding::Rows(rows), _) => rows,
        (Embedding::MayBeResized(why, in_base), stated) => {
            match in_base.or(stated).filter(|rows| !is_too_small(rows)) {
                Some(rows) => rows,
                None => {
                    let reason = format!("The embedding: the adapter may have resized it, and {}.", printable(&why));
                    return report.cannot_check(&[KIND], reason);
                }
            }
        }
        (Embedding::Unknown(why), stated) => match stated.filter(is_too_small) {
            Some(stated) => stated,
            None => return report.cannot_check(&[KIND], format!("The embedding: {}.", printable(&why))),
        },
        (Embedding::NoWeights, None) => return report.cannot_check(&[KIND], "The embedding: no file gives its size."),
        (Embedding::NoWeights, Some(stated)) => {
            if tokenizer.about().format != Format::Gguf {
                let note =
                    format!("{} is used as the embedding's size, since no safetensors file was found", stated.place);
                report.account.add(Remark::assumed(note));
            }
            stated
        }
    };
    if !is_too_small(&rows) {
        return;
    }
    let past: Vec<_> =
        tokenizer.vocab().tokens().map(|token| token.id()).filter(|&id| u64::from(id) >= rows.value).collect();
    let problem = format!(
        "The embedding has {} rows according to {}, so it has no row for {}. A text with such a token causes an index \
         error, or a device-side assert on a GPU.",
        grouped(rows.value as usize),
        rows.place,
        some_of(past.iter().map(|&id| tokenizer.mention(id))),
    );
    let example = past.iter().find_map(|&id| {
        example_of(tokenizer, id).filter(|example| tokenizer.encode(&example.text).is_ok_and(|ids| ids.contains(&id)))
    });
    let fix = format!("Resize the embedding to {} rows, or remove those tokens.", tokenizer.vocab().id_limit());
    let finding = Finding::new(KIND, problem).at([&rows.place]);
    report.add(finding.about(past).shown_by(example).with_fix(fix));
}

fn conflicts(tokenizer: &Tokenizer, role: &str, report: &mut Report) {
    const KIND: FindingKind = FindingKind::SpecialIdConflict;
    let vocab = tokenizer.vocab();
    let name = role.to_uppercase();
    let own = tokenizer.named_id(role);
    let is_token = |id: &i64| TokenId::try_from(*id).is_ok_and(|id| vocab.token(id).is_some());
    let example = || example_of(tokenizer, own.as_ref()?.value);
    let effect = match role {
        "bos" => "Generation without a prompt starts from the wrong token.",
        "eos" => "Where generation stops depends on which file a runtime reads.",
        _ => "Padding gets an id that another part of the model does not treat as padding.",
    };

    let mut named: Vec<Claim<Vec<i64>>> =
        Vec::from_iter(own.clone().map(|own| own.place.claims(vec![own.value.into()])));
    for (_, spelled) in tokenizer.about().claims.role_tokens.iter().filter(|(known, _)| *known == role) {
        match vocab.id_of_spelling(&spelled.value) {
            Some(id) => named.push(spelled.place.clone().claims(vec![id.into()])),
            None => {
                let token = quote(spelled.value.as_bytes());
                let problem =
                    format!("{} is {token}, which is not a token of this vocabulary. {effect}", spelled.place);
                let finding = Finding::new(KIND, problem)
                    .into_warning()
                    .at([&spelled.place])
                    .shown_by(Example::of(&spelled.value));
                report.add(finding.with_fix(format!("Add {token} to the tokenizer, or use an existing token.")));
            }
        }
    }
    let (stated, void): (Vec<_>, Vec<_>) =
        tokenizer.stated_ids(role).partition(|claim| claim.value.iter().all(is_token));
    if let Some((claim, id)) =
        void.first().and_then(|claim| Some((claim, claim.value.iter().find(|id| !is_token(id))?)))
    {
        let problem = format!(
            "{} is {id}, which is not a token id: the highest id is {}. {effect}",
            claim.place,
            vocab.id_limit().saturating_sub(1)
        );
        let fix = own.as_ref().map_or_else(
            || "Remove it, or set it to a token's id.".to_owned(),
            |own| format!("Set it to {}, the tokenizer's {name}.", tokenizer.mention(own.value)),
        );
        report.add(
            Finding::new(KIND, problem).at(void.iter().map(|claim| &claim.place)).shown_by(example()).with_fix(fix),
        );
    }

    named.extend(stated.into_iter().cloned());
    named.dedup();
    let are_apart = |a: &Claim<Vec<i64>>, b: &Claim<Vec<i64>>| !a.value.iter().any(|id| b.value.contains(id));
    if named.iter().any(|a| named.iter().any(|b| are_apart(a, b))) {
        let says = |claim: &Claim<Vec<i64>>| {
            format!("{} has {}", claim.place, some_of(claim.value.iter().map(|&id| tokenizer.mention(id))))
        };
        let problem =
            format!("The files name different tokens as {name}: {}. {effect}", list(named.iter().map(says), "and"));
        let finding = Finding::new(KIND, problem).into_warning().at(named.iter().map(|claim| &claim.place));
        report.add(
            finding
                .shown_by(example())
                .with_fix(format!("In every file, use the {name} that the model was trained with.")),
        );
    }
}

fn pad_is_eos(tokenizer: &Tokenizer, turn_end: Option<TokenId>) -> Option<Finding> {
    // Padding a batch for generation with EOS does no harm, so generation_config.json does not count.
    let configured = || {
        let claim = tokenizer.stated_ids("pad").find(|claim| !claim.place.file.ends_with("generation_config.json"))?;
        Some(claim.place.clone().claims(TokenId::try_from(*claim.value.first()?).ok()?))
    };
    let pad = tokenizer.named_id("pad").or_else(configured)?;
    let eos = tokenizer.named_id("eos").filter(|eos| eos.value == pad.value);
    let what = match (&eos, turn_end == Some(pad.value)) {
        (_, true) => "also ends an assistant's turn",
        (Some(_), false) => "is also EOS",
        (None, false) => return None,
    };
    let problem = format!(
        "PAD is {}, which {what}. DataCollatorForLanguageModeling of transformers masks padding by its id, so a model \
         that is fine-tuned with it never learns to stop. TRL's SFTTrainer and DataCollatorForSeq2Seq mask by \
         position, and are not harmed.",
        tokenizer.mention(pad.value)
    );
    let finding = Finding::new(FindingKind::PadIsEos, problem)
        .at([&pad.place].into_iter().chain(eos.as_ref().map(|eos| &eos.place)));
    let fix = "Before fine-tuning, pad with a token that never appears in the text, or mask by position.";
    Some(finding.about([pad.value]).shown_by(example_of(tokenizer, pad.value)).with_fix(fix))
}
