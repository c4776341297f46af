use serde_json::json;

use crate::support::{TestApp, assert_includes};

#[tokio::test]
async fn a_saved_memory_has_every_field_that_clients_of_bab_expect() {
    let ana = TestApp::start().await.member("ana").await;
    let draft = json!({
        "title": " Billing export stalls ", "body": "Raise the batch size to 500.",
        "tags": ["Engineering", " ", "export"], "repo": "acme/Billing", "appliesTo": "pg, PostgreSQL",
    });
    let reply = ana.post("/api/learnings", draft).await;

    assert_eq!(reply.status, 201);
    let expected = json!({
        "id": reply.body["learning"]["id"], "author_id": "ana@example.com",
        "title": "Billing export stalls", "body": "Raise the batch size to 500.",
        "tags": r#"["engineering","export"]"#, "repo": "acme/Billing", "confidence": "medium",
        "status": "active", "expires_at": null, "supersedes_id": null, "score": 0,
        "created_at": "2026-11-03 09:15:42", "updated_at": "2026-11-03 09:15:42",
        "project": "billing", "kind": "learning", "source": "native", "source_url": null,
        "source_version": null, "expires_explicit": 0, "model": null, "pinned": 0,
        "last_accessed_at": null, "access_days": 0, "applies_to": r#"["postgres"]"#,
        "appliesTo": ["postgres"], "visibility": "everyone",
    });
    assert_eq!(reply.body, json!({ "learning": expected }));
    assert_includes(&ana.fetch(expected["id"].as_str().unwrap()).await["learning"], &expected);
}

