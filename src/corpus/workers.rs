//! A parallel map that keeps its order and holds only a few jobs at once.
//!
//! Jobs and results wait in slots, and the threads pass only slot numbers. That way the threads
//! and channels are compiled once, and not for every kind of job.

use std::{
    collections::VecDeque,
    num::NonZeroUsize,
    ops::RangeInclusive,
    panic::{self, AssertUnwindSafe},
    sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc},
    thread::{self, Scope},
};

/// More threads than this would only cost memory.
const MAX_THREADS: usize = 256;

/// Runs `work` on batches of the items, and hands each result to `consume` in order. `size_of` gives an
/// item's share of a batch. The batches double from the first of `batch_sizes` to the last, so that there can be
/// something to show at once. Returns each worker's state.
pub(crate) fn map_in_batches<T: Send, W: Send, R: Send>(
    threads: NonZeroUsize,
    items: impl Iterator<Item = T>,
    (size_of, batch_sizes): (fn(&T) -> usize, RangeInclusive<usize>),
    new_state: impl Fn() -> W + Sync,
    work: impl Fn(&mut W, Vec<T>) -> R + Sync,
    consume: impl FnMut(R),
) -> Vec<W> {
    let produce = |send: &mut dyn FnMut(Vec<T>)| {
        let mut batch = Vec::new();
        let mut size = 0;
        let mut limit = *batch_sizes.start();
        for item in items {
            size += size_of(&item);
            batch.push(item);
            if size >= limit {
                send(std::mem::take(&mut batch));
                size = 0;
                limit = (2 * limit).min(*batch_sizes.end());
            }
        }
        send(batch);
    };
    map_in_order(threads, produce, new_state, work, consume)
}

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
    let jobs = Slots::new(slot_count(threads));
    let results = Slots::new(slot_count(threads));
    let states = Slots::new(threads);
    let run_job = |worker: usize, slot: usize| {
        let mut state = states.take(worker).unwrap_or_else(&new_state);
        if let Some(job) = jobs.take(slot) {
            results.put(slot, work(&mut state, job));
        }
        states.put(worker, state);
    };
    let mut finish = |slot: usize| {
        if let Some(result) = results.take(slot) {
            consume(result);
        }
    };
    thread::scope(|scope| {
        let mut pool = Pool::new(scope, threads, &run_job);
        produce(&mut |job| {
            jobs.put(pool.free_slot, job);
            pool.submit(&mut finish);
        });
        pool.drain_to(0, &mut finish);
    });
    (0..threads).filter_map(|worker| states.take(worker)).collect()
}

/// Two jobs for each thread, and the one that is being handed in.
fn slot_count(threads: usize) -> usize {
    2 * threads + 1
}

struct Slots<T>(Vec<Mutex<Option<T>>>);

impl<T> Slots<T> {
    fn new(count: usize) -> Self {
        Slots((0..count).map(|_| Mutex::new(None)).collect())
    }

    fn put(&self, slot: usize, value: T) {
        *lock(&self.0[slot]) = Some(value);
    }

    fn take(&self, slot: usize) -> Option<T> {
        lock(&self.0[slot]).take()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A slot that holds a job, and where to say that it holds the result.
type Ticket = (usize, mpsc::SyncSender<thread::Result<usize>>);

/// Threads that start as they are needed, and stop when this is dropped.
struct Pool<'scope, 'env> {
    scope: &'scope Scope<'scope, 'env>,
    threads: usize,
    /// Takes the numbers of a worker and of a slot.
    run_job: &'scope (dyn Fn(usize, usize) + Sync),
    workers: usize,
    tickets: mpsc::Sender<Ticket>,
    queue: Arc<Mutex<mpsc::Receiver<Ticket>>>,
    /// The replies to come, oldest first.
    pending: VecDeque<mpsc::Receiver<thread::Result<usize>>>,
    free_slot: usize,
}

impl<'scope, 'env> Pool<'scope, 'env> {
    fn new(scope: &'scope Scope<'scope, 'env>, threads: usize, run_job: &'scope (dyn Fn(usize, usize) + Sync)) -> Self {
        let (tickets, queue) = mpsc::channel();
        let queue = Arc::new(Mutex::new(queue));
        Pool { scope, threads, run_job, workers: 0, tickets, queue, pending: VecDeque::new(), free_slot: 0 }
    }

    /// Queues the job in the free slot. If that was the last slot, it waits for the oldest job.
    fn submit(&mut self, finish: &mut dyn FnMut(usize)) {
        if self.workers < self.threads {
            self.spawn_worker();
        }
        let (reply, result) = mpsc::sync_channel(1);
        self.tickets.send((self.free_slot, reply)).expect("the pool holds the queue");
        self.pending.push_back(result);
        self.free_slot = (self.free_slot + 1) % slot_count(self.threads);
        self.drain_to(slot_count(self.threads) - 1, finish);
    }

    fn spawn_worker(&mut self) {
        let worker = self.workers;
        let queue = Arc::clone(&self.queue);
        let run_job = self.run_job;
        let next_ticket = move || lock(&queue).recv().ok();
        self.scope.spawn(move || {
            while let Some((slot, reply)) = next_ticket() {
                let outcome = panic::catch_unwind(AssertUnwindSafe(|| run_job(worker, slot)));
                // The receiver is gone only if the caller has panicked.
                let _ = reply.send(outcome.map(|()| slot));
            }
        });
        self.workers += 1;
    }

    /// Waits for the oldest jobs until at most `left` remain. A job's panic is raised again here.
    fn drain_to(&mut self, left: usize, finish: &mut dyn FnMut(usize)) {
        for reply in self.pending.drain(..self.pending.len().saturating_sub(left)) {
            let outcome = reply.recv().expect("a worker answers every ticket");
            finish(outcome.unwrap_or_else(|panic| panic::resume_unwind(panic)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::Cell;

    fn count(threads: usize) -> NonZeroUsize {
        NonZeroUsize::new(threads).unwrap()
    }

    #[test]
    fn every_result_comes_in_order_and_few_jobs_are_held() {
        for (threads, jobs) in [1, 2, 3, 8].into_iter().flat_map(|threads| [0, 1, 5, 300].map(|jobs| (threads, jobs))) {
            let sent = Cell::new(0);
            let mut results = Vec::new();
            let produce = |send: &mut dyn FnMut(usize)| (0..jobs).for_each(|job| send(sent.replace(job + 1)));
            let work = |done: &mut usize, job: usize| {
                // Uneven work, so that later jobs overtake earlier ones.
                (0..job % 7).for_each(|_| thread::yield_now());
                *done += 1;
                job
            };
            let states = map_in_order(count(threads), produce, usize::default, work, |result| {
                assert!(sent.get() - results.len() <= slot_count(threads));
                results.push(result);
            });
            assert_eq!(results, Vec::from_iter(0..jobs));
            assert_eq!(states.iter().sum::<usize>(), jobs);
            assert!(states.len() <= threads);
        }
    }

    #[test]
    fn a_panic_reaches_the_caller_however_many_jobs_fail() {
        for failing in [3..4, 3..100, 99..100] {
            let produce = |send: &mut dyn FnMut(usize)| (0..100).for_each(send);
            let work = |(): &mut (), job| assert!(!failing.contains(&job), "a bad job");
            let panic = panic::catch_unwind(|| map_in_order(count(2), produce, || (), work, drop)).unwrap_err();
            assert_eq!(panic.downcast_ref(), Some(&"a bad job"));
        }
    }
}
