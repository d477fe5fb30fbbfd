//! `--token`: admits only that token and those that the server issued.
//!
//! **Invariant:** a path is closed unless [`is_open`] names it, so a new route starts closed.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::HeaderMap;
use axum::http::header::COOKIE;
use axum::middleware::Next;
use axum::response::Response;
use minilake_core::{ApiError, ApiResult, Code};
use minilake_services::{is_issued, token_of};
use percent_encoding::percent_decode_str;
use sha2::{Digest, Sha256};

use crate::app::App;
use crate::{body, connect, reply};

/// Operations that a client calls before it has a token, or that check a signature instead.
const OPEN_OPERATIONS: &[&str] = &[
    "HostMetadata.get",
    "MlflowArtifacts.download",
    "MlflowArtifacts.upload",
    "OAuth.create_account_token",
    "OAuth.create_token",
    "OAuth.get_account_authorization_server",
    "OAuth.get_authorization_server",
    "SqlResults.download",
    "SqlStaging.get",
    "SqlStaging.put",
    "SqlStaging.remove",
];
const OPEN_PATHS: &[&str] = &["/", "/ui", "/_minilake/health", "/_minilake/ready"];
/// A browser cannot add a header to a frame or a WebSocket, so JupyterLab's token is a cookie.
const JUPYTER_COOKIE: &str = "minilake_token=";

pub async fn check(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    let Some(expected) = &app.token else { return next.run(request).await };
    let (method, path) = (request.method().as_str(), request.uri().path());
    if is_open(&app, method, path) {
        return next.run(request).await;
    }
    let from_cookie = || path.starts_with("/jupyter").then(|| cookie(request.headers()))?;
    let given = token_of(request.headers()).or_else(from_cookie);
    match admit(&app, expected, given).await {
        Ok(()) => next.run(request).await,
        Err(error) => {
            let is_grpc = connect::is_grpc(request.headers());
            body::discard(request.into_body());
            if is_grpc { connect::refusal(&error) } else { reply::error(&error) }
        }
    }
}

fn is_open(app: &App, method: &str, path: &str) -> bool {
    OPEN_PATHS.contains(&path)
        || path.starts_with("/ui/")
        || app.api.resolve(method, path).is_ok_and(|call| OPEN_OPERATIONS.contains(&&*call.name()))
}

async fn admit(app: &App, expected: &str, given: Option<String>) -> ApiResult<()> {
    let refusal = |message| ApiError::new(Code::Unauthenticated, message);
    let given =
        given.ok_or_else(|| refusal("Credential was not sent. This server has --token."))?;
    // Comparing digests takes the same time however much of the token is right.
    if Sha256::digest(&given) == Sha256::digest(expected) {
        return Ok(());
    }
    let workspace = app.instance.workspace();
    let lookup = tokio::task::spawn_blocking(move || is_issued(&workspace, &given));
    let is_issued = lookup.await.map_err(ApiError::internal)?;
    is_issued.then_some(()).ok_or_else(|| refusal("Invalid access token."))
}

pub fn cookie(headers: &HeaderMap) -> Option<String> {
    let lines = headers.get_all(COOKIE).iter().filter_map(|line| line.to_str().ok());
    let mut cookies = lines.flat_map(|line| line.split(';'));
    let value = cookies.find_map(|cookie| cookie.trim().strip_prefix(JUPYTER_COOKIE))?;
    Some(percent_decode_str(value).decode_utf8().ok()?.into_owned())
}
