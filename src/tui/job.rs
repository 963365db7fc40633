//! Work off the drawing thread, and values that such work keeps up to date.

use std::{
    any::Any,
    marker::PhantomData,
    mem,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc::{self, Receiver, RecvTimeoutError, SyncSender},
    },
    thread,
    time::{Duration, Instant},
};

/// Work that takes less than this lands in the same frame as the key that asked for it.
const GRACE: Duration = Duration::from_millis(6);
/// With this many results unread, the work waits for the screen.
const MAX_UNREAD: usize = 256;

/// A result without its type, so that the channel and the thread are compiled once and not for every `T`.
type Erased = Box<dyn Any + Send>;

enum Message {
    Partial(Erased),
    /// With the time that the work took.
    Last(Erased, Duration),
}

struct Sender {
    messages: SyncSender<Message>,
    is_cancelled: Arc<AtomicBool>,
}

/// Lets long work hand over results as it goes, and stop early.
pub struct Reporter<T>(Sender, PhantomData<fn(T)>);

impl<T: Send + 'static> Reporter<T> {
    pub fn send(&self, partial: T) {
        // Nobody listens once the job has been dropped.
        let _ = self.0.messages.send(Message::Partial(Box::new(partial)));
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.is_cancelled.load(Ordering::Relaxed)
    }
}

struct Work {
    run: Box<dyn FnOnce(Sender) -> Erased + Send>,
    /// How long a frame waits for it.
    grace: Duration,
}

struct Running {
    messages: Receiver<Message>,
    is_cancelled: Arc<AtomicBool>,
}

impl Running {
    fn start(work: Work) -> Running {
        let (messages, receiver) = mpsc::sync_channel(MAX_UNREAD);
        let running = Running { messages: receiver, is_cancelled: Arc::default() };
        let sender = Sender { messages: messages.clone(), is_cancelled: Arc::clone(&running.is_cancelled) };
        thread::spawn(move || {
            let start = Instant::now();
            messages.send(Message::Last((work.run)(sender), start.elapsed())).is_ok()
        });
        running
    }

    fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }

    fn is_stale(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.cancel();
    }
}

/// Runs one piece of work at a time. Newer work cancels the older, and starts once that has stopped.
pub struct Job<T> {
    running: Option<Running>,
    next: Option<Work>,
    /// How long the next poll waits for the running work.
    grace: Duration,
    /// The last work was far too slow for its frame, so waiting for the next would only delay each key.
    is_slow: bool,
    result_type: PhantomData<fn() -> T>,
}

impl<T> Default for Job<T> {
    fn default() -> Self {
        Job { running: None, next: None, grace: Duration::ZERO, is_slow: false, result_type: PhantomData }
    }
}

impl<T: Send + 'static> Job<T> {
    /// Starts work that is usually quick, so that the next frame waits a moment for it.
    pub fn spawn(&mut self, work: impl FnOnce() -> T + Send + 'static) {
        self.queue(Work { run: Box::new(|_| Box::new(work())), grace: GRACE });
    }

    /// Starts work that no frame waits for.
    pub fn spawn_background(&mut self, work: impl FnOnce() -> T + Send + 'static) {
        self.queue(Work { run: Box::new(|_| Box::new(work())), grace: Duration::ZERO });
    }

    /// Starts work that may take long, and can send partial results before it returns the last.
    pub fn spawn_reporting(&mut self, work: impl FnOnce(&Reporter<T>) -> T + Send + 'static) {
        let run = |sender| Box::new(work(&Reporter(sender, PhantomData))) as Erased;
        self.queue(Work { run: Box::new(run), grace: GRACE });
    }

    pub fn cancel(&mut self) {
        self.next = None;
        if let Some(running) = &self.running {
            running.cancel();
        }
    }

    /// Whether a result is still to come.
    pub fn is_busy(&self) -> bool {
        self.next.is_some() || self.running.as_ref().is_some_and(|running| !running.is_stale())
    }

    /// The next result of the latest work, if one has arrived.
    pub fn poll(&mut self) -> Option<T> {
        loop {
            let running = self.running.as_ref()?;
            let is_stale = running.is_stale();
            let result = match running.messages.recv_timeout(mem::take(&mut self.grace)) {
                Ok(Message::Partial(result)) => result,
                Ok(Message::Last(result, took)) => {
                    self.running = None;
                    self.is_slow = took > 2 * GRACE;
                    self.start_next();
                    result
                }
                Err(RecvTimeoutError::Timeout) => return None,
                Err(RecvTimeoutError::Disconnected) => panic!("a background job panicked"),
            };
            if !is_stale {
                return Some(*result.downcast().expect("all the work of a job gives a `T`"));
            }
        }
    }

    fn queue(&mut self, work: Work) {
        self.cancel();
        self.next = Some(work);
        self.start_next();
    }

    fn start_next(&mut self) {
        if let Some(work) = self.next.take_if(|_| self.running.is_none()) {
            self.grace = if self.is_slow { Duration::ZERO } else { work.grace };
            self.running = Some(Running::start(work));
        }
    }
}

