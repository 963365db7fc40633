//! `mergewalk train --algorithm unigram`

use super::{
    Train, read_with_progress,
    sizes::{self, SizeCost},
};
use crate::cli::{Status, args::Format, export::Destination, output::Output, progress::byte_bar, table::Table};
use anyhow::Result;
use indicatif::ProgressStyle;
use mergewalk::{
    corpus::Corpus,
    text::{grouped, visible},
    train::{Recipe, Stage, StageKind, UnigramTrainer},
};
use serde::Serialize;
use std::io::Write;

const MAX_PRUNED_IN_TABLE: usize = 6;

#[derive(Serialize)]
struct Summary {
    vocab_size: usize,
    rounds: usize,
    distinct_words: usize,
    tokens_before: u64,
    tokens_after: u64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    sizes: Vec<SizeCost>,
    #[serde(skip_serializing_if = "Option::is_none")]
    steps: Option<Vec<Step>>,
}

#[derive(Serialize)]
struct Step {
    round: usize,
    kind: StageKind,
    vocab_size: usize,
    loss: f64,
    tokens: u64,
    pruned: Vec<String>,
}

impl Train {
    pub(super) fn train_unigram(
        &self,
        recipe: &Recipe,
        corpus: Option<&Corpus>,
        destination: Option<&Destination>,
    ) -> Result<Status> {
        let (mut trainer, failures) = match (corpus, self.settings.sample()) {
            (Some(corpus), _) => read_with_progress(corpus, |notify| recipe.start_unigram_on_corpus(corpus, notify))?,
            (None, sample) => (recipe.start_unigram(sample.map_or("", |sample| sample.text))?, 0),
        };
        let largest = self.vocab_size.last().copied();
        let text = self.text_for_sizes(recipe, trainer.held_out())?;
        self.vocab_size.iter().try_for_each(|&size| trainer.room_within(size).map(drop))?;
        prune_to(&mut trainer, largest)?;
        if let Some(destination) = destination {
            destination.write(&trainer.tokenizer(trainer.stage())?)?;
        }
        let Stage { vocab_size, round, token_count, .. } = *trainer.stage();
        self.remark_on(recipe, trainer.skipped_bytes(), vocab_size, largest, "strings that repeat");

        let mut summary = Summary {
            vocab_size,
            rounds: round,
            distinct_words: trainer.words().count(),
            tokens_before: trainer.words().map(|(word, count)| word.chars().count() as u64 * count).sum(),
            tokens_after: token_count,
            sizes: Vec::new(),
            steps: self.steps.then(|| steps_of(&trainer)),
        };
        for (text, &size) in text.iter().cycle().zip(self.vocab_size.iter().rev()) {
            prune_to(&mut trainer, Some(size))?;
            summary.sizes.insert(0, SizeCost::of(&trainer.tokenizer(trainer.stage())?, text));
        }
        let mut out = Output::new();
        match self.format {
            Format::Json => out.json(&summary)?,
            Format::Table => summary.print(&mut out)?,
        }
        out.finish(Status::fine_if(failures == 0))
    }
}

fn prune_to(trainer: &mut UnigramTrainer, size: Option<usize>) -> Result<()> {
    trainer.keep(size.map_or(Ok(0), |size| trainer.room_within(size))?);
    let bar = byte_bar("pruning", None).with_style(ProgressStyle::with_template("{msg}: {human_pos} tokens are left")?);
    while trainer.advance() {
        bar.set_position(trainer.stage().vocab_size as u64);
    }
    Ok(())
}

fn steps_of(trainer: &UnigramTrainer) -> Vec<Step> {
    let step = |stage: &Stage| Step {
        round: stage.round,
        kind: stage.kind,
        vocab_size: stage.vocab_size,
        loss: stage.loss,
        tokens: stage.token_count,
        pruned: stage.pruned.iter().map(|candidate| trainer.label(candidate)).collect(),
    };
    trainer.stages().iter().map(step).collect()
}

impl Summary {
    fn print(&self, out: &mut Output) -> Result<()> {
        if let Some(steps) = &self.steps {
            let mut table = Table::new([">round", "step", ">vocabulary", ">loss", ">tokens", "pruned"]);
            for step in steps {
                let shown = step.pruned.iter().take(MAX_PRUNED_IN_TABLE).map(|label| visible(label.as_bytes()));
                let pruned =
                    Vec::from_iter(shown.chain((step.pruned.len() > MAX_PRUNED_IN_TABLE).then(|| "…".to_owned())));
                let [round, size, tokens] = [step.round, step.vocab_size, step.tokens as usize].map(grouped);
                table.row([
                    round,
                    step.kind.name().to_owned(),
                    size,
                    format!("{:.1}", step.loss),
                    tokens,
                    pruned.join(" "),
                ]);
            }
            table.print(out)?;
            writeln!(out)?;
        }
        let mut table = Table::new([">vocabulary", ">rounds", ">distinct words", ">tokens before", ">tokens after"]);
        table.row(
            [
                self.vocab_size,
                self.rounds,
                self.distinct_words,
                self.tokens_before as usize,
                self.tokens_after as usize,
            ]
            .map(grouped),
        );
        table.print(out)?;
        sizes::print(out, &self.sizes)
    }
}
