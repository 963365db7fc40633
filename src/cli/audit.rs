//! `mergewalk vocab --audit`

use super::{args::Format, output::Output, table::Table};
use anyhow::Result;
use mergewalk::{
    Tokenizer,
    explain::{Audit, FindingKind, Lineage},
    text::{counted, grouped, printable},
};
use std::io::Write;

pub fn report(out: &mut Output, tokenizer: &Tokenizer, format: Format) -> Result<()> {
    let vocab = tokenizer.vocab();
    let audit = Audit::of(tokenizer, &Lineage::of(tokenizer.model()));
    if format == Format::Json {
        return out.json(&audit);
    }
    let faults = Vec::from_iter(audit.faults());
    let partial = audit.partial_characters;
    let name = printable(&tokenizer.about().name);
    let verdict = audit.verdict();
    writeln!(
        out,
        "{name} has {}, {} of them only part of a character, and {verdict}.",
        counted(vocab.len(), "token"),
        grouped(partial)
    )?;
    if let Some(whole) = audit.findings.iter().find(|finding| finding.kind == FindingKind::WholePieceOnly) {
        let count = counted(whole.count, "token");
        let examples = whole.in_a_line();
        writeln!(out, "Only the lookup of a whole piece reaches {count}, which is not a fault: {examples}")?;
    }
    if !faults.is_empty() {
        let mut table = Table::new(["kind", ">count", "examples"]);
        faults
            .iter()
            .for_each(|fault| table.row([fault.kind.name().to_owned(), grouped(fault.count), fault.in_a_line()]));
        writeln!(out)?;
        table.print(out)?;
        writeln!(out)?;
        faults.iter().try_for_each(|fault| writeln!(out, "{}: {}", fault.kind.name(), fault.kind.meaning()))?;
    }
    Ok(())
}
