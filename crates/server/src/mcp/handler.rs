//! The server's side of the protocol, for one request.

use std::sync::{Arc, OnceLock};

use axum::http::StatusCode;
use bab_domain::{Actor, text};
use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock,
    Implementation, ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
    Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::json;

use super::catalogue::{ToolList, ToolName};
use crate::error::{ApiError, Result};
use crate::wire::person::Claim;
use crate::wire::{self, Object};
use crate::{Shared, guard};

const TOOL_LIST_LASTS_MS: u64 = 3_600_000;

pub struct Conversation {
    pub app: Shared,
    pub actor: Actor,
    pub origin: String,
    pub tools: ToolList,
    pub request_id: String,
    /// Set when a tool finds the database away, which the HTTP status must then show.
    pub outage: OnceLock<ApiError>,
}

impl Conversation {
    async fn call(&self, tool: ToolName, mut arguments: Object) -> Result<String> {
        tool.unwrap_strings(&mut arguments);
        match tool {
            ToolName::Identify => self.identify(&wire::read(arguments)?),
            ToolName::Search => self.search(wire::read(arguments)?).await,
            ToolName::Learn => self.learn(wire::read(arguments)?).await,
            ToolName::React => {
                self.react(wire::read(arguments.clone())?, wire::read(arguments)?).await
            }
        }
    }

    fn identify(&self, claim: &Claim) -> Result<String> {
        self.app.service.identify(&self.actor, claim.email.as_deref(), claim.name.as_deref())?;
        let person = &self.actor.person;
        let identity = json!({ "email": person.email, "name": person.name });
        Ok(json!({ "identifiedAs": identity, "remembered": "token" }).to_string())
    }

    fn instructions(&self) -> String {
        let memories = include_str!("instructions/memories.md");
        match self.tools {
            ToolList::Lean => memories.to_owned(),
            _ => format!("{memories}{}", include_str!("instructions/colleagues.md")),
        }
    }
}

#[derive(Clone)]
pub struct Handler(pub Arc<Conversation>);

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("bab", env!("CARGO_PKG_VERSION")))
            .with_instructions(self.0.instructions())
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        ToolName::parse(name).map(|tool| tool.definition().clone())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let mut list = ListToolsResult::with_all_items(self.0.tools.definitions());
        (list.ttl_ms, list.cache_scope) = (Some(TOOL_LIST_LASTS_MS), Some(CacheScope::Private));
        Ok(list)
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = ToolName::parse(&request.name) else {
            let message = format!("unknown tool {}", text::quote(&request.name));
            return Err(ErrorData::invalid_params(message, None));
        };
        let call = self.0.call(tool, request.arguments.unwrap_or_default());
        let outcome =
            guard::under_request_id(self.0.request_id.clone(), guard::survive_panic(call));
        let result = match outcome.await.flatten() {
            Ok(text) => {
                let mut result = CallToolResult::success(vec![ContentBlock::text(text)]);
                result.is_error = None;
                result
            }
            Err(error) => {
                let result = CallToolResult::error(vec![ContentBlock::text(&error.body.error)]);
                if error.status == StatusCode::SERVICE_UNAVAILABLE {
                    self.0.outage.get_or_init(|| error);
                }
                result
            }
        };
        Ok(result.into())
    }
}
