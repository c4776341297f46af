use serde_json::json;

use crate::support::{TestApp, assert_includes, each};

#[tokio::test]
async fn an_item_is_posted_voted_on_and_discussed() {
    let app = TestApp::start().await;
    let [ana, ben] = app.members(["ana", "ben"]).await;
    let post = json!({ "action": "post", "kind": "bug", "area": "hooks", "title": "Count is stale", "body": "It stays.", "clientVersion": "v".repeat(99) });
    let posted = ana.tool("bab_feedback", post).await;
    let id = posted["feedback"]["id"].as_str().unwrap();
    let expected = json!({
        "id": id, "author_id": "ana@example.com", "source": "agent", "kind": "bug", "area": "hooks", "title": "Count is stale",
        "body": "It stays.", "status": "open", "duplicate_of": null, "client_version": "v".repeat(80),
        "created_at": "2026-11-03 09:15:42", "updated_at": "2026-11-03 09:15:42", "votes": 0, "commentCount": 0, "authorName": "Ana",
    });
    assert_eq!(
        posted,
        json!({ "feedback": expected, "url": format!("{}/feedback/{id}", app.url) })
    );

    for (voter, changed) in [(&ben, true), (&ben, false), (&ana, false)] {
        let voted = voter.tool("bab_feedback", json!({ "action": "vote", "id": id })).await;
        assert_includes(&voted, &json!({ "changed": changed, "feedback": { "votes": 1 } }));
    }
    let comments = format!("/api/feedback/{id}/comments");
    ben.post(&comments, json!({ "body": 4 })).await.refused(400, "comment is required");
    assert_eq!(ben.post(&comments, json!({ "body": "Me too" })).await.status, 201);
    let comment = json!({ "feedback_id": id, "author_id": "ben@example.com", "body": "Me too", "kind": "comment", "authorName": "Ben" });
    assert_includes(
        &ana.get(&format!("/api/feedback/{id}")).await.ok(),
        &json!({ "feedback": { "commentCount": 1 }, "comments": [comment] }),
    );
    ana.tool_refuses(
        "bab_feedback",
        json!({ "action": "like" }),
        "post, list, get, vote, comment, status",
    )
    .await;
    ana.post("/api/feedback", json!({ "kind": "bug", "area": "ui" }))
        .await
        .refused(400, "area must be one of memory");
}

#[tokio::test]
async fn duplicates_and_a_fifty_first_item_in_a_day_are_refused() {
    let app = TestApp::start().await;
    let ana = app.member("ana").await;
    let id = ana.report("Unread count is stale").await;
    let again = json!({ "kind": "idea", "area": "web", "title": "The unread count is stale", "body": "Other" });

    let refusal = ana.post("/api/feedback", again.clone()).await.refused(409, "Vote or comment");
    assert_includes(
        &refusal["candidates"],
        &json!([{ "id": id, "score": 0.6, "tags": [], "status": "open", "verdict": "duplicate" }]),
    );
    for _ in 1..50 {
        ana.report("More").await;
    }
    ana.post("/api/feedback", again).await.refused(429, "vote or comment");
    app.clock.advance(chrono::TimeDelta::hours(15));
    ana.report("Next day").await;
}

#[tokio::test]
async fn the_list_is_filtered_and_sorted() {
    let app = TestApp::start().await;
    let (ana, mo) = (app.member("ana").await, app.maintainer("mo").await);
    mo.post(&format!("/api/feedback/{}/vote", ana.report("Alpha search").await), json!({}))
        .await
        .ok();
    mo.report("Beta search slow").await;
    mo.post(
        &format!("/api/feedback/{}/status", ana.report("Gamma slow").await),
        json!({ "status": "done" }),
    )
    .await
    .ok();

    for (query, initials) in [
        ("", "AB"),
        ("sort=new", "BA"),
        ("status=open,all", "AGB"),
        ("status=done", "G"),
        ("author=mo@example.com", "B"),
        ("kind=idea", ""),
        ("q=SEARCH+slow", "B"),
        ("q=alpha+beta", "AB"),
        ("q=searching", ""),
        ("q=it", "AB"),
        ("limit=0&offset=1", "B"),
    ] {
        let list = ana.get(&format!("/api/feedback?{query}")).await.ok();
        assert_eq!(
            each(&list["items"], "title").iter().map(|title| &title[..1]).collect::<String>(),
            initials,
            "{query}"
        );
    }
    assert_includes(
        &ana.tool("bab_feedback", json!({ "action": "list", "limit": 1 })).await,
        &json!({ "total": 2, "nextOffset": 1 }),
    );
    ana.get("/api/feedback?status=closed").await.refused(400, "open, planned, done");
}

#[tokio::test]
async fn a_maintainer_sets_the_status_and_a_duplicates_votes_move() {
    let app = TestApp::start().await;
    let ([ana, ben, cy], mo) =
        (app.members(["ana", "ben", "cy"]).await, app.maintainer("mo").await);
    let (original, copy) = (ana.report("Original").await, mo.report("Copy").await);
    for (voter, id) in [(&ben, &original), (&ben, &copy), (&ana, &copy), (&cy, &copy)] {
        voter.post(&format!("/api/feedback/{id}/vote"), json!({})).await.ok();
    }
    let set = async |id: &str, change| mo.post(&format!("/api/feedback/{id}/status"), change).await;

    ana.post(&format!("/api/feedback/{copy}/status"), json!({ "status": "done" }))
        .await
        .refused(403, "only maintainers");
    set(&copy, json!({ "status": "all" })).await.refused(400, "status must be one of");
    set(&copy, json!({ "status": "open", "note": "n".repeat(1001) }))
        .await
        .refused(409, "already open");
    set(&copy, json!({ "status": "done", "note": "n".repeat(1001) })).await.refused(400, "1000");
    set(&copy, json!({ "status": "duplicate" })).await.refused(400, "needs duplicateOf");
    set(&copy, json!({ "status": "duplicate", "duplicateOf": copy })).await.refused(400, "itself");
    set(&copy, json!({ "status": "duplicate", "duplicateOf": "nonsense" }))
        .await
        .refused(404, "duplicateOf");
    let marked =
        set(&copy, json!({ "status": "duplicate", "duplicateOf": original, "note": "Same" }))
            .await
            .ok();
    assert_includes(
        &marked["feedback"],
        &json!({ "duplicate_of": original, "votes": 0, "commentCount": 0 }),
    );
    set(&original, json!({ "status": "duplicate", "duplicateOf": copy }))
        .await
        .refused(400, "itself a duplicate");

    assert_eq!(ana.get(&format!("/api/feedback/{original}")).await.ok()["feedback"]["votes"], 2);
    assert_eq!(
        set(&copy, json!({ "status": "planned" })).await.ok()["feedback"]["duplicate_of"],
        json!(null)
    );
    let records = ana.get(&format!("/api/feedback/{copy}")).await.ok()["comments"].take();
    assert_eq!(
        each(&records, "body"),
        [
            &format!("status: open -> duplicate\nduplicate of {original}\nSame"),
            "status: duplicate -> planned"
        ]
    );
    assert_eq!(each(&records, "kind"), ["status"; 2]);
}
