//! `mergewalk chess`

#[derive(clap::Args)]
#[command(hide = true)]
pub struct Chess {}

impl Chess {
    pub(super) fn run(self) -> anyhow::Result<super::Status> {
        anyhow::bail!("not available yet; see --help")
    }
}
