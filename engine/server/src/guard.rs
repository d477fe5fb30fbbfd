//! Refuses requests that a foreign web page could have sent.
//!
//! The server has no password, and a browser lets any page talk to loopback. Such a page gives
//! itself away by its `Origin`, or, if its own name resolves to loopback, by the `Host`. A script
//! or an image that it embeds is fetched without an `Origin`, but the browser marks it as cross-site.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::HeaderMap;
use axum::http::header::{HOST, ORIGIN};
use axum::middleware::Next;
use axum::response::Response;
use minilake_core::{ApiError, ApiResult, Code};

use crate::{body, reply};

/// The names that are accepted besides the loopback ones, on any port.
pub struct AllowedHosts(pub Vec<String>);

pub async fn check(
    State(allowed): State<Arc<AllowedHosts>>,
    request: Request,
    next: Next,
) -> Response {
    match allowed.admit(&request) {
        Ok(()) => next.run(request).await,
        Err(error) => {
            body::discard(request.into_body());
            reply::error(&error)
        }
    }
}

/// A name from the command line, in the form that [`AllowedHosts`] holds.
pub fn configured_host(text: &str) -> Option<String> {
    text.parse::<IpAddr>().map(|address| address.to_string()).ok().or_else(|| host_of(text))
}

impl AllowedHosts {
    fn admit(&self, request: &Request) -> ApiResult<()> {
        let values = |name| {
            let values = request.headers().get_all(name).iter();
            values.map(|value| String::from_utf8_lossy(value.as_bytes()))
        };
        if !request.headers().contains_key(HOST) {
            return Err(ApiError::new(Code::PermissionDenied, "The request has no Host header."));
        }
        // A request line with a whole URL names a host too.
        let target = request.uri().authority().map(|authority| authority.as_str().into());
        if let Some(host) = values(HOST).chain(target).find(|host| !self.allows(host)) {
            return Err(foreign("Host", &host));
        }
        match values(ORIGIN).find(|origin| !self.allows_origin(origin)) {
            Some(origin) => Err(foreign("Origin", &origin)),
            None if is_embedded_elsewhere(request.headers()) => {
                let message = "A page of another site cannot embed what this server holds.";
                Err(ApiError::new(Code::PermissionDenied, message))
            }
            None => Ok(()),
        }
    }

    /// Sandboxed frames and local files send `null`, which has no scheme and is refused.
    fn allows_origin(&self, origin: &str) -> bool {
        matches!(origin.split_once("://"), Some(("http" | "https", host)) if self.allows(host))
    }

    fn allows(&self, authority: &str) -> bool {
        host_of(authority).is_some_and(|host| {
            let address = host.parse::<IpAddr>();
            let is_loopback = address.is_ok_and(|address| address.to_canonical().is_loopback());
            is_loopback || host == "localhost" || self.0.contains(&host)
        })
    }
}

/// Following a link from another site is fine: that site sees nothing of the answer.
fn is_embedded_elsewhere(headers: &HeaderMap) -> bool {
    let has = |name: &str, value: &str| headers.get(name).is_some_and(|found| found == value);
    has("sec-fetch-site", "cross-site")
        && has("sec-fetch-mode", "no-cors")
        && !headers.contains_key(ORIGIN)
}

/// The host of `host[:port]`, in one spelling. Anything else, a user or a path for one, is `None`.
fn host_of(authority: &str) -> Option<String> {
    let host = match authority.rsplit_once(':') {
        Some((host, port)) if port.parse::<u16>().is_ok() => host,
        _ => authority,
    };
    if let Some(address) = host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        return Some(IpAddr::V6(address.parse().ok()?).to_string());
    }
    let name = host.strip_suffix('.').unwrap_or(host);
    let is_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte));
    (is_name && !name.is_empty()).then(|| name.to_ascii_lowercase())
}

fn foreign(header: &str, value: &str) -> ApiError {
    let message = format!(
        "The {header} '{value:.300}' is not allowed. To trust a name, start minilake with \
         --allow-host or MINILAKE_ALLOW_HOSTS."
    );
    ApiError::new(Code::PermissionDenied, message)
}
