//! One measurement, and how it is sent to a fresh process. `peers.py` speaks the same JSON.

use crate::{
    bench::{Bench, Missing},
    engine::Engine,
    system,
};
use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use std::{
    env,
    io::ErrorKind,
    path::{Path, PathBuf},
    process::Command,
};

/// The environment variable that holds a child's job.
pub const VARIABLE: &str = "MERGEWALK_BENCH_JOB";
const PYTHON_PEERS: &str = include_str!("../peers.py");
/// How `peers.py` exits when a package is not installed, after printing its name.
const NOT_INSTALLED: i32 = 3;

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Job {
    /// Encodes a JSON list of texts. The clock starts where that of `Load` stops.
    Encode { engine: Engine, source: String, documents: PathBuf },
    /// Loads and encodes one word, so that work put off until first use counts too.
    Load { engine: Engine, source: String },
    /// Runs a program from start to exit.
    Run(Run),
    /// Trains with rustbpe, and writes a rank file.
    Rustbpe { text: PathBuf, pattern: String, vocab_size: usize, output: PathBuf },
    /// Trains Unigram with sentencepiece, and answers with the number of tokens in the held-out lines.
    SentencePiece { text: PathBuf, held_out: PathBuf, vocab_size: usize },
    /// Applies a model's chat template to JSON Lines in one batch, and writes a line of ids for each.
    Transformers { model: PathBuf, chats: PathBuf, output: PathBuf },
    /// Prepares JSON Lines as SFTTrainer does, and writes each row as a line.
    Trl { model: PathBuf, chats: PathBuf, output: PathBuf },
    /// Reads PGN with python-chess, and writes a line of UCI for each game.
    Chess { games: PathBuf, output: PathBuf },
}

#[derive(Serialize, Deserialize)]
pub struct Run {
    pub program: PathBuf,
    pub arguments: Vec<String>,
    pub input: Option<Piped>,
    pub is_pinned: bool,
    /// Whether its output is thrown away, because reading that much would take time on its core.
    pub discards_output: bool,
}

impl Run {
    /// On one core, without input.
    pub fn new(program: &Path, arguments: impl IntoIterator<Item: Into<String>>) -> Self {
        let arguments = arguments.into_iter().map(Into::into).collect();
        Run { program: program.to_owned(), arguments, input: None, is_pinned: true, discards_output: false }
    }
}

/// Standard input: a text file, repeated up to `len` bytes.
#[derive(Serialize, Deserialize)]
pub struct Piped {
    pub text: PathBuf,
    pub len: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Sample {
    pub cpu_seconds: f64,
    pub wall_seconds: f64,
    /// For `Encode` and `Load`, beyond the peak before the clock started, which leaves out Python itself.
    pub peak_bytes: u64,
    /// What must agree before times are compared: the count and hash of the ids, or a program's output.
    pub answer: String,
}

impl Job {
    pub fn sample(&self, bench: &Bench) -> Result<Sample> {
        let mut command = self.command(bench)?;
        let mut run = || match command.output() {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                bail!(Missing(command.get_program().display().to_string()))
            }
            output => Ok(output?),
        };
        let is_pinned = !matches!(self, Job::Run(Run { is_pinned: false, .. }));
        let output = if is_pinned { system::on_one_core(run)? } else { run()? };

        let errors = String::from_utf8_lossy(&output.stderr);
        let last_error = errors.lines().rfind(|line| !line.is_empty()).unwrap_or("no message");
        match output.status.code() {
            Some(0) => serde_json::from_slice(&output.stdout).context("cannot read the measurement"),
            Some(NOT_INSTALLED) => bail!(Missing(format!("{last_error} for --python"))),
            _ => bail!("{last_error} ({})", output.status),
        }
    }

    fn command(&self, bench: &Bench) -> Result<Command> {
        let is_python = match self {
            Job::Encode { engine, .. } | Job::Load { engine, .. } => engine.is_python(),
            Job::Run(_) => false,
            Job::Rustbpe { .. }
            | Job::SentencePiece { .. }
            | Job::Transformers { .. }
            | Job::Trl { .. }
            | Job::Chess { .. } => true,
        };
        let mut command = Command::new(if is_python { bench.options.python.clone() } else { env::current_exe()? });
        if is_python {
            command.args(["-c", PYTHON_PEERS]);
        }
        // A backtrace would follow the message that is reported.
        command.env(VARIABLE, serde_json::to_string(self)?).env("RUST_BACKTRACE", "0");
        Ok(command)
    }
}
