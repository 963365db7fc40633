//! Takes the parts of a text as they are found, and gives their ids to the sink a batch at a time.

use super::{IdSink, Outcome, batch::Batch, key::Stage};
use crate::{
    pipeline::split::Scanner,
    text::{BLOCK_LEN, Places, accelerated},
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
        while let Some(ends) = next {
            // A block ahead, so that its long chain of bit operations overlaps with the loop over this one.
            next = scanner.next_ends(text, self.text, ends.last().unwrap_or(text.len()));
            match ends.bits {
                1 => self.end_piece_at(ends.origin)?,
                _ => self.end_at(ends, Stage::PIECE)?,
            }
        }
        Ok(())
    }

    /// Adds a part up to each of `ends`.
    #[inline(always)]
    pub fn end_at(&mut self, ends: Places, stage: Stage) -> Outcome {
        self.batch.extend(self.sink.memory.cache.sets(), self.text, ends, stage);
        if self.batch.has_room() { Ok(()) } else { self.look_up(false) }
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
