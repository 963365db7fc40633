//! Runs jobs in interleaved rounds, so that a busy spell on the machine slows them all alike.

use crate::{
    bench::{Bench, Missing},
    engine::Engine,
    job::{Job, Sample},
    stats::median,
    table::{BLANK, Table},
    vocabulary::Vocabulary,
};
use anyhow::{Context, Result, ensure};

/// The samples of one job, which all gave the same answer.
pub struct Series(Vec<Sample>);

impl Series {
    pub fn cpu_seconds(&self) -> f64 {
        median(self.0.iter().map(|sample| sample.cpu_seconds))
    }

    /// A busy host can only add time, so this varies least from run to run.
    pub fn least_cpu_seconds(&self) -> f64 {
        self.0.iter().map(|sample| sample.cpu_seconds).fold(f64::INFINITY, f64::min)
    }

    pub fn wall_seconds(&self) -> f64 {
        median(self.0.iter().map(|sample| sample.wall_seconds))
    }

    pub fn peak_bytes(&self) -> f64 {
        median(self.0.iter().map(|sample| sample.peak_bytes as f64))
    }

    pub fn answer(&self) -> &str {
        &self.0[0].answer
    }

    fn extended(mut self, bench: &Bench, job: &Job) -> Result<Self> {
        let sample = job.sample(bench)?;
        ensure!(self.0.is_empty() || sample.answer == self.answer(), "the answer changed between rounds");
        self.0.push(sample);
        Ok(self)
    }
}

/// A job that fails is not tried again.
fn race(bench: &Bench, jobs: &[Job]) -> Vec<Result<Series>> {
    let start = jobs.iter().map(|_| Ok(Series(Vec::new()))).collect();
    (0..bench.rounds()).fold(start, |so_far: Vec<Result<Series>>, _| {
        so_far.into_iter().zip(jobs).map(|(series, job)| series?.extended(bench, job)).collect()
    })
}

/// Races a fixed number of jobs.
pub fn each<const N: usize>(bench: &Bench, jobs: [Job; N]) -> [Result<Series>; N] {
    let mut results = race(bench, &jobs).into_iter();
    jobs.map(|_| results.next().expect("there is a result for each job"))
}

/// mergewalk and its peers on the same work.
pub struct Contest {
    pub ours: Series,
    peers: Vec<(Engine, Result<Series>)>,
}

impl Contest {
    /// Peers that cannot open the vocabulary stay out.
    pub fn run(
        bench: &Bench,
        vocabulary: &Vocabulary,
        peers: &[Engine],
        job: impl Fn(Engine, String) -> Job,
    ) -> Result<Self> {
        let entry = |&engine: &Engine| Some((engine, job(engine, engine.source(vocabulary)?)));
        let (engines, jobs): (Vec<_>, Vec<_>) = [Engine::Mergewalk].iter().chain(peers).filter_map(entry).unzip();
        let mut results = engines.into_iter().zip(race(bench, &jobs));
        let (_, ours) = results.next().context("mergewalk opens every vocabulary")?;
        Ok(Contest { ours: ours?, peers: results.collect() })
    }

    /// The fastest of the peers that gave mergewalk's ids.
    pub fn fastest_peer(&self) -> Option<&Series> {
        self.exact_peers().min_by(|a, b| a.cpu_seconds().total_cmp(&b.cpu_seconds()))
    }

    /// mergewalk's speed over that of the fastest of those peers, with each timed by `seconds`.
    pub fn lead(&self, seconds: fn(&Series) -> f64) -> Option<f64> {
        Some(self.exact_peers().map(seconds).reduce(f64::min)? / seconds(&self.ours))
    }

    fn exact_peers(&self) -> impl Iterator<Item = &Series> {
        let finished = self.peers.iter().filter_map(|(_, series)| series.as_ref().ok());
        finished.filter(|series| series.answer() == self.ours.answer())
    }

    /// A cell for mergewalk and for each of `peers`. The reason for a missing figure goes under the table.
    pub fn cells(
        &self,
        table: &mut Table,
        label: &str,
        peers: &[Engine],
        figure: impl Fn(&Series) -> String,
    ) -> Vec<String> {
        let mut cells = vec![figure(&self.ours)];
        for &peer in peers {
            let who = format!("{} on {label}", peer.name());
            cells.push(match self.peers.iter().find(|(engine, _)| *engine == peer).map(|(_, series)| series) {
                None => BLANK.to_owned(),
                Some(Ok(series)) if series.answer() == self.ours.answer() => figure(series),
                Some(Ok(series)) => {
                    table.note(format!("{who} gave {}; mergewalk gave {}.", series.answer(), self.ours.answer()));
                    "other ids".to_owned()
                }
                Some(Err(error)) if error.is::<Missing>() => {
                    table.note(format!("{} skipped: {error}.", peer.name()));
                    "skipped".to_owned()
                }
                Some(Err(error)) => {
                    table.note(format!("{who} failed: {error:#}"));
                    "failed".to_owned()
                }
            });
        }
        cells
    }
}
