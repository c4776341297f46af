//! Standards, decisions, house rules and the maintainers' queue.

use serde_json::json;

use crate::support::{TestApp, assert_includes, each};

#[tokio::test]
async fn only_maintainers_post_and_change_standards() {
    let app = TestApp::start().await;
    let (ana, mo) = (app.member("ana").await, app.maintainer("mo").await);
    let standard = mo.save(json!({ "title": "Sign commits", "kind": "standard" })).await;

    ana.learn(json!({ "title": "Mine", "kind": "standard" })).await.refused(403, "kind practice");
    let promoting =
        json!({ "title": "Mine", "kind": "standard", "supersedes": ana.note("Mine").await });
    ana.learn(promoting).await.refused(403, "only maintainers post");
    ana.learn(json!({ "title": "No", "kind": "learning", "supersedes": standard }))
        .await
        .refused(403, "flag it");
    ana.react(&standard, "retire").await.refused(403, "flag it");
    ana.post(&format!("/api/learnings/{standard}/label"), json!({ "appliesTo": ["go"] }))
        .await
        .refused(403, "flag it");
    mo.react(&standard, "retire").await.ok();
    ana.react(&standard, "keep").await.refused(403, "only maintainers restore");
    mo.react(&standard, "keep").await.ok();
}

#[tokio::test]
async fn a_decision_is_changed_by_its_author_or_a_maintainer() {
    let app = TestApp::start().await;
    let [ana, ben] = app.members(["ana", "ben"]).await;
    let decision = ana.save(json!({ "title": "We use Postgres", "kind": "decision" })).await;

    ben.react(&decision, "retire").await.refused(403, "its author or a maintainer");
    ben.learn(json!({ "title": "No", "supersedes": decision }))
        .await
        .refused(403, "its author or a maintainer");
    let revised = ana.save(json!({ "title": "We use Postgres 18", "supersedes": decision })).await;
    app.maintainer("mo").await.react(&revised, "retire").await.ok();
}

#[tokio::test]
async fn a_pin_is_the_maintainers_and_protects_the_memory() {
    let app = TestApp::start().await;
    let ([ana, ben, cy], mo) =
        (app.members(["ana", "ben", "cy"]).await, app.maintainer("mo").await);
    let id =
        ana.save(json!({ "title": "Review first", "kind": "practice", "project": "api" })).await;

    mo.react(&ana.note("A fact").await, "pin").await.refused(400, "this is a learning");
    ana.react(&id, "pin").await.refused(403, "only maintainers pin");
    assert_includes(
        &mo.react(&id, "pin").await.ok(),
        &json!({ "changed": true, "learning": { "pinned": 1 } }),
    );
    assert_eq!(mo.react(&id, "pin").await.ok()["changed"], false);
    for action in ["unpin", "retire", "delete"] {
        ana.react(&id, action).await.refused(403, "only maintainers");
    }
    ana.learn(json!({ "title": "No", "supersedes": id })).await.refused(403, "pinned");
    ben.react(&id, "flag").await.ok();
    assert_eq!(cy.react(&id, "flag").await.ok()["learning"]["status"], "active");

    let corrected = mo.learn(json!({ "title": "Review twice", "supersedes": id })).await.ok();
    assert_includes(&corrected["learning"], &json!({ "pinned": 1, "project": "api" }));
    mo.react(&id, "pin").await.refused(409, "archived");
}

#[tokio::test]
async fn house_rules_are_the_companys_and_then_the_projects() {
    let app = TestApp::start().await;
    let (ana, mo) = (app.member("ana").await, app.maintainer("mo").await);
    let pin = async |title: &str, project: &str, expires: &str| {
        let id = mo.save(json!({ "title": title, "kind": "standard", "project": project, "expiresAt": expires })).await;
        mo.react(&id, "pin").await.ok();
        id
    };
    ana.react(&pin("Trusted", "_general", "never").await, "confirm").await.ok();
    for number in 1..=9 {
        pin(&format!("Rule {number}"), "_general", "2026-11-03").await;
    }
    pin("Expired", "_general", "2026-11-02").await;
    pin("Ours", "api", "never").await;
    pin("Theirs", "web", "never").await;

    let digest = ana
        .search(json!({ "houseRules": "true", "project": "API", "query": "ignored", "limit": 1 }))
        .await;

    let titles =
        ["Trusted", "Rule 9", "Rule 8", "Rule 7", "Rule 6", "Rule 5", "Rule 4", "Rule 3", "Ours"];
    assert_eq!(each(&digest["results"], "title"), titles);
    assert_eq!(each(&digest["results"], "scope")[7..], ["_general", "api"]);
    assert_includes(&digest, &json!({ "total": 9, "nextOffset": null }));
    assert_eq!(ana.search(json!({ "houseRules": true })).await["results"][1]["access_days"], 0);
    ana.tool_refuses("bab_search", json!({ "houseRules": true, "kind": "law" }), "kind must be")
        .await;
}

#[tokio::test]
async fn doubted_rules_wait_for_a_maintainer() {
    let app = TestApp::start().await;
    let [ana, ben, cy, di] = app.members(["ana", "ben", "cy", "di"]).await;
    let flagged = ana.save(json!({ "title": "Flagged rule", "kind": "decision" })).await;
    let downvoted = ana.save(json!({ "title": "Downvoted rule", "kind": "decision" })).await;
    ben.react(&ana.note("Flagged rule of no weight").await, "flag").await.ok();
    for colleague in [&ben, &cy, &di] {
        colleague.react(&flagged, "flag").await.ok();
        colleague.react(&downvoted, "not_helpful").await.ok();
    }
    let queue = async || {
        let mut searched = ana.titles(json!({ "flagged": true, "query": "rule" })).await;
        searched.sort_by(|a, b| b.cmp(a));
        assert_eq!(ana.titles(json!({ "flagged": true })).await, searched);
        searched
    };
    assert_eq!(queue().await, [""; 0], "nobody could work through it");

    let mo = app.maintainer("mo").await;
    ana.react(&flagged, "keep").await.ok();
    ben.react(&downvoted, "keep").await.ok();
    assert_eq!(queue().await, ["Flagged rule", "Downvoted rule"]);
    mo.react(&flagged, "keep").await.ok();
    assert_eq!(queue().await, ["Downvoted rule"]);
    mo.react(&downvoted, "keep").await.ok();
    assert_eq!(queue().await, [""; 0]);
}

#[tokio::test]
async fn a_maintainers_confluence_page_starts_with_fair_standing() {
    let app = TestApp::start().await;
    let page = json!({ "title": "Page", "source": "confluence", "source_url": "https://wiki.test/1", "source_version": 1 });
    for (author, standing) in
        [(app.member("ana").await, "weak"), (app.maintainer("mo").await, "fair")]
    {
        assert_eq!(
            author.fetch(&author.save(page.clone()).await).await["learning"]["standing"],
            standing
        );
    }
}
