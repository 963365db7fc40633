//! Progress bars on standard error. They draw only on a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use mergewalk::load::Download;
use std::sync::OnceLock;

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
