//! A workspace's statements and sessions: it takes them, and remembers how each statement ended.

mod history;
mod origin;
mod sessions;
mod statement;
mod workers;

use std::cmp::Reverse;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use minilake_core::{ApiError, ApiResult, Clock, Code, Ids};
use minilake_syntax::MAX_STATEMENT_BYTES;
use minilake_values::{Field, Value};

pub use self::origin::{Origin, Tag, parse_tags};
pub use self::sessions::Client;
use self::sessions::Sessions;
pub use self::statement::{Failure, Progress, State, Statement};
use self::workers::{Job, Workers};
use crate::links::Signer;
use crate::sql::Executor;
use crate::{
    Checked, Compute, Delivery, Format, Link, Request, ResultSet, SqlSession, StagingLink, Ticket,
    tokens,
};

const MAX_TAGS: usize = 20;
const MAX_TAG_CHARS: usize = 128;

pub struct Statements {
    workers: Arc<Workers>,
    sessions: Arc<Sessions>,
    signer: Signer,
    submitted: AtomicU64,
    ids: Ids,
}

/// A statement to run, and what to do with its rows.
#[derive(Debug, Default)]
pub struct Submission {
    pub request: Request,
    pub delivery: Delivery,
    /// From [`Statements::open_session`].
    pub session_id: Option<String>,
    pub tags: Vec<Tag>,
}

impl Statements {
    /// Queues a statement and returns at once.
    pub fn submit(&self, compute: Compute, submission: Submission) -> ApiResult<Arc<Statement>> {
        self.warm_up();
        let Compute { warehouse_id, settings, cluster_conf: _ } = compute;
        let mut job = self.admit(warehouse_id, submission)?;
        if job.request.session.is_none() {
            job.settings = settings;
        }
        let statement = Arc::clone(&job.statement);
        self.workers.enqueue(job)?;
        Ok(statement)
    }

    /// What running a statement would fail with, as far as that shows without running it.
    pub fn check(&self, request: &Request) -> Result<Checked, Failure> {
        self.workers.executor.check(request).map_err(|error| Failure::new(&error, &request.text))
    }

    /// A statement that ends at once, with rows that its caller has worked out.
    pub fn record(
        &self,
        warehouse_id: &str,
        submission: Submission,
        columns: &[Field],
        rows: &[Vec<Value>],
    ) -> ApiResult<Arc<Statement>> {
        let job = self.admit(warehouse_id.into(), submission)?;
        self.workers.record(&job, columns, rows);
        Ok(job.statement)
    }

    /// Asking for a statement counts as using its session.
    pub fn get(&self, id: &str) -> ApiResult<Arc<Statement>> {
        let missing =
            || ApiError::new(Code::NotFound, format!("The statement {id} was not found."));
        let statement = self.workers.history.lock().get(id).ok_or_else(missing)?;
        if let Some(session_id) = &statement.origin.session_id {
            self.sessions.keep_alive(session_id);
        }
        Ok(statement)
    }

    /// Every statement that is remembered, newest first.
    pub fn history(&self) -> Vec<Arc<Statement>> {
        let mut statements = self.workers.history.lock().all();
        statements.sort_unstable_by_key(|statement| Reverse(statement.origin.sequence));
        statements
    }

    /// Cancels a statement that is still running, and frees the result of one that has ended.
    pub fn close_statement(&self, id: &str) -> ApiResult<()> {
        let statement = self.get(id)?;
        statement.close();
        self.workers.history.lock().close(&statement);
        Ok(())
    }

    /// Gives the new session's id. Its own `settings` outrank those of the warehouse.
    pub fn open_session(
        &self,
        compute: Compute,
        client: &Client,
        session: SqlSession,
        settings: impl IntoIterator<Item = (String, String)>,
    ) -> ApiResult<String> {
        self.warm_up();
        let Compute { warehouse_id, settings: inherited, cluster_conf } = compute;
        let session = session.of_driver(&client.origin, &self.signer, cluster_conf);
        for (key, value) in inherited.into_iter().chain(settings) {
            session.configure(&key, &value).map_err(minilake_catalog::CatalogError::Sql)?;
        }
        let id = self.ids.uuid();
        self.sessions.open(&id, &warehouse_id, client, session)?;
        Ok(id)
    }

    /// Fails unless the session is open, on this warehouse, and this user's.
    pub fn session(
        &self,
        id: &str,
        warehouse_id: &str,
        user_id: &str,
    ) -> ApiResult<Arc<SqlSession>> {
        self.sessions.enter(id, warehouse_id, user_id)
    }

