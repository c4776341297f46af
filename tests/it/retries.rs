//! `Idempotency-Key`.

use chrono::TimeDelta;
use futures_util::future::join_all;
use reqwest::Method;
use serde_json::json;

use crate::support::{Client, Reply, TestApp};

const DRAFT: &str = r#"{"title":"A note","body":"Text","confirmNotDuplicate":true}"#;

async fn send(caller: &Client, key: &str, path: &str, body: &str) -> Reply {
    Reply::to(
        caller
            .request(Method::POST, path)
            .header("idempotency-key", key.as_bytes())
            .body(body.to_owned()),
    )
    .await
}

fn is_replay(reply: &Reply) -> bool {
    reply.headers.get("idempotent-replayed").is_some_and(|value| value == "true")
}

#[tokio::test]
async fn a_retry_gets_the_first_answer_for_24_hours() {
    let app = TestApp::start().await;
    let [ana, ben] = app.members(["ana", "ben"]).await;
    let first = send(&ana, "k", "/api/learnings", DRAFT).await;

    app.clock.advance(TimeDelta::hours(24));
    let reordered = r#"{ "body": "Text", "confirmNotDuplicate": true, "title": "A note" }"#;
    let retry = send(&ana, " k ", "/api/learnings", reordered).await;
    assert!(!is_replay(&first) && is_replay(&retry));
    assert_eq!((retry.status, &retry.body), (201, &first.body));
    assert!(!is_replay(&send(&ben, "k", "/api/learnings", DRAFT).await));

    app.clock.advance(TimeDelta::seconds(1));
    assert!(!is_replay(&send(&ana, "k", "/api/learnings", DRAFT).await));
    assert_eq!(ana.search(json!({})).await["total"], 3);
}

#[tokio::test]
async fn a_key_cannot_be_used_for_another_request() {
    let [ana, ben] = TestApp::start().await.members(["ana", "ben"]).await;
    let path = |action| format!("/api/learnings/{action}");
    let id = ben.note("A note").await;
    send(&ana, "k", &path(format!("{id}/kudos")), "{}").await.ok();

    assert!(is_replay(&send(&ana, "k", &path(format!("{id}/kudos")), "{}").await));
    send(&ana, "k", &path(format!("{id}/helpful")), "{}").await.refused(422, "different request");
    send(&ana, "k", &path(format!("{id}/kudos")), r#"{"note":"Thanks"}"#)
        .await
        .refused(422, "different request");
}

#[tokio::test]
async fn a_refusal_does_not_use_up_the_key_and_an_overlong_key_is_ignored() {
    let ana = TestApp::start().await.member("ana").await;
    send(&ana, "k", "/api/learnings", "{}").await.refused(400, "title");
    send(&ana, "k", "/api/learnings", DRAFT).await.ok();
    for _ in 0..2 {
        assert!(!is_replay(&send(&ana, &"k".repeat(121), "/api/learnings", DRAFT).await));
    }
}

#[tokio::test]
async fn a_stored_answer_loses_the_text_of_a_deleted_memory() {
    let app = TestApp::start().await;
    let ana = app.member("ana").await;
    let draft = r#"{"title":"xyzzq","body":"xyzzq","tags":["xyzzq"],"aliases":["xyzzq"]}"#;
    let id = send(&ana, "clé", "/api/learnings", draft).await.ok()["learning"]["id"].take();
    ana.react(id.as_str().unwrap(), "delete").await.ok();

    assert_eq!(send(&ana, "clé", "/api/learnings", draft).await.ok()["learning"]["id"], id);
    assert_eq!(app.database.tables_holding("xyzzq").await, [""; 0]);
}

#[tokio::test]
async fn retries_that_race_on_two_replicas_write_once() {
    let app = TestApp::start().await;
    let ana = app.member("ana").await;
    let callers = [ana.clone(), ana.at(&app.replica().await.url)];

    let replies = join_all(
        callers.iter().cycle().take(10).map(|caller| send(caller, "k", "/api/learnings", DRAFT)),
    )
    .await;

    assert!(replies.iter().all(|reply| reply.status == 201 && reply.body == replies[0].body));
    assert_eq!(replies.iter().filter(|reply| !is_replay(reply)).count(), 1);
    assert_eq!(ana.search(json!({})).await["total"], 1);
}
