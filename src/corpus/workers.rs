//! A parallel map that keeps its order and holds only a few jobs at once.

use std::{
    collections::VecDeque,
    num::NonZeroUsize,
    sync::{Mutex, PoisonError, mpsc},
    thread,
};

/// More threads than this would only cost memory.
const MAX_THREADS: usize = 256;

/// Runs `work` on each job that `produce` sends, and hands the results to `consume` in order.
/// Both of those run on the calling thread. Returns each worker's state.
pub(crate) fn map_in_order<J: Send, W: Send, R: Send>(
    threads: NonZeroUsize,
    produce: impl FnOnce(&mut dyn FnMut(J)),
    new_state: impl Fn() -> W + Sync,
    work: impl Fn(&mut W, J) -> R + Sync,
    mut consume: impl FnMut(R),
) -> Vec<W> {
    let threads = threads.get().min(MAX_THREADS);
    if threads == 1 {
        let mut state = new_state();
        produce(&mut |job| consume(work(&mut state, job)));
        return vec![state];
    }
    let (jobs, queue) = mpsc::channel::<(J, mpsc::SyncSender<R>)>();
    let queue = Mutex::new(queue);
    let next_job = || queue.lock().unwrap_or_else(PoisonError::into_inner).recv().ok();
    let run_worker = || {
        let mut state = None;
        while let Some((job, reply)) = next_job() {
            // The receiver is gone only if the caller has panicked.
            let _ = reply.send(work(state.get_or_insert_with(&new_state), job));
        }
        state
    };
    thread::scope(|scope| {
        let (mut workers, mut pending) = (Vec::new(), VecDeque::<mpsc::Receiver<R>>::new());
        // A worker's panic shows here as a missing reply, and is raised again when it is joined.
        let mut finish = |reply: mpsc::Receiver<R>| reply.recv().into_iter().for_each(&mut consume);
        produce(&mut |job| {
            if workers.len() < threads {
                workers.push(scope.spawn(run_worker));
            }
            let (reply, result) = mpsc::sync_channel(1);
            pending.extend(jobs.send((job, reply)).ok().map(|()| result));
            if pending.len() > 2 * threads {
                pending.pop_front().into_iter().for_each(&mut finish);
            }
        });
        drop(jobs);
        pending.into_iter().for_each(finish);
        workers
            .into_iter()
            .filter_map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}