    pub fn session_count(&self, warehouse_id: &str) -> usize {
        self.sessions.count_on(warehouse_id)
    }

    /// Cancels the session's statements. Results that are ready can still be fetched, except
    /// Thrift's, whose handles need the session.
    pub fn close_session(&self, id: &str) -> ApiResult<()> {
        self.sessions.close(id)?;
        self.workers.end_where(|origin| origin.session_id.as_deref() == Some(id), needs_session);
        Ok(())
    }

    /// Closes the sessions and cancels the statements of a warehouse or a cluster.
    pub fn end_on_warehouse(&self, id: &str) {
        self.sessions.close_on(|warehouse_id| warehouse_id == id);
        self.workers.end_where(|origin| origin.warehouse_id == id, needs_session);
    }

    /// A new link, which is good for a quarter of an hour.
    pub fn link(&self, statement_id: &str, chunk_index: i64) -> Link {
        self.signer.sign(statement_id, chunk_index, self.clock().now_millis())
    }

    /// The statement that a link leads to, if the link is one of ours and has not expired.
    pub fn follow(&self, link: &Link) -> ApiResult<Arc<Statement>> {
        self.signer.check(link, self.clock().now_millis())?;
        self.get(&link.statement_id)
    }

    /// What the link of a `PUT`, `GET` or `REMOVE` allows, if it was made for that `operation`.
    pub fn redeem(&self, operation: &str, link: &StagingLink) -> ApiResult<Ticket> {
        self.signer.redeem(operation, link, self.clock().now_millis())
    }

    pub(crate) fn new(executor: Executor, ids: Ids) -> Self {
        let (workers, signer) = (Workers::new(executor), Signer { secret: ids.uuid() });
        let (sessions, submitted) = (Sessions::new(&workers), AtomicU64::default());
        Self { workers, sessions, signer, submitted, ids }
    }

    /// Statements are likely to follow.
    pub(crate) fn warm_up(&self) {
        self.workers.executor.engine.warm_up();
    }

    /// Cancels every statement and takes no more.
    pub(crate) fn close(&self) {
        self.workers.take_no_more();
        self.sessions.close_on(|_| true);
        self.workers.end_where(|_| true, |_| false);
    }

    pub(crate) fn wait_until_idle(&self) {
        self.workers.wait_until_idle();
    }

    fn admit(&self, warehouse_id: String, submission: Submission) -> ApiResult<Job> {
        let Submission { mut request, delivery, session_id, mut tags } = submission;
        if request.text.len() > MAX_STATEMENT_BYTES {
            return Err(ApiError::invalid("statement must not be longer than 16 MiB."));
        }
        check_tags(&tags)?;
        if let Some(id) = &session_id {
            request.session = Some(self.sessions.enter(id, &warehouse_id, &request.caller.id)?);
        }
        if let Some(session) = &request.session {
            add_session_tags(session, &mut tags);
        }
        let origin = Origin {
            sequence: self.submitted.fetch_add(1, Ordering::Relaxed),
            warehouse_id,
            user_id: request.caller.id.clone(),
            user_name: request.caller.name.clone(),
            session_id,
            text: origin::kept_text(&request.text),
            verb: tokens::verb(&request.text),
            tags,
        };
        let statement = Arc::new(Statement::new(self.ids.uuid(), origin, self.clock().clone()));
        Ok(Job { statement, request, delivery, settings: Vec::new() })
    }

    fn clock(&self) -> &Clock {
        &self.workers.executor.clock
    }
}

fn needs_session(result: &ResultSet) -> bool {
    matches!(result.format, Format::Batches(_))
}

fn check_tags(tags: &[Tag]) -> ApiResult<()> {
    if tags.len() > MAX_TAGS || !tags.iter().all(is_valid) {
        return Err(ApiError::invalid(format!(
            "query_tags may hold {MAX_TAGS} tags. Each needs a key, and a key or a value has at \
             most {MAX_TAG_CHARS} characters."
        )));
    }
    Ok(())
}

fn is_valid((key, value): &Tag) -> bool {
    !key.is_empty() && value.iter().chain([key]).all(|text| text.chars().count() <= MAX_TAG_CHARS)
}

/// A statement's own tag outranks the session's.
fn add_session_tags(session: &SqlSession, tags: &mut Vec<Tag>) {
    let state = session.state();
    let setting = state.settings.get("query_tags").map_or("", String::as_str);
    for tag in parse_tags(setting).into_iter().filter(is_valid).take(MAX_TAGS) {
        if tags.iter().all(|(key, _)| *key != tag.0) {
            tags.push(tag);
        }
    }
}
