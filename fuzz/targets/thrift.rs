//! Any bytes as a Thrift call, decoded and answered by a real workspace.
//!
//! No mutation would find a live handle, so two marks in the input are replaced by those of a new
//! session, and of a statement that it has run.

#![no_main]

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use libfuzzer_sys::fuzz_target;
use minilake_thrift::{Call, Endpoint};
use minilake_warehouse::{
    Batching, Client, Compute, Dialect, Instance, NativeTypes, Request, Settings, SqlSession,
    Statements, Submission, run_script,
};
use uuid::Uuid;

const SESSION_MARK: &[u8; 16] = b"SESSION-HANDLE-0";
const STATEMENT_MARK: &[u8; 16] = b"STATEMENT-HANDLE";
const ENDPOINT: &str = "fuzz";
const CALLS_PER_WORKSPACE: usize = 2000;
const TABLE: &str = "CREATE TABLE t (id INT NOT NULL PRIMARY KEY, name STRING)";
const QUERY: &str = "VALUES (1, 'a', 1.5, array(1), DATE'2020-01-01'), (2, NULL, NULL, NULL, NULL)";

static CALLS: AtomicUsize = AtomicUsize::new(0);
static INSTANCE: LazyLock<Instance> = LazyLock::new(|| {
    let settings = Settings {
        data_dir: None,
        persist: false,
        allowed: Vec::new(),
        dialect: Dialect::Databricks,
        memory_limit: 512 << 20,
        will_be_filled: false,
    };
    Instance::open(settings).expect("a workspace")
});

fuzz_target!(|message: &[u8]| {
    if Call::decode(message).is_ok() {
        answer(message);
    }
});

fn answer(message: &[u8]) {
    if CALLS.fetch_add(1, Ordering::Relaxed).is_multiple_of(CALLS_PER_WORKSPACE) {
        INSTANCE.reset(None, &|_| Ok(()), |_| ()).expect("a reset");
        run_script(&INSTANCE.workspace(), "table", TABLE).expect("a table");
    }
    let workspace = INSTANCE.workspace();
    let (statements, metastore) = (workspace.statements(), workspace.metastore());
    let client = Client {
        user_id: metastore.caller().id.clone(),
        origin: "http://127.0.0.1".into(),
        idle_timeout: Duration::from_secs(60),
    };
    // A query may rightly run for ever.
    let timeout = [("statement_timeout".into(), "1".into())];
    let session = statements.open_session(compute(), &client, SqlSession::new(None, None), timeout);
    let session = session.expect("a session");

    let mut message = message.to_vec();
    replace(&mut message, SESSION_MARK, || session.clone());
    let is_arrow = message.len().is_multiple_of(2);
    replace(&mut message, STATEMENT_MARK, || run_query(statements, &session, is_arrow));
    let start = &|| Ok(compute());
    let endpoint = Endpoint { id: ENDPOINT, start, client, statements, metastore };
    if let Ok(call) = Call::decode(&message) {
        call.answer(&endpoint).expect("a call that decodes gets a reply");
    }
    statements.end_on_warehouse(ENDPOINT);
}

fn compute() -> Compute {
    Compute::of_cluster(ENDPOINT, Default::default())
}

fn run_query(statements: &Statements, session: &str, is_arrow: bool) -> String {
    let arrow = Batching::Arrow { native: NativeTypes::default(), lz4: true };
    let submission = Submission {
        request: Request { text: QUERY.into(), ..Request::default() },
        delivery: if is_arrow { arrow } else { Batching::Columns }.into(),
        session_id: Some(session.into()),
        tags: Vec::new(),
    };
    let statement = statements.submit(compute(), submission).expect("a statement");
    statement.wait(Duration::from_secs(5));
    statement.id().into()
}

fn replace(message: &mut [u8], mark: &[u8; 16], id: impl FnOnce() -> String) {
    if let Some(at) = message.windows(mark.len()).position(|bytes| bytes == mark) {
        let id = Uuid::parse_str(&id()).expect("ids are UUIDs");
        message[at..at + mark.len()].copy_from_slice(id.as_bytes());
    }
}
