//! Progress bars on standard error. They draw only on a terminal.

use super::{input::note_dropped_bom, output::error};
use crate::failure::describe_error;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use mergewalk::{
    corpus::{DocumentError, Notice, Place},
    load::Download,
};
use std::{io::Read, sync::OnceLock};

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
    has_noted_bom: bool,
}

impl Reading {
    pub fn start(label: &str, total: Option<u64>) -> Self {
        Reading { bar: byte_bar(label, total), failures: 0, has_noted_bom: false }
    }

    /// `source`, moving the bar as it is read.
    pub fn of<R: Read>(&self, source: R) -> impl Read + use<R> {
        self.bar.wrap_read(source)
    }

    pub fn notice(&mut self, notice: Notice) {
        match notice {
            Notice::Progress(bytes) => self.bar.inc(bytes),
            Notice::Failed(place, cause) => self.fail(|| report_document(place, cause)),
            Notice::DroppedBom(place) if !self.has_noted_bom => {
                self.has_noted_bom = true;
                self.bar.suspend(|| note_dropped_bom(&place.to_string()));
            }
            _ => {}
        }
    }

    /// Counts a failure, and has it reported unless there have been too many.
    pub fn fail(&mut self, report: impl FnOnce()) {
        self.failures += 1;
        if self.failures <= MAX_REPORTED_FAILURES {
            self.bar.suspend(report);
        }
    }

    /// Clears the bar, and returns the number of failures.
    pub fn finish(self) -> usize {
        self.failures
    }
}

pub fn report_document(place: Place, cause: DocumentError) {
    error(&describe_error(&anyhow::Error::from(cause).context(place)));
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
