//! `mergewalk chess train`

use super::{GameFiles, SAMPLE_MOVES, selection::Selection};
use crate::{
    cli::{
        Status,
        args::Format,
        costs::two_places,
        export::Destination,
        look::Look,
        output::{Output, note},
        table::Table,
        train::learn,
    },
    tui::{App, Session, ViewFlags},
};
use anyhow::{Context, Result, ensure};
use clap::{Args, Id, builder::Resettable};
use mergewalk::{
    Options,
    chess::{self, Notation, Writing},
    compare::ratio,
    corpus::Corpus,
    export::ExportFormat,
    load,
    text::{counted, grouped},
    train::Recipe,
};
use serde::Serialize;
use std::{ops::ControlFlow, path::PathBuf};

/// The Train screen holds its corpus as text.
const MAX_WATCHED_LEN: usize = 1 << 20;

/// Learn a BPE vocabulary over the characters of a notation
#[derive(Args)]
#[command(mut_arg("force", |arg| arg.requires(Resettable::<Id>::Reset).help_heading(None)), after_help = "\
Examples:
  mergewalk chess train games.pgn --notation uci --vocab-size 1000 -o moves.json
  mergewalk chess train games.pgn --across-moves --watch")]
pub struct Train {
    #[command(flatten)]
    input: GameFiles,
    /// extended, uci, san, numbered, spaced or movetext
    #[arg(long, default_value = "uci")]
    notation: Notation,
    /// Let tokens span moves, but never games, so that openings become tokens
    #[arg(long)]
    across_moves: bool,
    /// The number of tokens, with the characters and [EOS]
    #[arg(long, value_name = "N", required_unless_present = "watch", conflicts_with = "watch")]
    vocab_size: Option<usize>,
    /// The tokenizer.json to write
    #[arg(short, long, value_name = "FILE", required_unless_present = "watch", conflicts_with = "watch")]
    output: Option<PathBuf>,
    /// Open the Train screen on the first megabyte of moves instead
    #[arg(long)]
    watch: bool,
    /// Open after this many merges
    #[arg(long, value_name = "N", requires = "watch")]
    step: Option<usize>,
    /// The form of the summary
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    look: Look,
}

#[derive(Serialize)]
struct Summary {
    vocab_size: usize,
    merges: usize,
    notation: &'static str,
    games: usize,
    plies: usize,
    tokens_before: u64,
    tokens_after: u64,
}

impl Train {
    pub(super) fn run(self) -> Result<Status> {
        let recipe = chess::recipe(self.notation, self.across_moves)?;
        let Some((output, size)) = self.output.clone().zip(self.vocab_size) else { return self.watch(recipe) };
        let destination = Destination { output, force: self.look.force };
        destination.spare(&Corpus::new(&self.input.files))?;
        ensure!(
            destination.check()? == ExportFormat::TokenizerJson,
            "cannot write {}: only a tokenizer.json can hold this vocabulary",
            destination.output.display()
        );
        recipe.check_size(size)?;

        let mut plies = 0;
        let mut outcome = (0, Status::Fine);
        let mut trainer = recipe.without_undo().start_on_texts(|add| {
            let mut count = |line: &str, own| {
                plies += own;
                Ok(add(line).map(ControlFlow::Continue)?)
            };
            self.read(&mut count).map(|read| outcome = read)
        })?;
        let merges = trainer.merges_for(size)?;
        let tokens_before = trainer.token_count();
        learn(&mut trainer, Some(merges))?;
        destination.write(&trainer.tokenizer()?)?;
        if trainer.vocab_size() < size {
            note(&format!(
                "the games ran out of pairs, so the vocabulary has {}",
                counted(trainer.vocab_size(), "token")
            ));
        }

        let vocab_size = trainer.vocab_size();
        let merges = trainer.merges().len();
        let tokens_after = trainer.token_count();
        let (games, status) = outcome;
        let notation = self.notation.name();
        let mut out = Output::new();
        if matches!(self.format, Format::Json) {
            out.json(&Summary { vocab_size, merges, notation, games, plies, tokens_before, tokens_after })?;
        } else {
            let mut table = Table::new([">vocabulary", ">merges", ">games", ">plies", ">tokens", ">per ply"]);
            let counts = [vocab_size, merges, games, plies, tokens_after as usize].map(grouped);
            table.row(counts.into_iter().chain([two_places(ratio(tokens_after as usize, plies))]));
            table.print(&mut out)?;
        }
        out.finish(status)
    }

    /// Hands over each game's line with its number of plies.
    fn read(&self, take: &mut dyn FnMut(&str, usize) -> Result<ControlFlow<()>>) -> Result<(usize, Status)> {
        let write = |(): &mut (), game: &chess::Game| Ok(game.transcript(self.notation));
        self.selection.run(
            &self.input,
            &Writing::Text(self.notation),
            || (),
            write,
            |line| take(line.text(), line.moves().len()),
        )
    }

    fn watch(self, recipe: Recipe) -> Result<Status> {
        self.look.check("in a pipe or a script, give --vocab-size and -o")?;
        let mut text = String::new();
        let (games, _) = self.read(&mut |line, _| {
            text.extend([line, "\n"]);
            Ok(if text.len() < MAX_WATCHED_LEN { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
        })?;
        let sentence =
            chess::famous_games().pop().context("there are no built-in games")?.cut_to(8).transcript(self.notation);
        let session = Session::new(load::open("chess-lossless")?, Options::default(), SAMPLE_MOVES.to_owned(), None);
        let mut app = App::new(session, self.look.theme);
        app.screens.train.load(&counted(games, "game"), &text, recipe, sentence.text(), 0);
        app.apply_flags(&ViewFlags { step: self.step, ..ViewFlags::of_view("train") })?;
        app.has_users_input = true;
        self.look.show(app, None, &Vec::from_iter(self.input.files.iter().map(|path| path.as_path())))
    }
}
