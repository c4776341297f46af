//! `wait` on the inbox.

use futures_util::future::join_all;
use serde_json::json;

use crate::support::{TestApp, assert_includes, eventually};

/// Until this many requests have come in, and none of them is in the database any more.
async fn until_waiting(app: &TestApp, requests: usize) {
    let busy = "SELECT pid::text FROM pg_stat_activity
        WHERE datname = current_database() AND usename = 'runtime' AND state <> 'idle'";
    eventually("all wait, holding no connection", async || {
        app.service.flush().await;
        let seen =
            app.database.column("SELECT path FROM bab.audit_log WHERE path LIKE '%inbox%'").await;
        seen.len() >= requests && app.database.column(busy).await.is_empty()
    })
    .await;
}

#[tokio::test]
async fn more_agents_than_connections_wait_and_each_wakes_for_its_own_message() {
    let app = TestApp::start().await;
    let sender = app.member("ana").await.at(&app.replica().await.url);
    let mut waiting = Vec::new();
    for number in 0..30 {
        let agent = app.member(&format!("p{number}")).await;
        waiting.push(tokio::spawn(
            async move { agent.tool("bab_inbox", json!({ "wait": 50 })).await },
        ));
    }
    until_waiting(&app, 30).await;
    assert!(!waiting.iter().any(tokio::task::JoinHandle::is_finished));

    for number in 0..30 {
        sender.write_to(&format!("p{number}"), &format!("For {number}")).await;
    }

    for (number, inbox) in join_all(waiting).await.into_iter().enumerate() {
        assert_includes(
            &inbox.unwrap()["threads"],
            &json!([{ "lastMessage": { "body": format!("For {number}") } }]),
        );
    }
}

#[tokio::test]
async fn a_wait_ends_with_its_time_or_at_once_if_something_is_unread() {
    let [ana, ben] = TestApp::start().await.members(["ana", "ben"]).await;
    assert_eq!(ben.get("/api/inbox?wait=0.05").await.ok()["threads"], json!([]));
    ana.write_to("ben", "Hello").await;
    assert_eq!(ben.tool("bab_inbox", json!({ "wait": "1e9" })).await["total"], 1);
}

#[tokio::test]
async fn waiting_on_one_thread_ignores_the_others() {
    let app = TestApp::start().await;
    let [ana, ben] = app.members(["ana", "ben"]).await;
    let thread = ana.write_to("ben", "Question").await;
    let arguments = json!({ "threadId": thread, "wait": 50 });
    let waiting = tokio::spawn(async move { ana.tool("bab_inbox", arguments).await });
    until_waiting(&app, 1).await;

    ben.write_to("ana", "Something else").await;
    ben.post("/api/messages", json!({ "threadId": thread, "body": "Answer" })).await.ok();

    assert_includes(
        &waiting.await.unwrap()["messages"],
        &json!([{ "body": "Question" }, { "body": "Answer" }]),
    );
}

#[tokio::test]
async fn a_token_that_is_revoked_meanwhile_gets_no_message() {
    let app = TestApp::start().await;
    let [ana, ben] = app.members(["ana", "ben"]).await;
    let token = ben.token.clone();
    let waiting = tokio::spawn(async move { ben.get("/api/inbox?wait=50").await });
    until_waiting(&app, 1).await;

    app.service.revoke_token("acme", &token).await.unwrap();
    ana.write_to("ben", "Secret").await;

    waiting.await.unwrap().refused(401, "revoked");
}

#[tokio::test]
async fn a_revoked_token_that_is_still_cached_cannot_start_waiting() {
    let app = TestApp::start().await;
    let ana = app.member("ana").await;
    let other_replica = app.replica().await;
    ana.get("/api/me").await.ok();
    other_replica.service.revoke_token("acme", &ana.token).await.unwrap();
    ana.get("/api/inbox?wait=5").await.refused(401, "revoked");
}

#[tokio::test]
async fn waiting_calls_are_capped_in_number_and_size() {
    let app = TestApp::start_with(|config| config.wait_caps.per_person = 1).await;
    let ana = app.member("ana").await;
    let waiter = ana.clone();
    tokio::spawn(async move { waiter.get("/api/inbox?wait=50").await });
    until_waiting(&app, 1).await;

    ana.tool_refuses("bab_inbox", json!({ "wait": 1 }), "waiting calls open").await;
    ana.get("/api/inbox").await.ok();
    let padded = json!({ "name": "bab_inbox", "arguments": { "padding": "x".repeat(70_000) } });
    ana.rpc("tools/call", padded).await.refused(413, "bab_inbox");
}

#[tokio::test]
async fn an_agent_that_hangs_up_stops_waiting_and_reads_nothing() {
    let app = TestApp::start_with(|config| config.wait_caps.per_person = 1).await;
    let [ana, ben] = app.members(["ana", "ben"]).await;
    let thread = ana.write_to("ben", "Question").await;
    let (waiter, arguments) = (ana.clone(), json!({ "threadId": thread, "wait": 50 }));
    let waiting = tokio::spawn(async move { waiter.tool("bab_inbox", arguments).await });
    until_waiting(&app, 1).await;

    waiting.abort();
    let slot_is_free = async || ana.get("/api/inbox?wait=0.001").await.status == 200;
    let freed = eventually("its slot is free", slot_is_free);
    tokio::time::timeout(std::time::Duration::from_secs(40), freed)
        .await
        .expect("before its wait is over");
    ben.post("/api/messages", json!({ "threadId": thread, "body": "Answer" })).await.ok();

    assert_eq!(ana.get("/api/me").await.ok()["counts"]["unreadMessages"], 1);
}
