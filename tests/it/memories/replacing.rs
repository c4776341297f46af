use futures_util::future::join;
use serde_json::json;

use crate::support::{TestApp, assert_includes};

#[tokio::test]
async fn a_correction_archives_the_old_memory_and_inherits_what_it_does_not_give() {
    let [ana, ben] = TestApp::start().await.members(["ana", "ben"]).await;
    let inherited = json!({ "kind": "practice", "repo": "acme/api", "project": "billing", "appliesTo": ["go"] });
    let mut first = json!({ "title": "Use port 80", "tags": ["net"], "confidence": "high", "model": "m", "expiresAt": "2027-01-01" });
    first.as_object_mut().unwrap().extend(inherited.as_object().unwrap().clone());
    let old = ana.save(first).await;

    let saved = ben
        .post(
            "/api/learnings",
            json!({ "title": "Use port 80", "body": "Over TLS", "supersedes": old }),
        )
        .await
        .ok();

    let new = &saved["learning"];
    assert_includes(new, &inherited);
    let own = json!({ "supersedes_id": old, "tags": r#"["net"]"#, "confidence": "medium", "model": null, "expires_at": null });
    assert_includes(new, &own);
    let replaced = json!({ "learning": { "status": "archived" }, "supersededBy": { "id": new["id"], "title": "Use port 80" } });
    assert_includes(&ana.fetch(&old).await, &replaced);
    assert_includes(
        &ana.search(json!({ "query": "port" })).await["results"],
        &json!([{ "id": new["id"] }]),
    );
    let archive = ana.search(json!({ "query": "port", "status": "archived" })).await;
    assert_includes(&archive["results"], &json!([{ "id": old, "supersededBy": new["id"] }]));
}

#[tokio::test]
async fn a_correction_can_clear_or_move_what_it_would_inherit() {
    let ana = TestApp::start().await.member("ana").await;
    for (change, expected) in [
        (json!({ "appliesTo": null, "tags": [] }), json!({ "appliesTo": [], "tags": "[]" })),
        (json!({ "project": "_general" }), json!({ "project": null, "repo": "acme/api" })),
        (json!({ "repo": "acme/web" }), json!({ "repo": "acme/web", "project": "api" })),
    ] {
        let mut draft = change;
        draft["title"] = "New".into();
        draft["supersedes"] = ana
            .save(json!({ "title": "Old", "repo": "acme/api", "tags": ["a"], "appliesTo": ["go"] }))
            .await
            .into();
        assert_includes(&ana.learn(draft).await.ok()["learning"], &expected);
    }
}

#[tokio::test]
async fn a_consolidation_needs_one_kind_and_unites_the_labels() {
    let ana = TestApp::start().await.member("ana").await;
    let go = ana.save(json!({ "title": "One", "appliesTo": ["go"], "project": "api" })).await;
    let rust =
        ana.save(json!({ "title": "Two", "appliesTo": ["rust", "go"], "project": "api" })).await;
    let practice = ana.save(json!({ "title": "Three", "kind": "practice" })).await;

    ana.learn(json!({ "title": "All", "supersedes": [go, practice] }))
        .await
        .refused(400, "one kind");
    ana.learn(json!({ "title": "All", "supersedes": [go, rust], "kind": "practice" }))
        .await
        .refused(400, "one kind");
    let merged =
        ana.learn(json!({ "title": "All", "supersedes": [rust, " ", go, rust] })).await.ok();

    assert_includes(
        &merged["learning"],
        &json!({ "supersedes_id": rust, "appliesTo": ["rust", "go"], "project": "api" }),
    );
    assert_eq!(ana.titles(json!({})).await, ["All", "Three"]);
}

#[tokio::test]
async fn only_a_memory_that_exists_and_is_not_replaced_can_be_replaced() {
    let ana = TestApp::start().await.member("ana").await;
    let [old, deleted, other] =
        [ana.note("Old").await, ana.note("Gone").await, ana.note("Other").await];
    ana.react(&deleted, "delete").await.ok();
    let new = ana.save(json!({ "title": "New", "supersedes": old })).await;

    for missing in [&deleted, "nonsense", "7b0c2f4e-91d3-4a6b-8c55-0e2f6a1d9b37"] {
        let too_long = "t".repeat(200);
        ana.learn(json!({ "title": too_long, "supersedes": [other, missing] }))
            .await
            .refused(404, "does not exist");
    }
    let conflict =
        ana.learn(json!({ "title": "Newer", "supersedes": [other, old] })).await.refused(409, &new);
    assert_eq!(conflict["candidates"], json!([]));
    assert_eq!(ana.fetch(&other).await["learning"]["status"], "active");
}

#[tokio::test]
async fn two_corrections_at_once_have_one_winner() {
    let app = TestApp::start().await;
    let [ana, ben] = app.members(["ana", "ben"]).await;
    let draft = json!({ "title": "New", "supersedes": ana.note("Old").await });
    let (a, b) =
        join(ana.learn(draft.clone()), ben.at(&app.replica().await.url).learn(draft)).await;
    assert_eq!((a.status.min(b.status), a.status.max(b.status)), (201, 409));
}

#[tokio::test]
async fn a_correction_carries_half_of_the_standing() {
    let [ana, ben, cy] = TestApp::start().await.members(["ana", "ben", "cy"]).await;
    let old = ana.note("Old").await;
    for colleague in [&ben, &cy] {
        colleague.react(&old, "confirm").await.ok();
        colleague.react(&old, "kudos").await.ok();
    }
    let second = ana.save(json!({ "title": "Second", "supersedes": old })).await;
    let third = ana.save(json!({ "title": "Third", "supersedes": second })).await;

    assert_eq!(ana.fetch(&old).await["learning"]["standing"], "strong");
    let carried = json!({ "score": 0, "standing": "fair", "standingReason": "replaces 1 memory with 2 confirms, 4 points carried over" });
    assert_includes(&ana.fetch(&second).await["learning"], &carried);
    assert_eq!(
        ana.fetch(&third).await["learning"]["standingReason"],
        "replaces 1 memory, 2 points carried over"
    );
}