#[tokio::test]
async fn optional_fields_are_normalised() {
    let ana = TestApp::start().await.member("ana").await;
    let eleven_tags: Vec<_> = (1..=11).collect();
    for (given, stored) in [
        (json!({ "title": 404 }), json!({ "title": "404" })),
        (
            json!({ "tags": eleven_tags }),
            json!({ "tags": r#"["1","2","3","4","5","6","7","8","9","10"]"# }),
        ),
        (json!({ "tags": "not a list" }), json!({ "tags": "[]" })),
        (json!({ "project": " Billing API " }), json!({ "project": "billing-api" })),
        (json!({ "repo": "a/b", "project": "_general" }), json!({ "project": null })),
        (json!({ "repo": "a/b", "project": null }), json!({ "project": null })),
        (json!({ "repo": "a/b", "project": "none" }), json!({ "project": "b" })),
        (json!({ "model": " Opus-4.1 " }), json!({ "model": "opus-4.1" })),
        (
            json!({ "expiresAt": "2027-01-31" }),
            json!({ "expires_at": "2027-01-31", "expires_explicit": 1 }),
        ),
        (json!({ "expiresAt": "Never", "unknown": 1 }), json!({ "expires_at": null })),
        (
            json!({ "source": "confluence", "source_url": "HTTPS://Wiki.test:443/a b", "source_version": 3 }),
            json!({ "source": "confluence", "source_url": "https://wiki.test/a%20b", "source_version": 3 }),
        ),
    ] {
        let mut draft = given;
        draft.as_object_mut().unwrap().entry("title").or_insert("A title".into());
        assert_includes(&ana.learn(draft).await.ok()["learning"], &stored);
    }
}

#[tokio::test]
async fn a_save_says_when_it_drops_tags_or_has_already_expired() {
    let app = TestApp::start().await;
    let ana = app.member("ana").await;
    let tags = Vec::from_iter(1..=11);
    let odd = ana.learn(json!({ "title": "Odd", "tags": tags, "expiresAt": "2001-01-01" })).await;
    assert_eq!(
        odd.ok()["message"],
        "Only the first 10 of its 11 tags were kept. Its expiresAt, 2001-01-01, has passed, so it \
         will be archived and never recalled."
    );
    let plain = json!({ "title": "Plain", "tags": tags[..10], "expiresAt": "2999-01-01" });
    assert_eq!(ana.learn(plain).await.ok().get("message"), None);
}

#[tokio::test]
async fn a_wrong_field_is_refused_by_name() {
    let ana = TestApp::start().await.member("ana").await;
    let page = |url, version| json!({ "source": "confluence", "source_url": url, "source_version": version });
    for (given, cause) in [
        (json!({ "title": " " }), "title is required"),
        (json!({ "title": "é".repeat(161) }), "title must be at most 160"),
        (json!({ "title": { "a": 1 } }), "title must be a string"),
        (json!({ "body": "b".repeat(8001) }), "body must be at most 8000"),
        (json!({ "tags": ["t".repeat(41)] }), "tags must be at most 40"),
        (json!({ "aliases": ["a", "b", "c", "d", "e", "f"] }), "aliases takes at most 5"),
        (json!({ "repo": "r".repeat(121) }), "repo must be at most 120"),
        (json!({ "project": "???" }), "project must hold"),
        (
            json!({ "kind": "Learning" }),
            "kind must be one of learning, practice, standard, decision",
        ),
        (json!({ "confidence": "sure" }), "confidence must be one of low, medium, high"),
        (json!({ "model": "two words" }), "model must be at most 64"),
        (json!({ "model": 4 }), "model must be a string"),
        (json!({ "appliesTo": ["cobol"] }), "\"cobol\". Valid labels: dotnet, node"),
        (json!({ "appliesTo": 4 }), "appliesTo must be an array"),
        (json!({ "expiresAt": "2027-02-30" }), "expiresAt must be a date that exists"),
        (json!({ "supersedes": [4] }), "supersedes must be a string or an array"),
        (json!({ "source": "confluence" }), "needs source_url and source_version"),
        (json!({ "source_version": 1 }), "need source confluence"),
        (json!({ "sourceUrl": "https://wiki.test/" }), "source_url"),
        (page("http://wiki.test/", json!(1)), "absolute https URL"),
        (page("https://ana@wiki.test/", json!(1)), "without a user"),
        (page("https://wiki.test/", json!(0)), "source_version must be an integer from 1"),
        (page("https://wiki.test/", json!("1")), "source_version must be an integer"),
    ] {
        let mut draft = given;
        draft.as_object_mut().unwrap().entry("title").or_insert("A title".into());
        ana.learn(draft).await.refused(400, cause);
    }
    assert_eq!(ana.search(json!({})).await["total"], 0);
    ana.learn(json!({ "title": "🦀".repeat(160) })).await.ok();
}

#[tokio::test]
async fn secrets_reach_no_table() {
    let app = TestApp::start().await;
    let [ana, ben] = app.members(["ana", "ben"]).await;
    let key = format!("AKIA{}", "XYZZY123".repeat(2));
    let draft = json!({
        "title": format!("Use {key}"), "body": "set DB_PASSWORD=xyzzy first", "tags": [key],
        "aliases": [key], "repo": "https://ana:xyzzy@git.test/a", "project": key,
        "source": "confluence", "source_url": "https://wiki.test/?token=xyzzy", "source_version": 1,
    });
    let id = ana.save(draft).await;
    ben.post(&format!("/api/learnings/{id}/flag"), json!({ "note": key })).await.ok();
    ben.find("xyzzy").await;
    app.service.flush().await;

    assert_eq!(ana.fetch(&id).await["learning"]["body"], "set DB_PASSWORD=[redacted] first");
    assert_eq!(app.database.tables_holding("xyzzy").await, [""; 0]);
}

#[tokio::test]
async fn a_tenants_settings_shape_what_it_saves() {
    let app = TestApp::start().await;
    let ana = app.member("ana").await;
    app.set("labels", "elixir").await;
    app.set("redact-domains", "acme.test").await;
    app.set("project-key-prefixes", "acme-").await;
    app.set("source-hosts", "wiki.test").await;

    let draft = json!({ "title": "Ask a@acme.test or b@other.test", "appliesTo": ["Elixir"], "repo": "x/acme-billing" });
    let expected = json!({ "title": "Ask a@acme.test or [redacted email]", "appliesTo": ["elixir"], "project": "billing" });
    assert_includes(&ana.learn(draft).await.ok()["learning"], &expected);
    let page = |url| json!({ "title": "Page", "source": "confluence", "source_url": url, "source_version": 1 });
    ana.learn(page("https://wiki.test/wiki/1")).await.ok();
    ana.learn(page("https://other.test/wiki/1")).await.refused(400, "wiki.test");

    app.set("labels", "").await;
    ana.learn(json!({ "title": "Again", "appliesTo": ["elixir"] }))
        .await
        .refused(400, "unknown labels");
}

#[tokio::test]
async fn projects_are_listed_by_latest_activity() {
    let app = TestApp::start().await;
    let ana = app.member("ana").await;
    for project in ["billing", "billing", "search", "_general"] {
        app.pass_days(1);
        ana.save(json!({ "title": "A note", "project": project })).await;
    }
    ana.react(&ana.save(json!({ "title": "Gone", "project": "old" })).await, "retire").await.ok();

    let expected = json!([
        { "project": "search", "count": 1, "lastActivityAt": "2026-11-06 09:15:42" },
        { "project": "billing", "count": 2, "lastActivityAt": "2026-11-05 09:15:42" },
    ]);
    assert_eq!(ana.get("/api/projects").await.ok()["projects"], expected);
    assert_eq!(
        ana.get("/api/projects?limit=1&offset=1").await.ok()["projects"],
        json!([expected[1]])
    );
}
