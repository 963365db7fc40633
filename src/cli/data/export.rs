//! `mergewalk data export`

use super::{Rows, advice_on};
use crate::cli::{
    Status,
    output::{Force, Output, error, note, spare},
    progress::Reading,
};
use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use mergewalk::{
    corpus::{Corpus, format_extension},
    data::{Checker, Exported, Prepared},
    text::{AtomicFile, Packed, counted},
};
use std::{cell::RefCell, io::Write, path::PathBuf};

/// Write each row's ids and labels as the trainer would make them
#[derive(Args)]
#[command(after_help = "\
A row that cannot be read is reported and left out, with exit status 1.

Examples:
  mergewalk data export chats.jsonl -t model/ --trainer trl | head -1
  mergewalk data export chats.jsonl -t model/ --context 4096 -o train.parquet")]
pub struct Export {
    #[command(flatten)]
    rows: Rows,
    /// A .parquet, or JSON Lines [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    force: Force,
}

impl Export {
    pub(super) fn run(self) -> Result<Status> {
        let corpus = self.rows.corpus()?;
        let checker = self.rows.checker()?;
        let Some(path) = &self.output else {
            let out = RefCell::new(Output::new());
            let write = |line: Vec<u8>| Ok(out.borrow_mut().write_all(&line)?);
            let status = export(&checker, &corpus, Reading::unseen(), &|| out.borrow().is_closed(), as_line, write)?;
            return out.into_inner().finish(status);
        };
        spare(path, &corpus)?;
        spare(path, &checker.model_files())?;
        let cannot_write = || format!("cannot write {}", path.display());
        let reading = || Reading::start("exporting", corpus.byte_len());
        self.force.stream(path, |file, is_stopped| match &*format_extension(path) {
            "parquet" => export_table(&checker, &corpus, reading(), is_stopped, file).with_context(cannot_write),
            other @ ("csv" | "tsv" | "arrow" | "npy" | "npz" | "bin" | "pt") => {
                bail!("{}: rows are written as JSON Lines or Parquet, not as .{other}", cannot_write())
            }
            _ => {
                let mut target = Packed::new(file, path).with_context(cannot_write)?;
                let write = |line: Vec<u8>| target.write_all(&line).with_context(cannot_write);
                let status = export(&checker, &corpus, reading(), is_stopped, as_line, write)?;
                target.finish().with_context(cannot_write).map(|()| status)
            }
        })
    }
}

fn as_line(row: Prepared) -> Vec<u8> {
    // Lines of a few sizes reuse each other's memory better than lines of every size.
    let len: usize = row.lists.iter().map(|(name, ids)| name.len() + 6 * (ids.len() + 1)).sum();
    let mut line = Vec::with_capacity(len.next_power_of_two());
    // Numbers and fixed names cannot fail to be written.
    let _ = serde_json::to_writer(&mut line, &row);
    line.push(b'\n');
    line
}

#[cfg(feature = "parquet")]
fn export_table(
    checker: &Checker<'_>,
    corpus: &Corpus,
    reading: Reading,
    is_stopped: &dyn Fn() -> bool,
    file: &mut AtomicFile,
) -> Result<Status> {
    use mergewalk::corpus::ListTable;

    let mut file = Some(file);
    let mut table = None;
    let write = |row: Prepared| {
        let columns = (Vec::from_iter(row.lists.iter().map(|&(name, _)| name)), row.label.map(|_| "label"));
        if let Some(file) = file.take() {
            table = Some((ListTable::new(file, &columns.0, columns.1)?, columns.clone()));
        }
        let (table, _) = table
            .as_mut()
            .filter(|(_, first)| *first == columns)
            .context("the rows have different columns, which only JSON Lines can hold")?;
        Ok(table.push(row.lists.iter().map(|(_, ids)| &ids[..]), row.label)?)
    };
    let status = export(checker, corpus, reading, is_stopped, |row| row, write)?;
    table.context("no row is left")?.0.finish()?;
    Ok(status)
}

#[cfg(not(feature = "parquet"))]
fn export_table(_: &Checker<'_>, _: &Corpus, _: Reading, _: &dyn Fn() -> bool, _: &mut AtomicFile) -> Result<Status> {
    bail!("this build lacks the `parquet` feature")
}

fn export<T: Send>(
    checker: &Checker<'_>,
    corpus: &Corpus,
    mut reading: Reading,
    is_stopped: &dyn Fn() -> bool,
    keep: fn(Prepared) -> T,
    mut write: impl FnMut(T) -> Result<()>,
) -> Result<Status> {
    let failure = RefCell::new(None);
    let mut first_problem = None;
    let [mut read, mut cut, mut untrained, mut dropped] = [0; 4];
    checker.export(corpus, &|| is_stopped() || failure.borrow().is_some(), keep, |rows, notices| {
        notices.into_iter().for_each(|notice| reading.notice(notice));
        for row in rows {
            read += usize::from(!matches!(row, Exported::Unreadable(..)));
            match row {
                Exported::Row { row, is_cut, is_untrained } if failure.borrow().is_none() => {
                    cut += usize::from(is_cut);
                    untrained += usize::from(is_untrained);
                    failure.replace(write(row).err());
                }
                Exported::Row { .. } => {}
                Exported::Dropped => dropped += 1,
                Exported::Unreadable(place, problem) => {
                    reading.fail(|| error(&format!("{place}: {problem:#}")));
                    first_problem.get_or_insert(problem);
                }
            }
        }
    });
    let failures = reading.finish().failures;
    failure.into_inner().map_or(Ok(()), Err)?;
    if let Some(problem) = first_problem.filter(|_| read == 0) {
        bail!("no row could be read.{}", advice_on(&format!("{problem:#}")));
    }
    ensure!(read > 0, "there are no rows to export");
    let notes = [
        (cut, "cut to the context"),
        (untrained, "written with nothing to train"),
        (dropped, "left out, as the trainer does, with nothing to train"),
        (failures, "left out as unreadable"),
    ];
    for (count, how) in notes.into_iter().filter(|&(count, _)| count > 0) {
        note(&format!("{how}: {}", counted(count, "row")));
    }
    Ok(Status::fine_if(failures == 0))
}
