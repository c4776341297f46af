use serde_json::json;

use crate::support::{TestApp, each};

#[tokio::test]
async fn each_filter_selects_the_same_with_a_query_and_without() {
    let [ana, ben] = TestApp::start().await.members(["ana", "ben"]).await;
    ana.save(json!({ "title": "a note", "tags": ["Team_A"], "repo": "Acme/Api", "model": "m1", "appliesTo": ["aks"] })).await;
    ben.save(
        json!({ "title": "b note", "tags": ["teamxa"], "kind": "practice", "appliesTo": ["go"] }),
    )
    .await;
    ben.save(json!({ "title": "c note", "kind": "decision", "project": "web" })).await;
    ana.react(&ana.note("d note").await, "retire").await.ok();

    for (filter, expected) in [
        (json!({ "tag": "", "kind": "", "project": " " }), "abc"),
        (json!({ "tag": "TEAM_A" }), "a"),
        (json!({ "tag": "team%" }), ""),
        (json!({ "repo": "Acme/Api" }), "a"),
        (json!({ "repo": "acme/api" }), ""),
        (json!({ "author": "ben@example.com" }), "bc"),
        (json!({ "author": "nobody@example.com" }), ""),
        (json!({ "project": "API" }), "a"),
        (json!({ "project": "_general" }), "b"),
        (json!({ "project": "???" }), ""),
        (json!({ "kind": "practice, decision" }), "bc"),
        (json!({ "model": "M1" }), "a"),
        (json!({ "appliesTo": ["k8s"] }), "a"),
        (json!({ "appliesTo": ["everywhere", "golang"] }), "bc"),
        (json!({ "status": " Archived " }), "d"),
        (json!({ "status": "deleted" }), ""),
        (json!({ "status": "all" }), "abcd"),
        (json!({ "author": "ben@example.com", "project": "web" }), "c"),
        (json!({ "author": "ana@example.com", "project": "web" }), ""),
    ] {
        for query in ["", "note"] {
            let mut arguments = filter.clone();
            arguments["query"] = query.into();
            let mut found: Vec<_> = ana
                .titles(arguments.clone())
                .await
                .iter()
                .map(|title| title[..1].to_owned())
                .collect();
            found.sort();
            assert_eq!(found.concat(), expected, "{arguments}");
        }
    }
    let repeated =
        ana.get("/api/learnings?kind=practice&kind=decision,learning&appliesTo=go&tag=").await.ok();
    assert_eq!(each(&repeated["results"], "title"), ["b note"]);
}

#[tokio::test]
async fn a_wrong_filter_is_refused_with_what_is_allowed() {
    let ana = TestApp::start().await.member("ana").await;
    for (filter, cause) in [
        ("status=gone&project=???", "active, archived, deleted, all"),
        ("kind=learning,", "learning, practice, standard, decision"),
        ("model=two+words", "model must be"),
        ("appliesTo=cobol", "Valid labels"),
        ("flagged=maybe", "flagged must be true or false"),
    ] {
        ana.get(&format!("/api/learnings?{filter}")).await.refused(400, cause);
    }
    ana.tool_refuses("bab_search", json!({ "kind": 4 }), "learning, practice").await;
    ana.search(json!({ "stack": 4, "limit": "many", "offset": -1e99 })).await;
}

#[tokio::test]
async fn the_stack_reorders_and_never_filters() {
    let ana = TestApp::start().await.member("ana").await;
    ana.save(json!({ "title": "Slow start, anywhere", "body": "Timeout" })).await;
    ana.save(json!({ "title": "Timeout timeout", "appliesTo": ["java"] })).await;

    for query in ["timeout", ""] {
        assert_eq!(ana.find(query).await, ["Timeout timeout", "Slow start, anywhere"]);
        let hits =
            ana.search(json!({ "query": query, "stack": ["go", "cobol"] })).await["results"].take();
        assert_eq!(each(&hits, "title"), ["Slow start, anywhere", "Timeout timeout"]);
        assert!(hits[0].get("stackMismatch").is_none() && hits[1]["stackMismatch"] == true);
        assert!(hits[1]["stackHint"].as_str().unwrap().contains("java"));
    }
}

#[tokio::test]
async fn pages_follow_each_other_and_limits_are_clamped() {
    let app = TestApp::start().await;
    let ana = app.member("ana").await;
    app.import((0..60).map(|number| json!({ "title": format!("Note {number}"), "body": "Text" })))
        .await;

    for (query, longest) in [("note", 20), ("", 50)] {
        let (mut seen, mut offset) = (Vec::new(), json!(0));
        while !offset.is_null() {
            let mut page =
                ana.search(json!({ "query": query, "limit": 7.9, "offset": offset })).await;
            assert_eq!(page["total"], 60);
            seen.extend(each(&page["results"], "id").into_iter().map(String::from));
            offset = page["nextOffset"].take();
        }
        assert_eq!((seen.len(), std::collections::BTreeSet::from_iter(&seen).len()), (60, 60));
        for (limit, length) in [(json!(null), 5), (json!(0), 1), (json!("500"), longest)] {
            assert_eq!(ana.titles(json!({ "query": query, "limit": limit })).await.len(), length);
        }
        assert_eq!(ana.titles(json!({ "query": query, "offset": 1e300 })).await.len(), 0);
    }
}
