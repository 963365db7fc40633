//! Has the embedding of a chat marker never been trained? Only a row that is zero or a copy is taken as proof.

use super::{Finding, FindingKind, Report, some_of, trial::Trial};
use crate::{
    Tokenizer,
    pipeline::FileKey,
    vocab::{TokenId, TokenKind},
    weights::{Weights, WeightsError},
};

const KIND: FindingKind = FindingKind::MarkerUntrained;
/// Weight decay leaves an unused row near 1e-21, and not at exactly zero.
const NEGLIGIBLE: f32 = 1e-12;

pub(super) fn check(tokenizer: &Tokenizer, trial: Option<&Trial<'_>>, report: &mut Report) {
    let Some(trial) = trial else { return };
    match find(tokenizer, trial) {
        Ok(finding) => report.findings.extend(finding),
        Err(why) => report.cannot_check(&[KIND], format!("The embeddings of chat markers: {why}.")),
    }
}

fn find(tokenizer: &Tokenizer, trial: &Trial<'_>) -> Result<Option<Finding>, WeightsError> {
    let table = Weights::of(tokenizer)?.embedding()?;
    let Some(rendered) = ["suav>", "uav>"].into_iter().find_map(|letters| trial.render(letters).ok()) else {
        return Ok(None);
    };
    let encoding = trial.tokenizer.encode_with_spans(&rendered.rendering.text).unwrap_or_default();
    let is_marker = |&id: &TokenId| matches!(tokenizer.vocab().kind(id), Some(TokenKind::Special | TokenKind::Added));
    let markers = encoding.ids.iter().copied().filter(is_marker).map(|id| id as usize).filter(|&id| id < table.rows);
    let markers = Vec::from_iter(std::collections::BTreeSet::from_iter(markers));
    let rows = table.read_rows(&markers)?;
    let mut twins = vec![None; markers.len()];
    table.for_each_row(&mut |index, row| {
        for ((&marker, own), twin) in markers.iter().zip(&rows).zip(&mut twins) {
            if twin.is_none() && index != marker && row == own {
                *twin = Some(index as TokenId);
            }
        }
    })?;

    let fault = |((&marker, row), twin): ((&usize, &Vec<f32>), Option<TokenId>)| {
        let is_zero = row.iter().all(|number| number.abs() < NEGLIGIBLE);
        let what = if is_zero { "zero".to_owned() } else { format!("a copy of that of {}", tokenizer.mention(twin?)) };
        Some((marker as TokenId, format!("that of {} is {what}", tokenizer.mention(marker as TokenId))))
    };
    let (ids, cases): (Vec<_>, Vec<_>) = markers.iter().zip(&rows).zip(twins).filter_map(fault).unzip();
    let Some(at) = encoding.ids.iter().position(|id| ids.contains(id)) else { return Ok(None) };
    let problem = format!(
        "The chat template writes markers whose embeddings were never trained: {}. The model cannot tell them apart, \
         and fine-tuning with a frozen embedding, as LoRA does, will not teach it to.",
        some_of(cases.into_iter())
    );
    let finding = Finding::new(KIND, problem).at([&FileKey::new(&table.file.label, &table.name)]).about(ids);
    let fix = "Train the embedding and the output head too, or start from the model that was tuned for chats.";
    Ok(Some(finding.shown_by(rendered.example(encoding.spans[at].start)).with_fix(fix)))
}
