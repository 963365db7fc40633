//! What the Chess screen keeps between runs: the game in view, unless that is a built-in one.

use super::{ChessScreen, shelf::Shelf};
use anyhow::Result;
use mergewalk::chess::Games;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeptGame {
    source: String,
    pub pgn: String,
}

impl ChessScreen {
    pub fn kept_game(&self) -> Option<KeptGame> {
        let entry = self.shelf.entries.get(self.games.selected).filter(|_| !self.shelf.is_famous)?;
        let mut pgn = entry.game.to_pgn();
        // The screen also shows the moves from an illegal one on, which PGN leaves out.
        let result_at = pgn.rfind(entry.game.result()).unwrap_or(pgn.len());
        pgn.insert_str(result_at, &entry.game.unplayed().iter().map(|word| format!("{word} ")).collect::<String>());
        Some(KeptGame { source: self.shelf.name.clone(), pgn })
    }

    pub fn restore(&mut self, kept: &KeptGame) -> Result<()> {
        self.shelf = Shelf::read(&kept.source, Games::new(kept.pgn.as_bytes()))?;
        Ok(())
    }
}
