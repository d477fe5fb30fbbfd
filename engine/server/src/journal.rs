//! The last API calls, for `/_minilake/requests`.
//!
//! **Invariant:** it is bounded, and holds no secret: no header but the client's name, no body, no
//! credential from a query string, and no message that could quote a credential.

use std::collections::VecDeque;
use std::time::Instant;

use axum::http::header::USER_AGENT;
use axum::http::request::Parts;
use axum::response::Response;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Serialize;

use crate::listen::HangUp;
use crate::reply::ErrorBody;

pub const MAX_ENTRIES: usize = 1000;
const MAX_CHARS: usize = 500;
/// A query key or an operation whose name has one of these may carry a secret.
const SENSITIVE: [&str; 7] =
    ["secret", "token", "password", "credential", "sig", "auth", "connection"];
/// The secrets API takes `string_value` and `bytes_value` from the query too.
const SENSITIVE_KEY_END: &str = "value";

#[derive(Default)]
pub struct Journal(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    last_id: u64,
    /// How often it was cleared.
    era: u64,
    kept: VecDeque<Entry>,
}

/// An API call that has ended.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Entry {
    /// Grows with each call, across resets too.
    pub id: u64,
    /// When it arrived, in milliseconds since 1970.
    time: i64,
    method: String,
    path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    query: Option<String>,
    /// 0 if the connection ended without an answer.
    pub status: u16,
    duration_ms: f64,
    /// Such as `Jobs.create`, if it is implemented.
    #[serde(skip_serializing_if = "Option::is_none")]
    operation: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error_code: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    user_agent: Option<String>,
}

/// Joins the journal when dropped, so that a call whose client left is there too. One that began
/// before the journal was cleared is forgotten with the rest.
pub struct Pending<'a> {
    journal: &'a Journal,
    entry: Option<Entry>,
    started: Instant,
    era: u64,
}

impl Journal {
    pub fn begin(&self, head: &Parts, operation: Option<&str>) -> Pending<'_> {
        let entry = Entry {
            id: 0,
            time: jiff::Timestamp::now().as_millisecond(),
            method: shortened(head.method.as_str()),
            path: shortened(head.uri.path()),
            query: head.uri.query().map(|query| shortened(&without_secrets(query))),
            status: 0,
            duration_ms: 0.0,
            operation: operation.map(Into::into),
            error_code: None,
            message: None,
            user_agent: head.headers.get(USER_AGENT).and_then(|v| v.to_str().ok()).map(shortened),
        };
        let era = self.0.lock().era;
        Pending { journal: self, entry: Some(entry), started: Instant::now(), era }
    }

    /// The newest `limit` of the entries that `is_wanted` picks, oldest first.
    pub fn newest(&self, limit: usize, is_wanted: impl Fn(&Entry) -> bool) -> Vec<Entry> {
        let entries = self.0.lock();
        let wanted = entries.kept.iter().rev().filter(|entry| is_wanted(entry));
        let mut newest: Vec<_> = wanted.take(limit).cloned().collect();
        newest.reverse();
        newest
    }

    pub fn clear(&self) {
        let mut entries = self.0.lock();
        entries.kept.clear();
        entries.era += 1;
    }
}

impl Pending<'_> {
    pub fn end(mut self, response: &Response) {
        let is_sent = response.extensions().get::<HangUp>().is_none();
        let Some(entry) = self.entry.as_mut().filter(|_| is_sent) else { return };
        entry.status = response.status().as_u16();
        if let Some(ErrorBody { error_code, message }) = response.extensions().get() {
            // Only the refusal of a value quotes one.
            let may_quote =
                entry.status == 400 && entry.operation.as_deref().is_some_and(is_sensitive);
            entry.message = (!may_quote).then(|| shortened(message));
            entry.error_code = Some(error_code.clone());
        }
    }
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        let Some(entry) = self.entry.take() else { return };
        let duration_ms = self.started.elapsed().as_micros() as f64 / 1000.0;
        let mut entries = self.journal.0.lock();
        if entries.era != self.era {
            return;
        }
        if entries.kept.len() == MAX_ENTRIES {
            entries.kept.pop_front();
        }
        entries.last_id += 1;
        let id = entries.last_id;
        entries.kept.push_back(Entry { id, duration_ms, ..entry });
    }
}

fn without_secrets(query: &str) -> String {
    let pairs = query.split('&').map(|pair| match form_urlencoded::parse(pair.as_bytes()).next() {
        Some((key, _)) if is_sensitive(&key) || key.ends_with(SENSITIVE_KEY_END) => {
            format!("{}=REDACTED", pair.split('=').next().unwrap_or_default())
        }
        _ => pair.to_owned(),
    });
    pairs.collect::<Vec<_>>().join("&")
}

fn is_sensitive(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    SENSITIVE.iter().any(|word| name.contains(word))
}

fn shortened(text: &str) -> String {
    format!("{text:.MAX_CHARS$}")
}
