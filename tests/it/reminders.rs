use serde_json::json;

use crate::support::{TestApp, assert_includes, each};

#[tokio::test]
async fn a_reminder_is_created_with_its_fields_checked() {
    let ana = TestApp::start().await.member("ana").await;
    let create = json!({ "action": "create", "title": " Alert on ", "dueAt": "2026-11-02", "relatedKey": "" });
    let todo = ana.tool("bab_remind", create).await["todo"].take();
    let expected = json!({
        "id": todo["id"], "owner_id": "ana@example.com", "title": "Alert on", "body": null, "due_at": "2026-11-02",
        "status": "open", "related_key": "", "created_at": "2026-11-03 09:15:42", "updated_at": "2026-11-03 09:15:42",
    });
    assert_eq!(todo, expected);
    assert_eq!(ana.get("/api/me").await.ok()["counts"]["todosOpen"], 1);

    for due_at in [
        json!(null),
        json!("tomorrow"),
        json!(" 2026-11-02"),
        json!("2026-13-45"),
        json!("0000-01-01"),
    ] {
        ana.post("/api/todos", json!({ "title": "T", "dueAt": due_at }))
            .await
            .refused(400, "YYYY-MM-DD");
    }
    ana.post("/api/todos", json!({ "dueAt": "2026-11-02" }))
        .await
        .refused(400, "title is required");
    ana.post(
        "/api/todos",
        json!({ "title": "T", "dueAt": "2026-11-02", "body": "b".repeat(4001) }),
    )
    .await
    .refused(400, "4000");
    ana.tool_refuses("bab_remind", json!({}), "create, list, complete, snooze, abandon").await;
    ana.tool_refuses("bab_remind", json!({ "action": "snooze" }), "id is required").await;
}

#[tokio::test]
async fn tabs_split_at_today_and_two_weeks_on() {
    let app = TestApp::start().await;
    let ana = app.member("ana").await;
    for day in ["2026-11-18", "2026-11-03", "2026-11-17", "2026-11-02"] {
        ana.remind(&day[8..], day).await;
    }
    for (title, action) in [("done", "complete"), ("abandoned", "abandon")] {
        let id = ana.remind(title, "2026-11-03").await;
        ana.tool("bab_remind", json!({ "action": action, "id": id })).await;
    }

    for (tab, titles) in [
        ("unknown", "02 03 17 18"),
        ("overdue", "02"),
        ("due_soon", "03 17"),
        ("done", "abandoned done"),
    ] {
        assert_eq!(
            each(&ana.get(&format!("/api/todos?tab={tab}")).await.ok()["todos"], "title").join(" "),
            titles
        );
    }
    let page = ana.tool("bab_remind", json!({ "action": "list", "limit": 1, "offset": 1 })).await;
    assert_eq!(each(&page["todos"], "title"), ["03"]);
}

#[tokio::test]
async fn only_the_contracts_transitions_are_allowed() {
    let ana = TestApp::start().await.member("ana").await;
    let id = ana.remind("Overdue", "2026-01-01").await;
    let step =
        async |id: &str, action| ana.post(&format!("/api/todos/{id}/{action}"), json!(null)).await;

    assert_eq!(step(&id, "snooze").await.ok()["todo"]["due_at"], "2026-11-10");
    step(&id, "abandon").await.ok();
    assert_eq!(step(&id, "complete").await.refused(409, "abandoned")["candidates"], json!([]));
    assert_includes(
        &step(&id, "snooze").await.ok()["todo"],
        &json!({ "status": "open", "due_at": "2026-11-17" }),
    );
    step(&id, "complete").await.ok();
    for action in ["complete", "abandon", "snooze"] {
        step(&id, action).await.refused(409, "it is done");
    }
    step(&ana.remind("Far", "9999-12-31").await, "snooze").await.refused(400, "9999");
}
