//! What the Chess screen keeps between runs: the game in view, unless that is a built-in one.

use super::{ChessScreen, page::GamePage};
use anyhow::Result;
use mergewalk::chess::Games;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeptGame {
    source: String,
    pub pgn: String,
    /// Its text, if it is tokenized as written.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    written: Option<String>,
}

impl ChessScreen {
    pub fn kept_game(&self) -> Option<KeptGame> {
        let entry = self.page.entries.get(self.games.selected).filter(|_| !self.page.is_famous)?;
        let mut pgn = entry.game.to_pgn();
        // The screen also shows the moves from an illegal one on, which PGN leaves out.
        let result_at = pgn.rfind(entry.game.result()).unwrap_or(pgn.len());
        pgn.insert_str(result_at, &entry.game.unplayed().iter().map(|word| format!("{word} ")).collect::<String>());
        let written =
            entry.written.as_ref().filter(|_| self.page.is_verbatim(entry)).map(|written| written.text().to_owned());
        Some(KeptGame { source: self.page.name.clone(), pgn, written: written.filter(|text| !text.is_empty()) })
    }

    pub fn restore(&mut self, kept: &KeptGame) -> Result<()> {
        self.page = GamePage::read(&kept.source, Games::new(kept.written.as_ref().unwrap_or(&kept.pgn).as_bytes()))?;
        self.page.verbatim = Some(kept.written.is_some());
        Ok(())
    }
}
