//! One line on stderr per request.
//!
//! A line holds no header and no query string, which is where tokens travel. A thread of its own
//! writes it, so a pipe that nobody reads costs lines and never stalls a request.

use std::io::{self, Write};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::response::Response;

const MAX_WAITING_LINES: usize = 4096;
const MAX_REQUEST_CHARS: usize = 500;
/// Waking the writer for each line would cost a busy server a tenth of its time.
const GATHER_TIME: Duration = Duration::from_millis(5);
const FLUSH_TIME: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub struct Log(SyncSender<String>, Lines);

/// Which requests get a line.
#[derive(Clone, Copy, PartialEq)]
pub enum Lines {
    All,
    /// For when stderr is mostly another program's.
    NotImplemented,
}

/// Disconnects when the writing thread ends.
pub struct Writer(Receiver<()>);

pub fn start(wanted: Lines) -> io::Result<(Log, Writer)> {
    let (sender, lines) = mpsc::sync_channel::<String>(MAX_WAITING_LINES);
    let (alive, ended) = mpsc::channel();
    thread::Builder::new().name("log".into()).spawn(move || {
        while let Ok(mut text) = lines.recv() {
            thread::sleep(GATHER_TIME);
            text.extend(lines.try_iter().take(MAX_WAITING_LINES));
            // A closed stderr is no reason to stop serving.
            let _ = io::stderr().write_all(text.as_bytes());
        }
        drop(alive);
    })?;
    Ok((Log(sender, wanted), Writer(ended)))
}

impl Writer {
    /// Waits briefly for the last lines, once every [`Log`] is dropped.
    pub fn finish(self) {
        let _ = self.0.recv_timeout(FLUSH_TIME);
    }
}

pub async fn record(State(log): State<Log>, request: Request, next: Next) -> Response {
    let text = format!("{} {}", request.method(), request.uri().path());
    let text = text.escape_default().take(MAX_REQUEST_CHARS).collect();
    let mut entry = Entry { log, request: text, started: Instant::now(), status: None };
    let response = next.run(request).await;
    entry.status.replace(response.status());
    response
}

/// Written when dropped, so that a request whose client left has its line too.
struct Entry {
    log: Log,
    request: String,
    started: Instant,
    status: Option<StatusCode>,
}

impl Drop for Entry {
    fn drop(&mut self) {
        if self.log.1 == Lines::NotImplemented && self.status != Some(StatusCode::NOT_IMPLEMENTED) {
            return;
        }
        let status = self.status.as_ref().map_or("abandoned", StatusCode::as_str);
        let (now, milliseconds) = (jiff::Timestamp::now(), self.started.elapsed().as_millis());
        let _ =
            self.log.0.try_send(format!("{now:.3} {} {status} {milliseconds}ms\n", self.request));
    }
}
