//! The threads that run statements, a bounded number at a time.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use minilake_core::{ApiError, ApiResult, Code};
use minilake_values::{Field, SqlError, SqlResult, Value, Zone};
use parking_lot::{Condvar, Mutex};

use super::history::History;
use super::{Failure, Origin, State, Statement};
use crate::results::ResultSink;
use crate::sql::{Executor, Sink};
use crate::{Delivery, Request, ResultSet};

const MAX_RUNNING: usize = 32;
/// As on Databricks.
const MAX_QUEUED: usize = 1000;
/// The compiler recurses over the tree. Only the pages that it touches cost memory.
const STACK_BYTES: usize = 64 << 20;
/// How long a stop or a reset waits for cancelled work to end.
const GRACE: Duration = Duration::from_secs(3);
/// How long a worker waits for another statement. Starting a thread costs more than a small one.
const LINGER: Duration = Duration::from_secs(1);

pub(super) struct Workers {
    pub executor: Executor,
    pub history: Mutex<History>,
    queue: Mutex<Queue>,
    arrived: Condvar,
    idle: Condvar,
}

pub(super) struct Job {
    pub statement: Arc<Statement>,
    pub request: Request,
    pub delivery: Delivery,
    /// What a session that the statement has to itself starts with.
    pub settings: Vec<(String, String)>,
}

#[derive(Default)]
struct Queue {
    waiting: VecDeque<Job>,
    workers: usize,
    /// Those of the workers that have no job.
    lingering: usize,
    closed: bool,
}

impl Workers {
    pub fn new(executor: Executor) -> Arc<Self> {
        let (history, queue) = Default::default();
        Arc::new(Self { executor, history, queue, arrived: Condvar::new(), idle: Condvar::new() })
    }

    pub fn enqueue(self: &Arc<Self>, job: Job) -> ApiResult<()> {
        let mut queue = self.queue.lock();
        if queue.closed {
            return Err(ApiError::new(Code::InvalidState, "The workspace was reset or stopped."));
        }
        if queue.waiting.len() >= MAX_QUEUED {
            let message = format!("{MAX_QUEUED} statements are already waiting to run.");
            return Err(ApiError::new(Code::InvalidState, message));
        }
        if queue.waiting.len() >= queue.lingering && queue.workers < MAX_RUNNING {
            let workers = Arc::clone(self);
            let worker = thread::Builder::new().name("statement".into()).stack_size(STACK_BYTES);
            worker.spawn(move || workers.work()).map_err(ApiError::internal)?;
            queue.workers += 1;
        }
        self.history.lock().add(&job.statement);
        queue.waiting.push_back(job);
        drop(queue);
        self.arrived.notify_one();
        Ok(())
    }

    /// Ends a job with these rows, in place of running it.
    pub fn record(&self, job: &Job, columns: &[Field], rows: &[Vec<Value>]) {
        self.history.lock().add(&job.statement);
        self.carry_out(Arc::clone(&job.statement), || {
            let storage = self.executor.metastore.storage();
            let mut sink = ResultSink::new(job.delivery, Zone::utc(), storage);
            sink.columns(columns);
            let filled = rows.iter().try_for_each(|row| sink.row(row).map(drop));
            filled.map_err(|error| Failure::new(&error, ""))?;
            sink.finish()
        });
    }

    /// Cancels the statements that are meant, and lets go of those of their results that are lost.
    pub fn end_where(&self, is_meant: impl Fn(&Origin) -> bool, is_lost: fn(&ResultSet) -> bool) {
        let statements = self.history.lock().all();
        for statement in statements.iter().filter(|statement| is_meant(&statement.origin)) {
            statement.cancel();
            if matches!(statement.state(), State::Succeeded(result) if is_lost(&result)) {
                self.history.lock().close(statement);
            }
        }
    }

    pub fn take_no_more(&self) {
        self.queue.lock().closed = true;
        self.arrived.notify_all();
    }

    pub fn wait_until_idle(&self) {
        let mut queue = self.queue.lock();
        self.idle.wait_while_for(&mut queue, |queue| queue.workers > 0, GRACE);
    }

    fn work(&self) {
        while let Some(job) = self.next_job() {
            self.carry_out(Arc::clone(&job.statement), || self.run(job));
        }
    }

    fn carry_out(
        &self,
        statement: Arc<Statement>,
        run: impl FnOnce() -> Result<ResultSet, Failure>,
    ) {
        if statement.start() {
            statement.end(match contain_panic(run) {
                Ok(result) => State::Succeeded(Arc::new(result)),
                Err(failure) => State::Failed(failure),
            });
        }
        self.history.lock().record_end(statement);
    }

    /// A worker that gets none has left.
    fn next_job(&self) -> Option<Job> {
        let mut queue = self.queue.lock();
        queue.lingering += 1;
        self.arrived.wait_while_for(&mut queue, |it| it.waiting.is_empty() && !it.closed, LINGER);
        queue.lingering -= 1;
        let job = queue.waiting.pop_front();
        if job.is_none() {
            queue.workers -= 1;
            self.idle.notify_all();
        }
        job
    }

    fn run(&self, mut job: Job) -> Result<ResultSet, Failure> {
        self.fill(&mut job).map_err(|error| Failure::new(&error, &job.request.text))?.finish()
    }

    fn fill(&self, job: &mut Job) -> SqlResult<ResultSink<'_>> {
        let session = self.executor.session(&job.request)?;
        job.settings.iter().try_for_each(|(key, value)| session.configure(key, value))?;
        let state = session.state();
        job.request.session = Some(session);
        if let Some(timeout) = state.statement_timeout().filter(|timeout| !timeout.is_zero()) {
            job.statement.fail_after(timeout);
        }
        let storage = self.executor.metastore.storage();
        let mut sink = ResultSink::new(job.delivery, state.zone.clone(), storage);
        self.executor.execute(&job.request, &job.statement.cancellation, &mut sink)?;
        Ok(sink)
    }
}

/// A panic fails the statement, not the server.
fn contain_panic<T>(work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("unknown");
        Err(Failure::new(&SqlError::internal(format!("minilake has a bug: {text}.")), ""))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error_with_its_reason() {
        let failure = contain_panic::<()>(|| panic!("index {} is out of range", 3)).unwrap_err();
        assert!(failure.message.starts_with("[INTERNAL_ERROR]"), "{failure:?}");
        assert!(failure.message.contains("index 3 is out of range"), "{failure:?}");
    }
}
