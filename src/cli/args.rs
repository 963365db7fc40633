//! The flags that several commands share.

use super::{output::note, progress::DownloadBar};
use crate::settings::{DEFAULT_TOKENIZER, Freshness, TokenizerSpec};
use anyhow::{Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, ValueEnum, error::ErrorKind, value_parser};
use mergewalk::{
    Options, Tokenizer,
    model::{Dropout, LookupUnit, Probability},
};
use mergewalk::{
    check::FindingKind,
    load::{Loader, hub_id_of},
    weights::has_weights,
};

const HEADING: &str = "Tokenizer";

/// Tokenizers, each with the changes that follow it on the command line. With `POSITIONAL`, they
/// are the command's arguments instead of `-t` flags. With `DROPOUT`, a change can be dropout.
#[derive(Clone, Debug)]
pub struct Tokenizers<const POSITIONAL: bool = false, const DROPOUT: bool = false> {
    pub specs: Vec<TokenizerSpec>,
    /// Whether the command line names any, or only implies the default.
    pub are_named: bool,
    freshness: Freshness,
}

pub type TokenizersWithDropout = Tokenizers<false, true>;

impl<const POSITIONAL: bool, const DROPOUT: bool> Args for Tokenizers<POSITIONAL, DROPOUT> {
    fn augment_args(command: Command) -> Command {
        let names = Arg::new("tokenizer")
            .action(ArgAction::Append)
            .value_name("TOKENIZER")
            .value_hint(clap::ValueHint::AnyPath);
        let names = if POSITIONAL {
            names.required(true).num_args(1..).help("Built-ins, files, model folders, hub ids or ollama:NAME")
        } else {
            let help =
                format!("A built-in, a file, a model folder, a hub id or ollama:NAME [default: {DEFAULT_TOKENIZER}]");
            names.short('t').long("tokenizer").help(help).help_heading(HEADING)
        };
        let change = |name: &'static str, value, help: &'static str| {
            Arg::new(name).long(name).value_name(value).help(help).action(ArgAction::Append).help_heading(HEADING)
        };
        // Out of habit, people write `-t` before those too.
        let habit = Arg::new("habit").short('t').long("tokenizer").action(ArgAction::Count).hide(true);
        let dropout = [
            change("dropout", "P", "Skip each merge with this probability (BPE dropout)")
                .value_parser(value_parser!(Probability)),
            change("seed", "N", "Draw the skipped merges from this seed [default: 0]")
                .value_parser(value_parser!(u64))
                .requires("dropout"),
        ];
        command
            .args(POSITIONAL.then_some(habit))
            .args([
                names,
                change(
                    "pattern",
                    "NAME|REGEX",
                    "Split by gpt2, cl100k, o200k, llama3, qwen2, tekken, whitespace, none, or a regex",
                )
                .allow_hyphen_values(true),
                change("max-merges", "N", "Use only the first N merges").value_parser(value_parser!(usize)),
                change("add-token", "TEXT", "Add TEXT to the tokenizer as a single token").allow_hyphen_values(true),
                change("ban", "TOKEN", "Let no step make this token (its text, or # and its id)")
                    .allow_hyphen_values(true),
                change("lookup", "UNIT", "Read a flat vocab.json by char, word or longest match")
                    .value_parser(value_parser!(LookupUnit)),
                change(
                    "chat-template",
                    "FILE|NAME",
                    "Render chats by this Jinja file, or the model's template of this name",
                )
                .value_hint(clap::ValueHint::FilePath),
                Arg::new("strict")
                    .long("strict")
                    .action(ArgAction::SetTrue)
                    .help("Refuse a vocabulary that has faults")
                    .help_heading(HEADING),
            ])
            .args(dropout.into_iter().filter(|_| DROPOUT))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

/// Each value of a flag, with its place on the command line.
fn placed<T: Clone + Send + Sync + 'static>(matches: &ArgMatches, id: &str) -> Vec<(usize, T)> {
    matches.indices_of(id).into_iter().flatten().zip(matches.get_many::<T>(id).into_iter().flatten().cloned()).collect()
}

impl<const POSITIONAL: bool, const DROPOUT: bool> FromArgMatches for Tokenizers<POSITIONAL, DROPOUT> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let named = placed::<String>(matches, "tokenizer");
        let names = named.iter().map(|(_, name)| name.as_str()).chain(named.is_empty().then_some(DEFAULT_TOKENIZER));
        let mut specs: Vec<_> = names
            .map(|name| TokenizerSpec { strict: matches.get_flag("strict"), ..TokenizerSpec::named(name) })
            .collect();
        // A change that comes before every tokenizer goes to the first.
        let owner = |at: usize| named.partition_point(|&(named_at, _)| named_at < at).saturating_sub(1);
        for (at, pattern) in placed(matches, "pattern") {
            specs[owner(at)].pattern = Some(pattern);
        }
        for (at, count) in placed(matches, "max-merges") {
            specs[owner(at)].max_merges = Some(count);
        }
        for (at, text) in placed(matches, "add-token") {
            specs[owner(at)].added_tokens.push(text);
        }
        for (at, unit) in placed(matches, "lookup") {
            specs[owner(at)].lookup = Some(unit);
        }
        for (at, choice) in placed(matches, "chat-template") {
            specs[owner(at)].chat_template = Some(choice);
        }
        for (at, name) in placed(matches, "ban") {
            specs[owner(at)].banned.push(name);
        }
        if DROPOUT {
            for (at, probability) in placed(matches, "dropout") {
                specs[owner(at)].dropout = Some(Dropout { probability, seed: 0 });
            }
            for (at, seed) in placed(matches, "seed") {
                let no_dropout = || {
                    clap::Error::raw(
                        ErrorKind::MissingRequiredArgument,
                        "--seed must follow the same tokenizer as its --dropout",
                    )
                };
                specs[owner(at)].dropout.as_mut().ok_or_else(no_dropout)?.seed = seed;
            }
        }
        let are_named = matches.value_source("tokenizer") == Some(clap::parser::ValueSource::CommandLine);
        Ok(Tokenizers { specs, are_named, freshness: Freshness::Latest })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|updated| *self = updated)
    }
}

