//! Someone's own tokenizer, as a command that speaks `encode --jsonl`.

use anyhow::{Context, Result, anyhow, bail, ensure};
use mergewalk::{text::visible_within, vocab::TokenId};
use serde::Deserialize;
use serde_json::{json, value::RawValue};
use std::{
    io::{BufRead, BufReader, Read, Write},
    process::{Child, Command, Stdio},
    sync::mpsc::{self, Receiver, RecvTimeoutError, Sender},
    thread,
    time::{Duration, Instant},
};

const MAX_LINE_LEN: u64 = 32 << 20;
/// A process that has closed its output is given this long to end.
const EXIT_GRACE: Duration = Duration::from_millis(500);

#[derive(Deserialize)]
struct Reply {
    ids: Option<Vec<TokenId>>,
    error: Option<Box<RawValue>>,
}

pub struct Port {
    process: Child,
    /// Each pipe has a thread, so that neither can block the wait for an answer.
    requests: Sender<String>,
    replies: Receiver<Vec<u8>>,
    timeout: Duration,
}

impl Port {
    pub fn start(command: &str, timeout: Duration) -> Result<Port> {
        let (shell, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
        let mut launcher = Command::new(shell);
        // Python would otherwise keep its answers in a buffer.
        launcher.args([flag, command]).env("PYTHONUNBUFFERED", "1").stdin(Stdio::piped()).stdout(Stdio::piped());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut launcher, 0);
        let mut process = launcher.spawn().context("cannot start the command")?;
        let (mut input, output) =
            process.stdin.take().zip(process.stdout.take()).context("the command has no pipes")?;

        let (requests, to_write) = mpsc::channel::<String>();
        let (read, replies) = mpsc::sync_channel(16);
        thread::spawn(move || to_write.iter().try_for_each(|lines| input.write_all(lines.as_bytes())));
        thread::spawn(move || {
            let mut output = BufReader::new(output);
            loop {
                let mut line = Vec::new();
                let has_line = output.by_ref().take(MAX_LINE_LEN).read_until(b'\n', &mut line).is_ok_and(|len| len > 0);
                if !has_line || read.send(line).is_err() {
                    return;
                }
            }
        });
        Ok(Port { process, requests, replies, timeout })
    }

    /// For each text, its ids or the error that the port gave for it.
    pub fn encode(&mut self, texts: &[String]) -> Result<Vec<Result<Vec<TokenId>, String>>> {
        // If it has ended, the missing answer says so.
        let _ = self.requests.send(texts.iter().map(|text| format!("{}\n", json!({ "text": text }))).collect());
        let answer = |text: &String| {
            let input = || format!("the command failed on {}", visible_json(text));
            self.next_reply().with_context(input)
        };
        texts.iter().map(answer).collect()
    }

    fn next_reply(&mut self) -> Result<Result<Vec<TokenId>, String>> {
        let line = self.replies.recv_timeout(self.timeout).map_err(|error| match error {
            RecvTimeoutError::Timeout => anyhow!(
                "it gave no answer in {} s; it must flush after each line, and --timeout allows more",
                self.timeout.as_secs()
            ),
            RecvTimeoutError::Disconnected => anyhow!("it ended without an answer{}", self.exit_status()),
        })?;
        ensure!(
            (line.len() as u64) < MAX_LINE_LEN,
            "its answer is longer than the limit of {} MiB",
            MAX_LINE_LEN >> 20
        );
        match serde_json::from_slice(&line) {
            Ok(Reply { ids: Some(ids), .. }) => Ok(Ok(ids)),
            Ok(Reply { error: Some(error), .. }) => {
                Ok(Err(serde_json::from_str(error.get()).unwrap_or_else(|_| error.get().to_owned())))
            }
            _ => bail!(r#"it answered `{}`, not {{"ids": […]}}"#, visible_within(line.trim_ascii(), 80)),
        }
    }

    fn exit_status(&mut self) -> String {
        let start = Instant::now();
        while start.elapsed() < EXIT_GRACE {
            match self.process.try_wait() {
                Ok(Some(status)) => return format!(" ({status})"),
                _ => thread::sleep(Duration::from_millis(5)),
            }
        }
        String::new()
    }
}

/// The request as it can be sent again, unless it is long.
fn visible_json(text: &str) -> String {
    const MAX_CHARS: usize = 400;
    let start = String::from_iter(text.chars().take(MAX_CHARS));
    let is_cut = text.chars().nth(MAX_CHARS).is_some();
    format!("{}{}", json!({ "text": start }), if is_cut { " (cut short)" } else { "" })
}

impl Drop for Port {
    fn drop(&mut self) {
        // The shell may have children.
        #[cfg(unix)]
        let _ = rustix::process::kill_process_group(
            rustix::process::Pid::from_child(&self.process),
            rustix::process::Signal::KILL,
        );
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
