//! What Linux knows about the processor and about processes.

use anyhow::{Context, Result};
use nix::{
    sched::{CpuSet, sched_getcpu, sched_setaffinity},
    sys::{
        resource::{UsageWho, getrusage},
        time::TimeValLike,
    },
    unistd::Pid,
};
use std::{fs, thread};

const KIB: u64 = 1024;

pub fn describe() -> Result<String> {
    let model = field("/proc/cpuinfo", "model name").unwrap_or_else(|_| std::env::consts::ARCH.to_owned());
    Ok(format!("{model}, {} cores", thread::available_parallelism()?))
}

/// Runs `work` on a thread that is pinned to one core, as is any process that it starts.
pub fn on_one_core<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let pinned = || {
        let mut cores = CpuSet::new();
        cores.set(sched_getcpu()?)?;
        sched_setaffinity(Pid::from_raw(0), &cores)?;
        work()
    };
    thread::scope(|scope| scope.spawn(pinned).join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
}

/// User and system time together.
pub fn cpu_seconds(who: UsageWho) -> Result<f64> {
    let usage = getrusage(who)?;
    Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
}

/// The most resident memory that a running process has had.
pub fn peak_bytes(process: u32) -> Result<u64> {
    let peak = field(&format!("/proc/{process}/status"), "VmHWM")?;
    Ok(peak.trim_end_matches(" kB").parse::<u64>()? * KIB)
}

/// The same for finished children. A child starts from its parent's peak, so the caller must be small.
pub fn children_peak_bytes() -> Result<u64> {
    Ok(u64::try_from(getrusage(UsageWho::RUSAGE_CHILDREN)?.max_rss())? * KIB)
}

fn field(file: &str, name: &str) -> Result<String> {
    let contents = fs::read_to_string(file)?;
    let found = contents.lines().filter_map(|line| line.split_once(':')).find(|(key, _)| key.trim() == name);
    Ok(found.with_context(|| format!("{file} has no {name}"))?.1.trim().to_owned())
}
