//! What every command that opens the explorer shares: its colours, its saved state, and snapshots of it.

use super::{
    Status,
    input::STANDARD,
    output::{Force, Output, spare, warn},
};
use crate::{
    failure::describe_error,
    settings::{Freshness, TokenizerSpec},
    tui::{self, App, Kind, PictureFormat, Store, Tab, ThemeChoice},
};
use anyhow::{Context, Result, ensure};
use clap::{Args, builder::FalseyValueParser};
use mergewalk::{corpus::Corpus, pipeline::Format};
use ratatui::layout::Size;
use std::{
    io::{self, BufRead, IsTerminal, Write},
    path::{Path, PathBuf},
};

pub const HEADING: &str = "Explorer";

#[derive(Args, Clone)]
#[command(mut_arg("force", |arg| arg.requires("snapshot").help_heading(HEADING)))]
pub struct Look {
    /// The colours of the explorer
    #[arg(long, value_enum, default_value_t, help_heading = HEADING)]
    pub theme: ThemeChoice,
    /// Do not save the state or the recent files on the way out
    #[arg(long, env = "MERGEWALK_NO_SAVE", value_parser = FalseyValueParser::new(), hide_env_values = true, help_heading = HEADING)]
    no_save: bool,
    /// Write the view to a .txt, .svg or .html file, or as text to -, and exit
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    snapshot: Option<PathBuf>,
    /// The columns and rows of the snapshot
    #[arg(long, default_value = "120x36", value_parser = tui::parse_size, requires = "snapshot", help_heading = HEADING)]
    size: Size,
    #[command(flatten)]
    pub force: Force,
}

impl Look {
    /// Whether there is a terminal to draw on, or a snapshot to draw instead.
    pub fn can_show(&self) -> bool {
        self.snapshot.is_some()
            || (io::stdout().is_terminal() && std::env::var_os("TERM").is_none_or(|name| name != "dumb"))
    }

    pub fn takes_snapshot(&self) -> bool {
        self.snapshot.is_some()
    }

    /// Fails with `instead` as advice, unless the explorer [can be shown](Self::can_show).
    pub fn check(&self, instead: &str) -> Result<()> {
        ensure!(self.can_show(), "the explorer needs a terminal, or --snapshot FILE; {instead}");
        self.snapshot_file().map_or(Ok(()), |path| Self::format_of(path).and_then(|_| self.force.check(path)))
    }

    /// A snapshot has no later moment at which to catch up with the hub.
    pub fn freshness(&self) -> Freshness {
        if self.snapshot.is_some() { Freshness::Latest } else { Freshness::Cached }
    }

    /// Whether to read standard input. A script that takes a snapshot often has an empty one.
    pub fn has_piped_input(&self) -> bool {
        let is_empty = || io::stdin().lock().fill_buf().is_ok_and(<[u8]>::is_empty);
        !io::stdin().is_terminal() && (self.snapshot.is_none() || !is_empty())
    }

    fn snapshot_file(&self) -> Option<&Path> {
        self.snapshot.as_deref().filter(|&path| path != Path::new(STANDARD))
    }

    fn format_of(path: &Path) -> Result<PictureFormat> {
        PictureFormat::of_path(path).with_context(|| format!("cannot write {}", path.display()))
    }

    /// Runs the explorer, or takes its snapshot. `file` is the input that the command line names, and
    /// `other_inputs` are any further files that it has read.
    pub fn show(&self, mut app: App, file: Option<(Kind, &Path)>, other_inputs: &[&Path]) -> Result<Status> {
        let file = file.filter(|&(_, path)| path != Path::new(STANDARD));
        if let Some(path) = self.snapshot_file() {
            let tokenizer_files = app.screens.tokenizers(&app.session).flat_map(|tokenizer| &tokenizer.about().files);
            let dataset = app.screens.data.spec().into_iter().flat_map(|spec| &spec.paths);
            let corpus = app.screens.compare.shown_corpus().map(|spec| &spec.path);
            let named = file.map(|(_, path)| path).into_iter().chain(other_inputs.iter().copied());
            spare(path, &Corpus::new(tokenizer_files.chain(dataset).chain(corpus).map(PathBuf::as_path).chain(named)))?;
            self.force.write(path, app.snapshot(self.size, Self::format_of(path)?).as_bytes())?;
            return Ok(Status::Fine);
        } else if self.snapshot.is_some() {
            let mut out = Output::new();
            out.write_all(app.snapshot(self.size, PictureFormat::Text).as_bytes())?;
            return out.finish(Status::Fine);
        }

        let store = Store::of_user().ok();
        let mut recent = store.as_ref().map(Store::recent).unwrap_or_default();
        // The built-ins are always listed.
        let from_files =
            app.screens.tokenizers(&app.session).filter(|tokenizer| tokenizer.about().format != Format::BuiltIn);
        from_files.filter_map(TokenizerSpec::of).for_each(|spec| recent.note(Kind::Tokenizer, &spec.picker_line()));
        if let Some((kind, path)) = file {
            recent.note(kind, &path.to_string_lossy());
        }
        let datasets = app.screens.data.spec().into_iter().flat_map(|spec| &spec.paths);
        datasets.for_each(|path| recent.note(Kind::Text, &path.to_string_lossy()));
        app.session.recent = recent;
        app.has_users_input |= file.is_some();
        if store.as_ref().is_some_and(Store::is_empty) && app.session.notice.is_none() && app.screens.tab == Tab::Walk {
            app.session.tell(tui::WELCOME);
        }
        let complain = |error| warn(&format!("{}; --no-save turns saving off", describe_error(&error)));
        tui::run(app, store.as_ref().filter(|_| !self.no_save), complain).map(|()| Status::Fine)
    }
}
