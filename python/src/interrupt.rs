//! Runs long computations without the GIL, so that Ctrl-C can cancel them.
//!
//! Python handles signals only when its main thread polls for them. So either the computation
//! polls, through [`SignalWatcher`], or the main thread polls while another thread computes.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use headward::Cancel;
use pyo3::prelude::*;

use crate::errors::InternalError;

const SIGNAL_POLL_INTERVAL: Duration = Duration::from_millis(50);
const STACK_BYTES: usize = 8 << 20;

/// Cancels a task on the calling thread when a signal handler raises. Sending a sentence to another
/// thread would take as long as parsing it.
#[derive(Debug)]
pub struct SignalWatcher(Mutex<(Instant, PyResult<()>)>);

impl SignalWatcher {
    pub fn run_task<T: Send>(py: Python, task: impl FnOnce(Arc<Self>) -> T + Send) -> PyResult<T> {
        let watcher = Arc::new(Self(Mutex::new((Instant::now(), Ok(())))));
        let result = py.detach(|| task(watcher.clone()));
        let (_, signal_result) = &mut *watcher.0.lock().unwrap_or_else(PoisonError::into_inner);
        std::mem::replace(signal_result, Ok(())).map(|()| result)
    }
}

impl Cancel for SignalWatcher {
    fn is_cancelled(&self) -> bool {
        let (last_check, signal_result) =
            &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if signal_result.is_ok() && last_check.elapsed() > SIGNAL_POLL_INTERVAL {
            // A daemon thread may still be parsing while the interpreter shuts down.
            *signal_result = Python::try_attach(|py| py.check_signals()).unwrap_or(Ok(()));
            *last_check = Instant::now();
        }
        signal_result.is_err()
    }
}

/// A thread that sends results. Dropping this sets the thread's cancellation flag.
pub struct BackgroundTask<T> {
    results: Mutex<Receiver<T>>,
    cancel: Arc<AtomicBool>,
}

impl<T: Send + 'static> BackgroundTask<T> {
    pub fn start(
        task: impl FnOnce(mpsc::Sender<T>, Arc<AtomicBool>) + Send + 'static,
    ) -> PyResult<Self> {
        let (sender, results) = mpsc::channel();
        let cancel = Arc::new(AtomicBool::new(false));
        let cancel_flag = cancel.clone();
        std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn(move || task(sender, cancel_flag))?;
        Ok(Self { results: Mutex::new(results), cancel })
    }

    /// Returns the next result without blocking. It keeps the GIL, which takes milliseconds to regain
    /// from a busy thread.
    pub fn try_receive(&self) -> Option<T> {
        self.lock_results().try_recv().ok()
    }

    fn lock_results(&self) -> MutexGuard<'_, Receiver<T>> {
        self.results.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn receive(&self, py: Python) -> PyResult<T> {
        loop {
            py.check_signals()?;
            match py.detach(|| self.lock_results().recv_timeout(SIGNAL_POLL_INTERVAL)) {
                Ok(result) => return Ok(result),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(InternalError::new_err("a background thread panicked"));
                }
            }
        }
    }
}

impl<T> Drop for BackgroundTask<T> {
    fn drop(&mut self) {
        self.cancel.store(true, Ordering::Relaxed);
    }
}

/// Runs `task`, whose cancellation flag is set if the caller is interrupted.
pub fn run_interruptibly<T: Send + 'static>(
    py: Python,
    task: impl FnOnce(Arc<AtomicBool>) -> T + Send + 'static,
) -> PyResult<T> {
    // After an interruption the receiver is closed, so sending may fail.
    BackgroundTask::start(|sender, cancel| drop(sender.send(task(cancel))))?.receive(py)
}
