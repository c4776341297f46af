//! The directory, and linking an agent's session to a person.

use chrono::TimeDelta;
use serde_json::json;

use crate::support::{TestApp, assert_includes};

const SESSION: &str = "a-session-id-of-32-characters-xx";

#[tokio::test]
async fn the_directory_lists_people_by_when_they_were_seen() {
    let app = TestApp::start().await;
    let [ana, _, cy] = app.members(["ana", "ben", "cy"]).await;
    app.maintainer("mo").await;
    cy.note("A note").await;
    app.service.flush().await;
    app.pass_days(1);

    let users = json!([
        { "id": "ana@example.com", "last_seen_at": "2026-11-04 09:15:42", "learningCount": 0, "trust": 1 },
        { "id": "cy@example.com", "learningCount": 1 }, { "id": "ben@example.com" }, { "id": "mo@example.com", "roles": "maintainer" },
    ]);
    let maintainers = json!([{ "id": "mo@example.com", "name": "Mo" }]);
    let expected = json!({ "self": "ana@example.com", "users": users, "maintainers": maintainers, "origin": app.url });
    assert_includes(&ana.tool("bab_people", json!({})).await, &expected);
    assert_includes(
        &ana.get("/api/people?limit=1&offset=1").await.ok()["users"],
        &json!([users[1]]),
    );
}

#[tokio::test]
async fn a_hook_without_a_token_links_once_and_for_as_long_as_that_token_lives() {
    let app = TestApp::start().await;
    let [ana, ana_again, ben] = app.members(["ana", "ana", "ben"]).await;
    let link = async || json!({ "token": ana.link_only(SESSION).await["linkToken"] });

    let expired = link().await;
    assert_eq!(expired["token"].as_str().unwrap().len(), 32);
    app.clock.advance(TimeDelta::seconds(599));
    assert_eq!(link().await, expired);
    app.clock.advance(TimeDelta::seconds(1));
    ana.tool_refuses("bab_link_session", expired, "expired").await;
    ana.tool_refuses("bab_link_session", json!({ "token": "f".repeat(32) }), "unknown").await;
    ana.tool_refuses("bab_link_session", json!({}), "token is required").await;

    let live = link().await;
    assert_eq!(ana.tool_text("bab_link_session", live.clone()).await.unwrap(), "Linked.");
    ana.tool_refuses("bab_link_session", live, "already used").await;
    assert_eq!(ana.link_only(SESSION).await, json!({ "linked": true, "origin": app.url }));
    assert_eq!(app.database.tables_holding(SESSION).await, [""; 0]);

    app.service.revoke_token("acme", &ana.token).await.unwrap();
    ben.tool_refuses("bab_link_session", link().await, "belongs to someone else").await;
    ana_again.tool_text("bab_link_session", link().await).await.unwrap();
}

#[tokio::test]
async fn a_hook_that_cannot_link_is_told_nothing() {
    let ana = TestApp::start().await.member("ana").await;
    assert_eq!(ana.link_only(&SESSION[1..]).await, json!({}));
    assert_eq!(ana.post("/api/hook", json!([SESSION, null, true])).await.ok(), json!({}));

    let app = TestApp::start_with(|config| config.hook_linking = None).await;
    let (ana, event) = (app.member("ana").await, json!({ "session_id": "s", "link_only": true }));
    assert_eq!(ana.link_only(SESSION).await, json!({}));
    assert_eq!(ana.post("/api/hook", event.clone()).await.ok()["linked"], true);
    assert_eq!(app.client("bab_wrong").post("/api/hook", event).await.ok(), json!({}));
}
