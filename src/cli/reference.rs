//! `mergewalk completions` and `mergewalk man`

use super::{Cli, Status, output::Output};
use anyhow::Result;
use clap::{Args, CommandFactory};
use std::io::Write;

/// Print a completion script for a shell
#[derive(Args)]
#[command(after_help = "Examples:\n  mergewalk completions bash > mergewalk.bash")]
pub struct Completions {
    /// The shell to complete for
    shell: clap_complete::Shell,
}

impl Completions {
    pub(super) fn run(self) -> Result<Status> {
        // Into memory first, because the generator panics on a closed pipe.
        let mut script = Vec::new();
        let mut out = Output::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "mergewalk", &mut script);
        out.write_all(&script)?;
        out.finish(Status::Fine)
    }
}

/// Print the man page, or that of one command
#[derive(Args)]
#[command(after_help = "Examples:\n  mergewalk man > mergewalk.1\n  mergewalk man encode > mergewalk-encode.1")]
pub struct Man {
    /// The command to describe
    command: Option<String>,
}

impl Man {
    pub(super) fn run(self) -> Result<Status> {
        let mut program = Cli::command().disable_help_subcommand(true);
        let mut out = Output::new();
        program.build();
        let subject = match &self.command {
            Some(name) => {
                program.find_subcommand(name).ok_or_else(|| anyhow::anyhow!("there is no command `{name}`"))?
            }
            None => &program,
        };
        clap_mangen::Man::new(subject.clone()).render(&mut out)?;
        out.finish(Status::Fine)
    }
}
