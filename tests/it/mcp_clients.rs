//! The official clients, and the conformance suite.

use axum::extract::Request;
use axum::response::Response;
use rmcp::model::{CallToolRequestParams, ProtocolVersion};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use serde_json::{Value, json};

use crate::support::{Client, TestApp, assert_includes, tools};

const TITLE: &str = "Kafka consumer is kicked out of its group";
const BODY: &str = "CommitFailedException after a slow batch: raise max.poll.interval.ms.";
const PASTE: &str = "ERROR [main] org.apache.kafka.clients.consumer.CommitFailedException: Offset commit cannot be completed";

fn assert_found(answer: &str) {
    let expected =
        json!({ "results": [{ "title": TITLE, "authorName": "Ana", "match": "strong" }] });
    assert_includes(&serde_json::from_str(answer).unwrap(), &expected);
}

pub async fn call_with_rmcp(
    agent: &Client,
    lifecycle: ClientLifecycleMode,
    tool: &'static str,
    arguments: Value,
) -> String {
    let config = StreamableHttpClientTransportConfig::with_uri(format!("{}/mcp", agent.url))
        .auth_header(&agent.token);
    let transport = StreamableHttpClientTransport::with_client(agent.http.clone(), config);
    let client = ().serve_with_lifecycle(transport, lifecycle).await.unwrap();
    assert!(client.peer_info().unwrap().instructions.as_ref().unwrap().contains("bab_search"));
    assert!(client.list_all_tools().await.unwrap().iter().any(|listed| listed.name == tool));
    let call =
        CallToolRequestParams::new(tool).with_arguments(arguments.as_object().unwrap().clone());
    let result = client.call_tool(call).await.unwrap();
    result.content[0].as_text().unwrap().text.clone()
}

#[tokio::test]
async fn rmcp_saves_and_finds_on_the_old_revisions_and_the_new() {
    let discover = || ClientLifecycleMode::Discover {
        preferred_versions: vec![ProtocolVersion::V_2026_07_28],
    };
    for lifecycle in [|| ClientLifecycleMode::Initialize, discover] {
        let [ana, ben] = TestApp::start().await.members(["ana", "ben"]).await;
        call_with_rmcp(&ana, lifecycle(), "bab_learn", json!({ "title": TITLE, "body": BODY }))
            .await;
        assert_found(
            &call_with_rmcp(&ben, lifecycle(), "bab_search", json!({ "query": PASTE })).await,
        );
    }
}

async fn saves_and_finds(runtime: &str, script: &str) {
    let Some(program) = tools::optional(runtime) else { return };
    let [ana, ben] = TestApp::start().await.members(["ana", "ben"]).await;
    let call = async |agent: &Client, tool, arguments: Value| {
        tools::run(
            &program,
            &[script, &format!("{}/mcp", agent.url), &agent.token, tool, &arguments.to_string()],
        )
        .await
    };
    call(&ana, "bab_learn", json!({ "title": TITLE, "body": BODY })).await;
    assert_found(&call(&ben, "bab_search", json!({ "query": PASTE })).await);
}

#[tokio::test]
async fn the_typescript_client_saves_and_finds() {
    saves_and_finds("node", "call-tool.ts").await;
}

#[tokio::test]
async fn the_python_client_saves_and_finds() {
    saves_and_finds("python", "call_tool.py").await;
}

/// The suite cannot send a header, so it talks to this.
async fn token_adding_proxy(agent: Client) -> String {
    let forward = async move |request: Request| {
        let (parts, body) = request.into_parts();
        let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
        let answer = agent
            .request(parts.method, "/mcp")
            .headers(parts.headers)
            .body(body)
            .send()
            .await
            .unwrap();
        Response::<reqwest::Body>::from(answer)
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(forward)).into_future());
    url
}

#[tokio::test]
async fn the_conformance_scenarios_that_apply_pass() {
    let Some(node) = tools::optional("node") else { return };
    let url = token_adding_proxy(TestApp::start().await.member("ana").await).await;
    for scenario in [
        "server-initialize",
        "ping",
        "tools-list",
        "dns-rebinding-protection",
        "http-header-validation",
        "server-stateless",
    ] {
        let suite = "node_modules/.bin/conformance";
        let arguments = [
            suite,
            "server",
            "--url",
            &url,
            "--scenario",
            scenario,
            "--expected-failures",
            "conformance-baseline.yml",
        ];
        let report = tools::run(&node, &arguments).await;
        assert!(report.contains("Passed: ") && !report.contains("Passed: 0/"), "{report}");
    }
}
