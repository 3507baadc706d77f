//! Runs work in parallel, within `--jobs` and what make's or Cargo's jobserver allows.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError, mpsc};
use std::thread;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// LLVM recurses on the depth of its input.
const STACK_BYTES: usize = 256 << 20;

static JOBSERVER: LazyLock<Option<jobserver::Client>> = LazyLock::new(|| {
    // SAFETY: the descriptors that the environment names were inherited, and nothing else here uses
    // them. `from_env_ext` checks that they are pipes.
    unsafe { jobserver::Client::from_env_ext(true) }.client.ok()
});

#[derive(Clone, Copy)]
pub struct Jobs {
    limit: usize,
    jobserver: Option<&'static jobserver::Client>,
    shows_progress: bool,
    /// How long one stage may take over one program, if the user has said.
    pub compile_seconds: Option<u32>,
}

impl Jobs {
    /// Call this before opening files, whose descriptors could be taken for a jobserver's.
    pub fn new(limit: Option<NonZeroUsize>, shows_progress: bool) -> Self {
        let limit = limit.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
        Self { limit, jobserver: JOBSERVER.as_ref(), shows_progress, compile_seconds: None }
    }

    /// The results in the order of `items`. After an error, no further item is started.
    pub fn map<T: Sync, R: Send + Sync>(
        &self,
        stage: &'static str,
        items: &[T],
        work: impl Fn(&T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let progress = self.progress_bar(stage, items.len())?;
        let results: Vec<OnceLock<Result<R>>> = items.iter().map(|_| OnceLock::new()).collect();
        let next = AtomicUsize::new(0);
        let drain = || {
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some(item) = items.get(index) else { break };
                if results[index].get_or_init(|| work(item)).is_err() {
                    next.store(items.len(), Ordering::Relaxed);
                }
                progress.inc(1);
            }
        };
        self.run(self.limit.min(items.len()).saturating_sub(1), &drain)?;
        results.into_iter().map_while(OnceLock::into_inner).collect()
    }

    /// Runs `drain` on one thread at once, and on up to `extra` more as the jobserver grants them.
    fn run(&self, extra: usize, drain: &(impl Fn() + Sync)) -> Result<()> {
        let (grant, grants) = mpsc::channel();
        let grants = Mutex::new(grants);
        let helper = match self.jobserver {
            Some(client) => {
                Some(client.clone().into_helper_thread(move |token| drop(grant.send(token.ok())))?)
            }
            None => {
                (0..extra).for_each(move |_| drop(grant.send(None)));
                None
            }
        };
        thread::scope(|scope| {
            let worker = || thread::Builder::new().stack_size(STACK_BYTES);
            // The helper ends with the first worker, which releases those that were never granted a token.
            let helper = helper.inspect(|helper| (0..extra).for_each(|_| helper.request_token()));
            worker().spawn_scoped(scope, move || {
                let _helper = helper;
                drain();
            })?;
            for _ in 0..extra {
                worker().spawn_scoped(scope, || {
                    let token = grants.lock().unwrap_or_else(PoisonError::into_inner).recv();
                    if token.is_ok() {
                        drain();
                    }
                })?;
            }
            Ok(())
        })
    }

    /// It draws only on a terminal.
    fn progress_bar(&self, stage: &'static str, length: usize) -> Result<ProgressBar> {
        if !self.shows_progress {
            return Ok(ProgressBar::hidden());
        }
        let style = ProgressStyle::with_template("{msg:>10} [{bar:30}] {pos}/{len} {elapsed}")?;
        let bar = ProgressBar::new(length as u64).with_style(style.progress_chars("=> "));
        let bar = bar.with_message(stage).with_finish(ProgressFinish::AndClear);
        bar.tick();
        Ok(bar)
    }
}
