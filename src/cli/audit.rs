//! `mergewalk vocab --audit`

use super::{args::Format, output::Output, table::Table};
use anyhow::Result;
use mergewalk::{
    Tokenizer,
    explain::{Audit, Finding, FindingKind, Lineage},
    text::{counted, grouped, printable},
};
use serde_json::json;
use std::io::Write;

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
            .for_each(|fault| table.row([fault.kind.name().to_owned(), grouped(fault.count), fault.in_a_line(vocab)]));
        writeln!(out)?;
        table.print(out)?;
        writeln!(out)?;
        faults.iter().try_for_each(|fault| writeln!(out, "{}: {}", fault.kind.name(), fault.kind.meaning()))?;
    }
    Ok(())
}
