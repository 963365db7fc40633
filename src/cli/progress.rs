//! Progress bars on standard error. They draw only on a terminal.

use super::output::{error, note};
use crate::failure::{describe_error, describe_skipped_files};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use mergewalk::{
    account::{Account, Treatment},
    corpus::{DocumentError, Notice},
    load::Download,
};
use std::{
    mem::{Discriminant, discriminant},
    sync::OnceLock,
};

/// Further failures are only counted.
const MAX_REPORTED_FAILURES: usize = 100;

/// A bar over some bytes, which clears itself when it is dropped.
pub fn byte_bar(label: &str, total: Option<u64>) -> ProgressBar {
    let bar = total.map_or_else(ProgressBar::no_length, ProgressBar::new).with_finish(ProgressFinish::AndClear);
    let template = if total.is_some() {
        "{msg} {bar:30} {bytes}/{total_bytes}, {eta} left"
    } else {
        "{msg} {bytes}, {bytes_per_sec}"
    };
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    bar.with_style(style.progress_chars("━╸─")).with_message(label.to_owned())
}

/// A bar over a long read, with its failures reported above it.
pub struct Reading {
    bar: ProgressBar,
    failures: usize,
    reported: usize,
    account: Account,
    /// What has been noted. An unused key is noted once for all files, but each file that is respelled is named.
    noted: Vec<Option<String>>,
    /// A missing field or template is reported once too, since it would be the same for row after row.
    missing: Vec<Discriminant<DocumentError>>,
}

/// What a read did not take in.
pub struct LeftOut {
    pub failures: usize,
    pub account: Account,
}

impl LeftOut {
    /// Whether any document or file was left out.
    pub fn is_any(&self) -> bool {
        self.failures > 0 || self.account.skipped_files().next().is_some()
    }
}

impl Reading {
    pub fn start(label: &str, total: Option<u64>) -> Self {
        Reading { bar: byte_bar(label, total), ..Reading::unseen() }
    }

    /// Without the bar, for a read whose output shows how far it is.
    pub fn unseen() -> Self {
        let bar = ProgressBar::hidden();
        Reading { bar, failures: 0, reported: 0, account: Account::default(), noted: Vec::new(), missing: Vec::new() }
    }

    pub fn notice(&mut self, notice: Notice) {
        match notice {
            Notice::Progress(bytes) => self.bar.inc(bytes),
            Notice::Failed(_, cause) if self.missing.contains(&discriminant(&cause)) => self.failures += 1,
            Notice::Failed(place, cause) => {
                if matches!(cause, DocumentError::MissingField { .. } | DocumentError::NeedsTemplate { .. }) {
                    self.missing.push(discriminant(&cause));
                }
                self.fail(|| error(&describe_error(&anyhow::Error::from(cause).context(place))));
            }
            Notice::Remark(remark) => {
                let subject = match remark.treatment {
                    Treatment::Respelled => remark.note().map(str::to_owned),
                    _ => remark.key.clone(),
                };
                if let Some(text) = remark.note().filter(|_| !self.noted.contains(&subject)) {
                    self.noted.push(subject);
                    self.bar.suspend(|| note(text));
                }
                self.account.add(remark);
            }
            _ => {}
        }
    }

    /// Counts a failure, and has it reported unless there have been too many.
    pub fn fail(&mut self, report: impl FnOnce()) {
        self.failures += 1;
        self.reported += 1;
        if self.reported <= MAX_REPORTED_FAILURES {
            self.bar.suspend(report);
        }
    }

    /// Clears the bar, and says which files were passed over.
    pub fn finish(self) -> LeftOut {
        drop(self.bar);
        describe_skipped_files(&self.account).inspect(|remark| note(remark));
        LeftOut { failures: self.failures, account: self.account }
    }
}

/// Appears with the first byte that is downloaded, if there ever is one.
#[derive(Default)]
pub struct DownloadBar(OnceLock<ProgressBar>);

impl DownloadBar {
    pub fn show(&self, download: Download<'_>) {
        let bar = self.0.get_or_init(|| byte_bar("", download.total));
        bar.set_message(format!("downloading {}", download.file));
        bar.set_length(download.total.unwrap_or(download.received));
        bar.set_position(download.received);
    }
}
