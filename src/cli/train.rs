//! `mergewalk train`

#[derive(clap::Args)]
#[command(hide = true)]
pub struct Train {}

impl Train {
    pub(super) fn run(self) -> anyhow::Result<super::Status> {
        anyhow::bail!("not available yet; see --help")
    }
}
