//! Carries a Databricks REST call from HTTP to its handler and back.

use std::io::{self, Read};
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::Method;
use axum::http::header::HOST;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use minilake_core::{ApiError, ApiResult, WORKSPACE_ID};
use minilake_services::{Call, Content, Context, Reply, authenticate, has_task_token};
use minilake_warehouse::Workspace;

use crate::app::App;
use crate::listen::Secure;
use crate::{body, reply, stream};

/// Marks the polling of the page at `/ui`, which would crowd the journal and use up fault rules.
const UNLISTED: &str = "x-minilake-unlisted";

pub async fn handle(State(app): State<Arc<App>>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let call = app.api.resolve(head.method.as_str(), head.uri.path());
    if head.method == Method::GET && head.headers.contains_key(UNLISTED) {
        let workspace = app.instance.workspace();
        return answer(app, workspace, call, head, body).await;
    }
    let operation = call.as_ref().ok().map(Call::name);
    let pending = app.journal.begin(&head, operation.as_deref());
    // Taken before a stall or a slow body, so that no call from before a reset lands after it.
    let workspace = app.instance.workspace();
    let mut response = match app.faults.draw(&head.method, head.uri.path(), operation.as_deref()) {
        None => answer(Arc::clone(&app), workspace, call, head, body).await,
        Some(rule) if rule.comes_after_call() => {
            let response = answer(Arc::clone(&app), workspace, call, head, body).await;
            tokio::time::sleep(rule.delay()).await;
            rule.substitute().unwrap_or(response)
        }
        Some(rule) => {
            tokio::time::sleep(rule.delay()).await;
            match rule.substitute() {
                Some(response) => {
                    body::discard(body);
                    response
                }
                None => answer(Arc::clone(&app), workspace, call, head, body).await,
            }
        }
    };
    if operation.is_some_and(|name| name.starts_with("Thrift.")) {
        reply::explain_to_driver(&mut response);
    }
    pending.end(&response);
    response
}

async fn answer(
    app: Arc<App>,
    workspace: Arc<Workspace>,
    call: ApiResult<Call>,
    head: Parts,
    body: Body,
) -> Response {
    let mut response = match run(app, workspace, call, head, body).await {
        Ok(Reply { status, headers, content }) => {
            let body = match content {
                Content::Bytes(bytes) => Body::from(bytes),
                Content::Stream(from) => stream::download(from),
            };
            (status, headers, body).into_response()
        }
        Err(error) => reply::error(&error),
    };
    // Clients that skip host discovery learn the workspace's id from this header.
    response.headers_mut().insert("x-databricks-org-id", WORKSPACE_ID.into());
    response
}

async fn run(
    app: Arc<App>,
    workspace: Arc<Workspace>,
    call: ApiResult<Call>,
    head: Parts,
    body: Body,
) -> ApiResult<Reply> {
    let call = match call {
        Ok(call) => call,
        Err(error) => {
            body::discard(body);
            return Err(error);
        }
    };
    let (whole, mut arriving): (_, Box<dyn Read + Send>) = match call.streams_body() {
        true => (Vec::new(), Box::new(stream::upload(body, call.body_limit()))),
        false => (body::read(body, call.body_limit()).await?, Box::new(io::empty())),
    };
    // The guard has admitted the header, so it is there and is a plain host and port.
    let host = head.headers.get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    let scheme = if head.extensions.get::<Secure>().is_some() { "https" } else { "http" };
    let origin = format!("{scheme}://{host}");

    app.wait_until_ready().await;
    let is_quick = call.is_lookup() && workspace.store().is_free();
    let work = move || {
        let caller = authenticate(&workspace, &call, &head, app.enforce_grants)?;
        let metastore = workspace.metastore().acting_as(caller);
        let cx = Context {
            workspace,
            metastore,
            origin,
            cluster_delays: app.cluster_delays,
            compute: Arc::clone(&app.compute),
            is_task: has_task_token(&head.headers),
            session_timeout: app.session_timeout,
            reveals_secrets: app.reveal_secrets,
        };
        call.run(&cx, &head, &whole, &mut arriving)
    };
    if is_quick {
        // Going to another thread and back would take longer than the work.
        return work();
    }
    // A blocking task runs to its end even if the client leaves, so no write is cut in half.
    tokio::task::spawn_blocking(work).await.map_err(ApiError::internal)?
}
