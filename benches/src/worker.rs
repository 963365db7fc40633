//! The fresh process: performs one job and prints its sample.

use crate::{
    job::{Job, Piped, Run, Sample},
    system, texts,
};
use anyhow::{Result, bail, ensure};
use nix::sys::resource::UsageWho;
use std::{
    fs,
    process::{self, Command, Stdio},
    time::Instant,
};

const HASH_BASE: u64 = 0x9E37_79B9_7F4A_7C15;
/// Loading ends with this word. No vocabulary has it whole, so encoding it needs the merges.
const FIRST_WORD: &str = "antidisestablishmentarianism";

pub fn perform(job: &str) -> Result<()> {
    let sample = match serde_json::from_str(job)? {
        Job::Encode { engine, source, documents } => {
            let documents: Vec<String> = serde_json::from_slice(&fs::read(documents)?)?;
            let mut encode = engine.open(&source)?;
            encode(FIRST_WORD, &mut Vec::new())?;
            // Room for a token per byte, so that no engine pays for growing the list.
            let ids = Vec::with_capacity(documents.iter().map(String::len).sum());
            measure(ids, |ids| documents.iter().try_for_each(|document| encode(document, ids)))?
        }
        Job::Load { engine, source } => {
            // It outlives the clock, because freeing is no part of loading.
            let mut encode = None;
            measure(Vec::new(), |ids| encode.insert(engine.open(&source)?)(FIRST_WORD, ids))?
        }
        Job::Run(job) => run(job)?,
        Job::Rustbpe { .. }
        | Job::SentencePiece { .. }
        | Job::Transformers { .. }
        | Job::Trl { .. }
        | Job::Chess { .. } => bail!("this peer runs in peers.py"),
    };
    println!("{}", serde_json::to_string(&sample)?);
    Ok(())
}

fn measure(mut ids: Vec<u32>, work: impl FnOnce(&mut Vec<u32>) -> Result<()>) -> Result<Sample> {
    let peak_before = system::peak_bytes(process::id())?;
    let start = Instant::now();
    let cpu_before = system::cpu_seconds(UsageWho::RUSAGE_SELF)?;
    work(&mut ids)?;
    Ok(Sample {
        cpu_seconds: system::cpu_seconds(UsageWho::RUSAGE_SELF)? - cpu_before,
        wall_seconds: start.elapsed().as_secs_f64(),
        peak_bytes: system::peak_bytes(process::id())?.saturating_sub(peak_before),
        answer: fingerprint(&ids),
    })
}

/// The count and a polynomial hash, which NumPy can compute as well.
fn fingerprint(ids: &[u32]) -> String {
    let hash = ids.iter().rfold(0u64, |hash, &id| hash.wrapping_add(id.into()).wrapping_mul(HASH_BASE));
    format!("{} ids, hash {hash:016x}", ids.len())
}

fn run(Run { program, arguments, input, discards_output, .. }: Run) -> Result<Sample> {
    let output = if discards_output { Stdio::null() } else { Stdio::piped() };
    let start = Instant::now();
    let mut child =
        Command::new(program).args(arguments).stdin(Stdio::piped()).stdout(output).stderr(Stdio::piped()).spawn()?;
    // Read only now, or the text would count towards the child's peak.
    let fed = match (input, child.stdin.take()) {
        (Some(Piped { text, len }), Some(pipe)) => texts::write_repeated(pipe, &fs::read_to_string(text)?, len),
        _ => Ok(()),
    };
    let output = child.wait_with_output()?;
    let wall_seconds = start.elapsed().as_secs_f64();
    // The program's own message explains a broken pipe, so it goes first.
    ensure!(output.status.success(), "{} ({})", String::from_utf8_lossy(&output.stderr).trim(), output.status);
    fed?;
    Ok(Sample {
        cpu_seconds: system::cpu_seconds(UsageWho::RUSAGE_CHILDREN)?,
        wall_seconds,
        peak_bytes: system::children_peak_bytes()?,
        answer: String::from_utf8(output.stdout)?.trim().to_owned(),
    })
}