/// Notices when a key is no longer the one that it was last shown.
pub struct Tracker<K>(Option<K>);

impl<K> Default for Tracker<K> {
    fn default() -> Self {
        Tracker(None)
    }
}

impl<K: PartialEq> Tracker<K> {
    /// The first key counts as a change.
    pub fn has_changed(&mut self, key: K) -> bool {
        let has_changed = !self.is_at(&key);
        self.0 = Some(key);
        has_changed
    }

    pub fn is_at(&self, key: &K) -> bool {
        self.0.as_ref() == Some(key)
    }

    pub fn reset(&mut self) {
        self.0 = None;
    }
}

/// A value that a job computes, and computes again whenever the key that it depends on changes.
pub struct Derived<K, T> {
    key: Tracker<K>,
    job: Job<T>,
    value: Option<T>,
}

impl<K, T> Default for Derived<K, T> {
    fn default() -> Self {
        Derived { key: Tracker::default(), job: Job::default(), value: None }
    }
}

impl<K: PartialEq, T: Send + 'static> Derived<K, T> {
    /// If `key` is new, this drops the value and lets `start` begin the work. It says whether the key was new.
    pub fn refresh(&mut self, key: K, start: impl FnOnce(&mut Job<T>)) -> bool {
        let has_changed = self.key.has_changed(key);
        if has_changed {
            self.value = None;
            self.job.cancel();
            start(&mut self.job);
        }
        has_changed
    }

    /// Drops the value, so that the next refresh computes it whatever the key.
    pub fn reset(&mut self) {
        self.key.reset();
        self.job.cancel();
        self.value = None;
    }

    /// Takes in what has arrived, and says whether the value is new.
    pub fn poll(&mut self) -> bool {
        let Some(latest) = std::iter::from_fn(|| self.job.poll()).last() else { return false };
        self.value = Some(latest);
        true
    }

    /// Polls, and hands the value over to an owner that will change it.
    pub fn take(&mut self) -> Option<T> {
        self.poll();
        self.value.take()
    }

    pub fn get(&self) -> Option<&T> {
        self.value.as_ref()
    }

    pub fn is_for(&self, key: &K) -> bool {
        self.key.is_at(key)
    }

    pub fn is_busy(&self) -> bool {
        self.job.is_busy()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn next_result<T: Send + 'static>(job: &mut Job<T>) -> T {
        std::iter::repeat_with(|| job.poll()).flatten().next().unwrap()
    }

    #[test]
    fn no_frame_waits_for_the_work_after_slow_work() {
        let mut job = Job::default();
        job.spawn(|| thread::sleep(3 * GRACE));
        assert_eq!(job.grace, GRACE);
        next_result(&mut job);
        job.spawn(|| ());
        assert_eq!(job.grace, Duration::ZERO);
    }

    #[test]
    fn newer_work_stops_the_older_and_hides_its_results() {
        let mut job = Job::default();
        job.spawn_reporting(|reporter| {
            while !reporter.is_cancelled() {
                reporter.send(1);
            }
            2
        });
        assert_eq!(next_result(&mut job), 1);
        job.spawn(|| 3);
        job.spawn(|| 4);
        assert_eq!((next_result(&mut job), job.is_busy()), (4, false));
    }

    #[test]
    fn a_derived_value_is_computed_once_for_each_key() {
        let mut square = Derived::default();
        for (number, is_new) in [(2, true), (2, false), (3, true)] {
            assert_eq!(square.refresh(number, |job| job.spawn(move || number * number)), is_new);
            assert_eq!(square.get().is_none(), is_new);
            while square.is_busy() {
                square.poll();
            }
            assert_eq!(square.get(), Some(&(number * number)));
        }
    }
}
