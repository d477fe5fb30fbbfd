//! Takes a request to its handler, and says which operations have one.
//!
//! **Invariant:** an operation's coverage is what calling it gives. Both ask for the handler of
//! its route, so operations that share a route share a status. `tests/rest/test_coverage.py`
//! calls them all.

mod authentication;
mod context;
mod exchange;
pub(crate) mod limits;
pub(crate) mod mask;
mod records;
mod registry;
mod routes;
pub(crate) mod wire;

use std::io::Read;
use std::panic::{AssertUnwindSafe, catch_unwind};

use http::request::Parts;
use minilake_core::{ApiError, ApiResult, Code};
use minilake_generated::{OPERATIONS, Operation, RawRequest};

pub(crate) use authentication::basic_credentials;
pub use authentication::{authenticate, caller_of, has_task_token, is_issued, token_of};
pub use context::Context;
pub use exchange::{Content, Reply};
pub(crate) use exchange::{Incoming, decode, header};
pub(crate) use records::{Record, record};
pub use registry::Fidelity;
use registry::{Handler, Run};
pub(crate) use registry::{Registry, refuse_if_set};
use routes::Match;

/// The Databricks REST API, without a server.
pub struct Api {
    registry: Registry,
}

/// An operation and how far it is implemented. Without a fidelity it answers 501.
pub struct Covered {
    pub operation: &'static Operation,
    pub fidelity: Option<Fidelity>,
}

/// A request that has found its handler, and waits for its body.
pub struct Call {
    handler: Handler,
    path_parameters: Vec<(&'static str, String)>,
}

impl Default for Api {
    fn default() -> Self {
        let mut registry = Registry::new();
        crate::register(&mut registry);
        Self { registry }
    }
}

const LOOKUPS: [(&str, &str); 7] = [
    ("Catalogs", "get"),
    ("CurrentUser", "me"),
    ("Functions", "get"),
    ("HostMetadata", "get"),
    ("Schemas", "get"),
    ("Volumes", "read"),
    ("Warehouses", "get"),
];

impl Api {
    /// `path` is as sent: percent-encoded, without the query.
    pub fn resolve(&self, method: &str, path: &str) -> ApiResult<Call> {
        let Some(found) = self.registry.routes.find(method, path) else {
            return Err(unknown_route(method, path));
        };
        let Some(handler) = self.registry.handler(found.route) else {
            return Err(not_implemented(method, path, &found));
        };
        let path_parameters = found.parameters(&handler.operation.route)?;
        Ok(Call { handler: handler.clone(), path_parameters })
    }

    /// The [name](Call::name) of each operation that has a handler.
    pub fn served(&self) -> impl Iterator<Item = String> {
        self.registry.handlers.values().map(Handler::name)
    }

    /// Every operation of the specs and the overlay.
    pub fn coverage(&self) -> impl Iterator<Item = Covered> {
        OPERATIONS.iter().enumerate().map(|(row, operation)| {
            let handler = self.registry.handler(self.registry.routes.route_of(row));
            Covered { operation, fidelity: handler.map(|handler| handler.fidelity) }
        })
    }
}

impl Call {
    /// Such as `Jobs.create`.
    pub fn name(&self) -> String {
        self.handler.name()
    }

    /// In bytes.
    pub fn body_limit(&self) -> usize {
        self.handler.operation.body_limit
    }

    /// Whether the handler reads the body as it arrives. Any other is run once it is all there.
    pub fn streams_body(&self) -> bool {
        matches!(self.handler.run, Run::Streamed(_))
    }

    /// Whether it only reads a few records, and so waits for nothing but the store.
    pub fn is_lookup(&self) -> bool {
        let id = self.handler.operation.id;
        LOOKUPS.contains(&(id.service, id.name))
    }

    /// Runs the handler with whichever body it asks for. It may block, and SQL needs a large stack.
    pub fn run(
        &self,
        cx: &Context,
        head: &Parts,
        body: &[u8],
        stream: &mut dyn Read,
    ) -> ApiResult<Reply> {
        let query = head.uri.query().unwrap_or_default();
        let raw = RawRequest { path_parameters: &self.path_parameters, query, body };
        crate::access::authorize(cx, self.handler.operation, &raw)?;
        contain_panic(|| match &self.handler.run {
            Run::Json(run) => Ok(Reply::bytes("application/json", run(cx, &raw)?)),
            Run::Untyped(run) => run(cx, &raw),
            Run::Streamed(run) => run(cx, &raw, &head.headers, stream),
        })
    }
}

fn not_implemented(method: &str, path: &str, found: &Match) -> ApiError {
    let id = found.operation().id;
    ApiError::not_implemented(format!("{method} {path} ({}.{})", id.service, id.name))
}

fn unknown_route(method: &str, path: &str) -> ApiError {
    // Clients take 404 to mean that a resource is gone, and Databricks may well have the route.
    if path == "/api" || path.starts_with("/api/") {
        ApiError::not_implemented(format!("{method} {path}, which is not in its specs"))
    } else {
        ApiError::new(Code::EndpointNotFound, format!("No endpoint found for {method} {path}."))
    }
}

fn contain_panic<T>(work: impl FnOnce() -> ApiResult<T>) -> ApiResult<T> {
    // Unwinding rolls back an open transaction, so the workspace stays usable.
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let reason = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no reason given");
        Err(ApiError::internal(format!("This request hit a bug in minilake: {reason}")))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error_with_its_reason() {
        let error = contain_panic::<()>(|| panic!("index {} is out of range", 3)).unwrap_err();
        assert_eq!(error.code, Code::InternalError);
        assert!(error.message.ends_with("index 3 is out of range"), "{error}");
    }
}
