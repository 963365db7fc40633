//! `mergewalk learn`

#[derive(clap::Args)]
#[command(hide = true)]
pub struct Learn {}

impl Learn {
    pub(super) fn run(self) -> anyhow::Result<super::Status> {
        anyhow::bail!("not available yet; see --help")
    }
}
