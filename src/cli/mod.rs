//! The command line.

mod aligned;
mod args;
mod audit;
mod chat;
mod check;
mod chess;
mod compare;
mod costs;
mod count;
mod data;
mod decode;
mod diff;
mod encode;
mod explore;
mod export;
mod fix;
mod grade;
mod input;
mod jsonl;
mod learn;
mod look;
mod output;
mod overlap;
mod port;
mod progress;
mod prune;
mod recipe;
mod reference;
mod seam;
mod survey;
mod table;
mod trace;
mod train;
mod undertrained;
mod vocab;
mod why;

use crate::failure::describe_error;
use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use std::process::ExitCode;

const EXAMPLES: &str = "\
Examples:
  mergewalk \"strawberry jam\"                   step through the merges
  mergewalk -t openai-community/gpt2 -f a.txt  a hub model, on a file
  mergewalk --resume                           go on where you left off
  mergewalk encode -t o200k \"hello world\"      print tokens and ids
  mergewalk count corpus/                      count the tokens in a folder
  mergewalk check model/                       find what is wrong with a model
  mergewalk data chats.jsonl -t model/         see what it will be trained on";

/// A debugger for tokenizers. Without a command, opens the explorer.
#[derive(Parser)]
#[command(name = "mergewalk", version, after_help = EXAMPLES, args_conflicts_with_subcommands = true, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    explore: explore::Explore,
}

#[derive(Subcommand)]
enum Command {
    Encode(encode::Encode),
    Decode(decode::Decode),
    Count(count::Count),
    Trace(trace::Trace),
    Vocab(vocab::Vocab),
    Export(export::Export),
    Check(check::Check),
    Fix(fix::Fix),
    Data(data::Data),
    Compare(compare::Compare),
    Diff(diff::Diff),
    Why(why::Why),
    Seam(seam::Seam),
    Train(train::Train),
    Prune(prune::Prune),
    Grade(grade::Grading),
    Learn(learn::Learn),
    Chess(chess::Chess),
    Completions(reference::Completions),
    Man(reference::Man),
}

/// How a command that ran to its end went.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Fine,
    /// A difference was found, or some records failed.
    Findings,
}

impl Status {
    fn fine_if(is_fine: bool) -> Status {
        if is_fine { Status::Fine } else { Status::Findings }
    }
}

impl Cli {
    /// The command that is at most one edit away from `word`.
    fn command_near(word: &str) -> Option<String> {
        let program = Cli::command();
        let mut names = program.get_subcommands().map(clap::Command::get_name);
        names.find(|name| word.len() > 2 && strsim::osa_distance(name, word) <= 1).map(str::to_owned)
    }

    /// What went wrong with the arguments, if the command is misspelt or comes after a flag.
    fn usage_mistake() -> Option<String> {
        let words: Vec<_> = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
        let first = words.first()?;
        if first.starts_with('-') {
            let name = words.iter().find(|word| Cli::command().find_subcommand(word).is_some())?;
            return Some(format!("flags go after the command, as in `mergewalk {name} {first} …`"));
        }
        let name = Cli::command_near(first).filter(|name| name != first)?;
        Some(format!("there is no command `{first}`; did you mean `{name}`?"))
    }

    fn run(self) -> Result<Status> {
        match self.command {
            None => self.explore.run(),
            Some(Command::Encode(command)) => command.run(),
            Some(Command::Decode(command)) => command.run(),
            Some(Command::Count(command)) => command.run(),
            Some(Command::Trace(command)) => command.run(),
            Some(Command::Vocab(command)) => command.run(),
            Some(Command::Export(command)) => command.run(),
            Some(Command::Check(command)) => command.run(),
            Some(Command::Fix(command)) => command.run(),
            Some(Command::Data(command)) => command.run(),
            Some(Command::Compare(command)) => command.run(),
            Some(Command::Diff(command)) => command.run(),
            Some(Command::Why(command)) => command.run(),
            Some(Command::Seam(command)) => command.run(),
            Some(Command::Train(command)) => command.run(),
            Some(Command::Prune(command)) => command.run(),
            Some(Command::Grade(command)) => command.run(),
            Some(Command::Learn(command)) => command.run(),
            Some(Command::Chess(command)) => command.run(),
            Some(Command::Completions(command)) => command.run(),
            Some(Command::Man(command)) => command.run(),
        }
    }
}

pub fn main() -> ExitCode {
    let outcome = match Cli::try_parse() {
        Ok(cli) => cli.run(),
        Err(usage) => match Cli::usage_mistake().filter(|_| usage.use_stderr()) {
            Some(advice) => Err(anyhow::anyhow!(advice)),
            None => return output::show_usage(&usage),
        },
    };
    match outcome {
        Ok(Status::Fine) => ExitCode::SUCCESS,
        Ok(Status::Findings) => ExitCode::from(1),
        Err(error) => {
            output::error(&describe_error(&error));
            ExitCode::from(2)
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_definitions_are_consistent() {
        <super::Cli as clap::CommandFactory>::command().debug_assert();
    }
}
