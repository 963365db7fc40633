//! `mergewalk explore`

#[derive(clap::Args)]
pub struct Explore {}

impl Explore {
    pub(super) fn run(self) -> anyhow::Result<super::Status> {
        anyhow::bail!("not available yet; see --help")
    }
}
