//! A parallel map over a stream that preserves order and uses bounded memory.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use crate::error::{Error, ErrorKind, Result};

/// The number of results that each thread may buffer behind one slow input. The slowest sentences
/// of a corpus take about a thousand times as long as the median.
const MAX_PENDING_PER_THREAD: usize = 1024;

/// Exceeds the core count of any machine. More threads would only exhaust the process table.
const MAX_THREADS: usize = 1024;

/// The stack size of a main thread, so that no input succeeds with one job and overflows with two.
pub const STACK_BYTES: usize = 8 << 20;

/// Returns the number of available cores, which is the default number of jobs.
pub fn all_cores() -> NonZeroUsize {
    std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
}

/// Applies `map` to each of `inputs` on `jobs` threads. Each thread has one `create_state()`.
///
/// `sink` receives the results in input order, each as soon as it and all earlier ones are ready,
/// even while `inputs` blocks. The first error of `sink` stops the run and is returned.
pub fn parallel_map_ordered<I, S, T: Send>(
    jobs: NonZeroUsize,
    inputs: impl Iterator<Item = I> + Send,
    create_state: impl Fn() -> S + Sync,
    map: impl Fn(&mut S, I) -> T + Sync,
    sink: impl FnMut(T) -> Result<()> + Send,
) -> Result<()> {
    let jobs = jobs.get().min(inputs.size_hint().1.unwrap_or(usize::MAX)).clamp(1, MAX_THREADS);
    let inputs = Mutex::new(inputs.fuse().enumerate());
    let output =
        Mutex::new(OrderedOutput { sink, next_index: 0, pending: BTreeMap::new(), error: None });
    let output_advanced = Condvar::new();
    let run = || {
        let _guard = PanicGuard(|| {
            lock(&output).error =
                Some(Error::new("a worker thread panicked").with_kind(ErrorKind::Internal));
            output_advanced.notify_all();
        });
        let mut state = None;
        loop {
            let Some((index, input)) = lock(&inputs).next() else { return };
            let result = map(state.get_or_insert_with(&create_state), input);
            let mut output = lock(&output);
            let is_buffer_full = |output: &mut OrderedOutput<_, _>| {
                output.error.is_none() && output.pending.len() / jobs >= MAX_PENDING_PER_THREAD
            };
            let was_buffer_full = is_buffer_full(&mut output);
            output.push_result(index, result);
            if was_buffer_full {
                output_advanced.notify_all();
            }
            let output = output_advanced.wait_while(output, is_buffer_full);
            if output.unwrap_or_else(PoisonError::into_inner).error.is_some() {
                return;
            }
        }
    };
    run_on_threads(jobs, &run);
    lock(&output).error.take().map_or(Ok(()), Err)
}

/// Calls `run` on `thread_count` threads, including this one. It is not generic, so that the code
/// that spawns threads is compiled once.
fn run_on_threads(thread_count: usize, run: &(dyn Fn() + Sync)) {
    std::thread::scope(|scope| {
        for _ in 1..thread_count {
            // The results do not depend on the number of threads, so a failure is not an error.
            if std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, run).is_err()
            {
                break;
            }
        }
        run();
    });
}

struct OrderedOutput<F, T> {
    sink: F,
    next_index: usize,
    pending: BTreeMap<usize, T>,
    error: Option<Error>,
}

impl<F: FnMut(T) -> Result<()>, T> OrderedOutput<F, T> {
    fn push_result(&mut self, index: usize, result: T) {
        self.pending.insert(index, result);
        while self.error.is_none()
            && let Some(result) = self.pending.remove(&self.next_index)
        {
            self.error = (self.sink)(result).err();
            self.next_index += 1;
        }
    }
}

/// Calls its function during a panic, so that other threads do not wait for the missing result.
struct PanicGuard<F: Fn()>(F);

impl<F: Fn()> Drop for PanicGuard<F> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0();
        }
    }
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
