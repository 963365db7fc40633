//! Takes the parts of a text as they are found, and gives their ids to the sink a batch at a time.

use super::{IdSink, Outcome, batch::Batch, key::Stage};
use crate::{
    pipeline::split::{Ends, Scanner},
    text::{BLOCK_LEN, LEAD_BYTES, Places, accelerated},
};

impl<'a> IdSink<'a> {
    /// Appends the ids of `text`, which `cut` cuts into parts from its start to its end.
    #[inline(always)]
    pub(super) fn in_parts(&mut self, text: &[u8], cut: impl FnOnce(&mut Parts<'_, 'a>) -> Outcome) -> Outcome {
        let mut batch = self.memory.batches.pop().unwrap_or_default();
        batch.rewind();
        let mut parts = Parts { sink: self, text, batch };
        let outcome = accelerated(
            #[inline(always)]
            || cut(&mut parts),
        );
        let outcome = outcome.and_then(|()| parts.look_up(true));
        parts.sink.memory.batches.push(parts.batch);
        outcome
    }
}

/// A text that is being cut into parts.
pub(super) struct Parts<'s, 'a> {
    sink: &'s mut IdSink<'a>,
    text: &'s [u8],
    batch: Box<Batch>,
}

impl Parts<'_, '_> {
    /// Where the next part starts.
    pub fn end(&self) -> usize {
        self.batch.end()
    }

    /// Adds the pieces up to the end of `text`, which is the whole text or a start of it.
    #[inline(always)]
    pub fn scan(&mut self, scanner: Scanner, text: &str) -> Outcome {
        let mut next = scanner.next_ends(text, self.text, self.end());
        while let Some(Ends { places: ends, is_ascii_block }) = next {
            // A block ahead, so that its long chain of bit operations overlaps with the loop over this one.
            next = scanner.next_ends(text, self.text, ends.last().unwrap_or(text.len()));
            match ends.bits {
                _ if is_ascii_block => self.end_at(ends, Stage::PIECE)?,
                1 => self.end_piece_at(ends.origin)?,
                _ => self.end_pieces_at(ends)?,
            }
        }
        Ok(())
    }

    /// Adds a part up to each of `ends`.
    #[inline(always)]
    pub fn end_at(&mut self, ends: Places, stage: Stage) -> Outcome {
        self.extend(ends, |_| stage)
    }

    #[inline(always)]
    fn extend(&mut self, ends: Places, stage_at: impl Fn(usize) -> Stage) -> Outcome {
        self.batch.extend(self.sink.memory.cache.sets(), self.text, ends, stage_at);
        if self.batch.has_room() { Ok(()) } else { self.look_up(false) }
    }

    /// Adds the pieces of a block that starts with one, in fragments where they have safe cut points.
    #[inline(always)]
    fn end_pieces_at(&mut self, ends: Places) -> Outcome {
        let leads = Places::in_block(LEAD_BYTES, self.text, ends.origin..ends.last().unwrap_or(ends.origin));
        let inner = Places { bits: leads.bits & !(ends.bits | 1), ..leads };
        let cut_points = self.sink.cut_points_for(inner.len() * '中'.len_utf8());
        let cuts = if let Some(cut_points) = cut_points { cut_points.among(inner, self.text).bits } else { 0 };
        let bits = ends.bits | cuts;
        // The carry of the addition moves from each cut on to the end of the part after it.
        let fragments = cuts | (!bits).wrapping_add(cuts << 1) & bits;
        self.extend(
            Places { bits, ..ends },
            |bit| if fragments >> bit & 1 == 1 { Stage::FRAGMENT } else { Stage::PIECE },
        )
    }

    /// Adds a piece up to `end`, in fragments if it has safe cut points.
    #[inline(always)]
    pub fn end_piece_at(&mut self, end: usize) -> Outcome {
        let start = self.end();
        if let Some(cut_points) =
            (!self.text[start..end].is_ascii()).then(|| self.sink.cut_points_for(end - start)).flatten()
        {
            for origin in (start + 1..end).step_by(BLOCK_LEN) {
                self.end_at(cut_points.in_block(self.text, origin..end), Stage::FRAGMENT)?;
            }
        }
        // A piece with a safe cut point is no token, so it cannot have been one to take whole.
        self.end_at(Places::only(end), if self.end() == start { Stage::PIECE } else { Stage::FRAGMENT })
    }

    #[inline(never)]
    fn look_up(&mut self, is_last: bool) -> Outcome {
        let Parts { sink, text, batch } = self;
        accelerated(
            #[inline(always)]
            || batch.look_up(sink.memory.cache.sets(), text),
        );
        if !is_last && !batch.is_full() {
            return Ok(());
        }
        let (found, misses) = batch.results();
        if !misses.is_empty() {
            sink.memory.miss_encoder.admit(&sink.tokenizer.model, &mut sink.memory.cache, text, misses);
        }
        let mut done = 0;
        for miss in misses {
            sink.ids.extend_from_slice(&found[std::mem::replace(&mut done, miss.found_before)..miss.found_before]);
            let bytes = &text[miss.range.clone()];
            sink.cached(miss.key, bytes, |sink| sink.encode_from(miss.stage, bytes))?;
        }
        sink.ids.extend_from_slice(&found[done..]);
        batch.forget_results();
        Ok(())
    }
}
