//! `mergewalk vocab --audit`

use super::{args::Format, output::Output, table::Table};
use anyhow::Result;
use mergewalk::{
    Tokenizer,
    explain::{Audit, Finding, FindingKind, Lineage},
    text::{counted, grouped, printable},
    vocab::Vocab,
};
use serde_json::json;
use std::io::Write;

const MAX_GAPS_IN_TABLE: usize = 12;

pub fn report(out: &mut Output, tokenizer: &Tokenizer, format: Format) -> Result<()> {
    let (vocab, audit) = (tokenizer.vocab(), Audit::of(tokenizer.model(), &Lineage::of(tokenizer.model())));
    let faults: Vec<_> =
        audit.findings.iter().filter(|finding| finding.kind != FindingKind::PartialCharacter).collect();
    let partial = audit.count(FindingKind::PartialCharacter);
    if format == Format::Json {
        let finding = |finding: &Finding| json!({ "kind": finding.kind.name(), "count": finding.count, "examples": finding.examples(vocab), "ids": finding.ids, "bytes": finding.bytes });
        let findings: Vec<_> = faults.into_iter().map(finding).collect();
        return out.json(&json!({ "tokenizer": tokenizer.about().name, "size": vocab.len(), "findings": findings, "partial_characters": partial }));
    }

    let (name, verdict) =
        (printable(&tokenizer.about().name), if faults.is_empty() { "no findings" } else { "these findings" });
    writeln!(
        out,
        "{name} has {}, {} of them only part of a character, and {verdict}.",
        counted(vocab.len(), "token"),
        grouped(partial)
    )?;
    if !faults.is_empty() {
        let mut table = Table::new(["kind", ">count", "examples"]);
        faults
            .iter()
            .for_each(|fault| table.row([fault.kind.name().to_owned(), grouped(fault.count), cases(fault, vocab)]));
        writeln!(out)?;
        table.print(out)?;
        writeln!(out)?;
        faults.iter().try_for_each(|fault| writeln!(out, "{}: {}", fault.kind.name(), fault.kind.meaning()))?;
    }
    Ok(())
}

/// The first cases, with an ellipsis if there are more.
fn cases(finding: &Finding, vocab: &Vocab) -> String {
    let (shown, all) = match finding.gaps() {
        gaps if gaps.is_empty() => (finding.examples(vocab), finding.ids.len()),
        gaps => (gaps.iter().take(MAX_GAPS_IN_TABLE).map(|gap| gap.label.clone()).collect(), gaps.len()),
    };
    shown.join(" ") + if shown.len() < all { " …" } else { "" }
}
