//! Work off the drawing thread, where only the latest request matters.

use std::{
    sync::mpsc::{self, Receiver, RecvTimeoutError},
    thread,
    time::Duration,
};

/// Work that takes less than this lands in the same frame as the key that asked for it.
const GRACE: Duration = Duration::from_millis(6);

type Job<T> = Box<dyn FnOnce() -> T + Send>;

/// One job at a time. A job started meanwhile waits its turn, and makes the running one's result void.
pub struct Task<T> {
    running: Option<Receiver<T>>,
    is_void: bool,
    /// Whether the running job has had its moment of being waited for.
    was_awaited: bool,
    next: Option<Job<T>>,
}

impl<T> Default for Task<T> {
    fn default() -> Self {
        Task { running: None, is_void: false, was_awaited: false, next: None }
    }
}

impl<T: Send + 'static> Task<T> {
    pub fn start(&mut self, job: impl FnOnce() -> T + Send + 'static) {
        self.cancel();
        self.next = Some(Box::new(job));
        self.launch();
    }

    /// Starts a job that no frame waits for.
    pub fn start_unhurried(&mut self, job: impl FnOnce() -> T + Send + 'static) {
        self.start(job);
        self.was_awaited = true;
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
        let patience = if std::mem::replace(&mut self.was_awaited, true) { Duration::ZERO } else { GRACE };
        let result = match self.running.as_ref()?.recv_timeout(patience) {
            Ok(result) => result,
            Err(RecvTimeoutError::Timeout) => return None,
            Err(RecvTimeoutError::Disconnected) => panic!("a background job panicked"),
        };
        self.running = None;
        if !self.is_void {
            return Some(result);
        }
        self.launch();
        self.poll()
    }

    fn launch(&mut self) {
        if let Some(job) = self.next.take_if(|_| self.running.is_none()) {
            let (sender, receiver) = mpsc::sync_channel(1);
            thread::spawn(move || sender.send(job()).is_ok());
            (self.running, self.is_void, self.was_awaited) = (Some(receiver), false, false);
        }
    }
}
