//! HTTP adapters over [`bab_service`]. They hold no rule and no SQL.

mod caller;
mod error;
mod guard;
mod limits;
mod mcp;
mod origin;
mod rest;
mod wire;

use std::num::NonZeroU32;
use std::sync::Arc;

use axum::http::HeaderName;
use axum::routing::any;
use axum::{Router, middleware};
use bab_service::Service;
pub use rest::openapi;

#[derive(Clone, Debug)]
pub struct Config {
    /// Where people and agents reach bab, without a trailing slash.
    pub public_origin: Option<String>,
    /// Whether to believe `X-Forwarded-Host` and `X-Forwarded-Proto`.
    pub trusts_proxy: bool,
    /// The header whose last entry is the client's address.
    pub client_address_header: Option<HeaderName>,
    pub max_body_bytes: usize,
    pub requests_per_minute: NonZeroU32,
}

struct App {
    service: Arc<Service>,
    config: Config,
    limits: limits::Limits,
}

type Shared = Arc<App>;

/// Serve it with the peer's `SocketAddr` as connect info.
pub fn router(service: Arc<Service>, config: Config) -> Router {
    let app =
        Arc::new(App { service, limits: limits::Limits::new(config.requests_per_minute), config });
    rest::router()
        .route("/mcp", any(mcp::handle))
        .fallback(error::no_such_route)
        .method_not_allowed_fallback(error::no_such_method)
        .layer(axum::extract::DefaultBodyLimit::disable())
        .layer(middleware::from_fn_with_state(app.clone(), guard::guard))
        .with_state(app)
}