/// Opens a tokenizer, and passes on what its loader has to say.
pub fn open(spec: &TokenizerSpec, freshness: Freshness) -> Result<Tokenizer> {
    let bar = DownloadBar::default();
    let tokenizer = spec.open(freshness, &|download| bar.show(download))?;
    drop(bar);
    for remark in tokenizer.about().account.notes() {
        note(&format!("{}: {remark}", spec.name));
    }
    Ok(tokenizer)
}

impl<const POSITIONAL: bool, const DROPOUT: bool> Tokenizers<POSITIONAL, DROPOUT> {
    pub fn open_all(&self) -> Result<Vec<Tokenizer>> {
        self.specs.iter().map(|spec| open(spec, self.freshness)).collect()
    }

    pub fn open_one(&self) -> Result<Tokenizer> {
        if self.specs.len() > 1 {
            bail!("this command takes one tokenizer; use `mergewalk compare` for several");
        }
        Ok(self.open_all()?.remove(0))
    }

    pub fn with_freshness(&self, freshness: Freshness) -> Self {
        Tokenizers { freshness, ..self.clone() }
    }
}

#[derive(Args, Clone, Copy, Debug)]
pub struct SpecialTokens {
    /// Apply the template (BOS, CLS, SEP)
    #[arg(long, help_heading = HEADING)]
    add_special: bool,
    /// Treat special tokens spelled in the text as ordinary text
    #[arg(long, help_heading = HEADING)]
    no_parse_special: bool,
}

impl SpecialTokens {
    pub fn options(self) -> Options {
        Options::default().add_special(self.add_special).parse_special(!self.no_parse_special)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Json,
}

#[derive(Args, Clone, Copy)]
pub struct WeightFlags {
    /// For a hub id, download its safetensors into the cache first
    #[arg(long)]
    download_weights: bool,
}

impl WeightFlags {
    /// Downloads the model's weights if that was asked for, or else says how to ask if they are not there.
    pub fn provide(self, model: &Tokenizer) -> Result<()> {
        if self.download_weights {
            let bar = DownloadBar::default();
            Loader::new().on_progress(&|download| bar.show(download)).download_weights(model)?;
        } else if let Some(name) = hub_id_of(model).filter(|_| !has_weights(model)) {
            note(&format!("{name}: its weights are not in the cache; --download-weights fetches them"));
        }
        Ok(())
    }
}

/// Accepts the name of one of `kinds`.
pub fn kind_among(kinds: impl Iterator<Item = FindingKind>) -> impl TypedValueParser<Value = FindingKind> {
    let kinds = Vec::from_iter(kinds);
    PossibleValuesParser::new(kinds.iter().map(|kind| kind.name()))
        .try_map(move |name| kinds.iter().copied().find(|kind| kind.name() == name).ok_or("it is no kind of finding"))
}
