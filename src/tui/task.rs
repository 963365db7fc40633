//! Work off the drawing thread, where only the latest request matters.

use std::{
    any::Any,
    mem,
    sync::mpsc::{self, Receiver, RecvTimeoutError},
    thread,
    time::{Duration, Instant},
};

/// Work that takes less than this lands in the same frame as the key that asked for it.
const GRACE: Duration = Duration::from_millis(6);

/// A result without its type, so that the channel and the thread are compiled once and not for every `T`.
type Erased = Box<dyn Any + Send>;

struct Job<T> {
    work: Box<dyn FnOnce() -> T + Send>,
    /// How long a frame waits for it.
    grace: Duration,
}

/// One job at a time. A job started meanwhile waits its turn, and makes the running one's result void.
pub struct Task<T> {
    /// Gives the result, and how long it took.
    running: Option<Receiver<(Erased, Duration)>>,
    is_void: bool,
    /// How long the next poll waits for the running job.
    grace: Duration,
    /// The last job was far too slow for its frame, so waiting for the next would only delay each key.
    is_slow: bool,
    next: Option<Job<T>>,
}

impl<T> Default for Task<T> {
    fn default() -> Self {
        Task { running: None, is_void: false, grace: Duration::ZERO, is_slow: false, next: None }
    }
}

impl<T: Send + 'static> Task<T> {
    pub fn start(&mut self, work: impl FnOnce() -> T + Send + 'static) {
        self.queue(Job { work: Box::new(work), grace: GRACE });
    }

    /// Starts a job that no frame waits for.
    pub fn start_unhurried(&mut self, work: impl FnOnce() -> T + Send + 'static) {
        self.queue(Job { work: Box::new(work), grace: Duration::ZERO });
    }

    pub fn cancel(&mut self) {
        (self.is_void, self.next) = (true, None);
    }

    /// Whether a result is still to come.
    pub fn is_busy(&self) -> bool {
        self.next.is_some() || (self.running.is_some() && !self.is_void)
    }

    /// The result of the latest job, once.
    pub fn poll(&mut self) -> Option<T> {
        let (result, took) = match self.running.as_ref()?.recv_timeout(mem::take(&mut self.grace)) {
            Ok(finished) => finished,
            Err(RecvTimeoutError::Timeout) => return None,
            Err(RecvTimeoutError::Disconnected) => panic!("a background job panicked"),
        };
        (self.running, self.is_slow) = (None, took > 2 * GRACE);
        if !self.is_void {
            return Some(*result.downcast().expect("every job of a task gives a `T`"));
        }
        self.launch();
        self.poll()
    }

    fn queue(&mut self, job: Job<T>) {
        (self.is_void, self.next) = (true, Some(job));
        self.launch();
    }

    fn launch(&mut self) {
        if let Some(Job { work, grace }) = self.next.take_if(|_| self.running.is_none()) {
            (self.running, self.is_void) = (Some(spawn_timed(Box::new(|| Box::new(work())))), false);
            self.grace = if self.is_slow { Duration::ZERO } else { grace };
        }
    }
}

fn spawn_timed(work: Box<dyn FnOnce() -> Erased + Send>) -> Receiver<(Erased, Duration)> {
    let (sender, receiver) = mpsc::sync_channel(1);
    thread::spawn(move || {
        let start = Instant::now();
        sender.send((work(), start.elapsed())).is_ok()
    });
    receiver
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finish<T: Send + 'static>(task: &mut Task<T>) -> T {
        std::iter::repeat_with(|| task.poll()).flatten().next().unwrap()
    }

    #[test]
    fn no_frame_waits_for_the_job_after_a_slow_one() {
        let mut task = Task::default();
        task.start(|| thread::sleep(3 * GRACE));
        assert_eq!(task.grace, GRACE);
        finish(&mut task);
        task.start(|| ());
        assert_eq!(task.grace, Duration::ZERO);
    }

    #[test]
    fn only_the_latest_job_gives_its_result() {
        let mut task = Task::default();
        (1..=3).for_each(|number| task.start(move || number));
        assert_eq!(finish(&mut task), 3);
        assert!(!task.is_busy());
    }
}
