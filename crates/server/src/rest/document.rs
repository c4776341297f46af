//! What the OpenAPI document says of all routes alike.

use utoipa::OpenApi;
use utoipa::openapi::path::Operation;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{self, Content, PathItem, Ref, ResponseBuilder};

use crate::error::ErrorBody;

#[derive(OpenApi)]
#[openapi(
    info(
        title = "bab",
        description = "Shared memory and mailbox for an organisation's AI agents.",
        license(name = "Apache-2.0", identifier = "Apache-2.0"),
    ),
    components(schemas(ErrorBody)),
    security(("token" = [])),
)]
struct Skeleton;

pub fn skeleton() -> openapi::OpenApi {
    let mut document = Skeleton::openapi();
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("token", bearer);
    document
}

pub fn complete(mut document: openapi::OpenApi) -> openapi::OpenApi {
    let error = |description| {
        let content = Content::new(Some(Ref::from_schema_name("Error")));
        ResponseBuilder::new().description(description).content("application/json", content).build()
    };
    for (_, operation) in document.paths.paths.values_mut().flat_map(operations) {
        let responses = &mut operation.responses.responses;
        responses.insert("4XX".into(), error("Refused. `error` names the cause.").into());
        responses.insert("5XX".into(), error("A 503 can be retried after `Retry-After`.").into());
    }
    document
}

pub fn operations(item: &mut PathItem) -> impl Iterator<Item = (&'static str, &mut Operation)> {
    let PathItem { get, post, put, patch, delete, .. } = item;
    [("GET", get), ("POST", post), ("PUT", put), ("PATCH", patch), ("DELETE", delete)]
        .into_iter()
        .filter_map(|(method, operation)| Some((method, operation.as_mut()?)))
}
