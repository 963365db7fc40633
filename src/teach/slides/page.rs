//! A recorded walk as one page, which steps through it in a browser and needs nothing else.

use super::{
    MAX_DRAWN_LEN, TooLongToDraw,
    forest::{self, Tree},
};
use crate::{Stepper, explain::narrate, model::Pair, text::visible, vocab::Rank};
use serde::Serialize;

const STYLE: &str = include_str!("../../../assets/page/walk.css");
const BODY: &str = include_str!("../../../assets/page/walk.html");
const SCRIPT: &str = include_str!("../../../assets/page/walk.js");

const QUEUE_ROWS: usize = 8;

/// All that the script shows. It has no tokenizer of its own.
#[derive(Serialize)]
struct Recording {
    tokenizer: String,
    trees: Vec<Tree>,
    /// One for each step, from step 0.
    frames: Vec<Frame>,
}

#[derive(Serialize)]
struct Frame {
    sentence: Option<String>,
    waiting: usize,
    queue: Vec<QueueRow>,
    cancelled: Vec<QueueRow>,
}

#[derive(Serialize)]
struct QueueRow {
    rank: Rank,
    pair: String,
    result: String,
    count: usize,
}

impl Frame {
    fn of(walk: &Stepper) -> Frame {
        let row = |pair: &Pair, count| QueueRow {
            rank: pair.rank,
            pair: walk.show_pair(pair),
            result: walk.show(&pair.merged),
            count,
        };
        let step = walk.last_step();
        Frame {
            sentence: step.as_ref().map(|step| narrate(walk, step).to_string()),
            waiting: walk.queue_len(),
            queue: walk.grouped_queue().take(QUEUE_ROWS).map(|(pair, count)| row(&pair, count)).collect(),
            cancelled: step.iter().flat_map(|step| &step.cancelled).map(|pair| row(pair, 1)).collect(),
        }
    }
}

/// An HTML document with the merge trees and the queue at every step. `tokenizer` is the name in its heading.
pub fn page(mut walk: Stepper, tokenizer: &str) -> Result<String, TooLongToDraw> {
    if walk.text().len() > MAX_DRAWN_LEN {
        return Err(TooLongToDraw);
    }
    let trees = forest::grow(&walk);
    let steps = 0..=walk.step_count();
    let frames = steps.map(|step| {
        walk.seek(step);
        Frame::of(&walk)
    });
    let recording = Recording { tokenizer: visible(tokenizer.as_bytes()), trees, frames: frames.collect() };
    // Without `<`, no text can end the element that holds it.
    let json = serde_json::json!(recording).to_string().replace('<', r"\u003c");
    Ok(format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>mergewalk</title>
<style>
{STYLE}</style>
{BODY}<script type="application/json" id="recording">{json}</script>
<script type="module">
{SCRIPT}</script>
</html>
"#
    ))
}
