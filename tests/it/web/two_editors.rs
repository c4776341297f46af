//! Two people change the same thing, and neither's text is lost.

use serde_json::json;

use crate::support::webhook::Webhook;
use crate::support::{TestApp, assert_includes};

const STEPS: &str = "Drain the node.\n\nUpgrade it.\n\nUncordon it.";
const EVERYONE: (&str, &str) = ("visibility", "everyone");

#[tokio::test]
async fn edits_of_a_document_are_merged_and_an_overlap_shows_both_texts() {
    let app = TestApp::start().await;
    let [ana, ben] = app.members(["ana", "ben"]).await;
    let id = ana.write_document("nodes", STEPS).await;
    let content =
        async || ana.get("/api/documents/nodes").await.ok()["document"]["content"].clone();
    let browser = app.browser(&ben).await;
    ana.write_document("nodes", &STEPS.replace("Drain", "Cordon and drain")).await;

    // Ben comes back to the editor that he opened before Ana saved.
    let editor = browser.get(&format!("/documents/{id}/edit?version=1&base=1")).await;
    let typed = STEPS.replace("Uncordon", "Test and uncordon");
    let saved = browser.fill_in(&editor, "/documents/new", &[("content", &typed), EVERYONE]).await;
    saved.leads_to(&format!("/documents/{id}?done=merged"));
    let both = "Cordon and drain the node.\n\nUpgrade it.\n\nTest and uncordon it.";
    assert_eq!(content().await, both);

    let typed = STEPS.replace("Drain", "Empty");
    let conflict =
        browser.fill_in(&editor, "/documents/new", &[("content", &typed), EVERYONE]).await;
    conflict.shows(409, "Theirs, as it is saved Cordon and drain the node. Yours Empty the node.");
    assert_eq!(content().await, both);
    browser
        .fill_in(&conflict, "/documents/new", &[EVERYONE])
        .await
        .leads_to(&format!("/documents/{id}?done=saved"));
    assert_eq!(content().await, both.replace("Cordon and drain", "Empty"));
}

#[tokio::test]
async fn an_edit_of_a_document_that_was_deleted_meanwhile_can_bring_it_back() {
    let app = TestApp::start().await;
    let [ana, ben] = app.members(["ana", "ben"]).await;
    let id = ana.write_document("nodes", STEPS).await;
    let browser = app.browser(&ben).await;
    let editor = browser.get(&format!("/documents/{id}/edit")).await;
    ana.delete("/api/documents/nodes").await.ok();
    let refused =
        browser.fill_in(&editor, "/documents/new", &[("content", "Mine"), EVERYONE]).await;
    refused.shows(409, "deleted while you were editing");
    browser.fill_in(&refused, "/documents/new", &[EVERYONE]).await;
    assert_eq!(ana.get("/api/documents/nodes").await.ok()["document"]["content"], "Mine");
}

#[tokio::test]
async fn a_second_correction_builds_on_the_first() {
    let app = TestApp::start().await;
    let [ana, ben] = app.members(["ana", "ben"]).await;
    let id = ana.save(json!({ "title": "Upgrading a node", "body": STEPS })).await;
    let browser = app.browser(&ben).await;
    let body = STEPS.replace("Drain", "Cordon and drain");
    let first =
        ana.save(json!({ "title": "Upgrading a node", "body": body, "supersedes": id })).await;

    let editor = browser.get(&format!("/memory/{id}/correct")).await;
    let correct = async |body: String| {
        browser
            .fill_in(&editor, "/memory/new", &[("body", &body), ("kind", "learning"), EVERYONE])
            .await
    };
    correct(STEPS.replace("Drain", "Empty"))
        .await
        .shows(409, "Cordon and drain the node. Yours Empty the node.");
    let saved =
        correct(STEPS.replace("Uncordon", "Test and uncordon") + " DB_PASSWORD=xyzzy").await;
    browser
        .get(saved.header("location"))
        .await
        .shows(200, "what a colleague changed meanwhile. What looked like a secret")
        .shows(200, "Cordon and drain the node. Upgrade it. Test and uncordon it.");
    assert_eq!(ana.fetch(&first).await["learning"]["status"], "archived");
}

#[tokio::test]
async fn a_stale_settings_form_saves_only_what_its_admin_changed() {
    let app = TestApp::start().await;
    let browser = app.browser(&app.admin("root").await).await;
    let stale = browser.get("/admin/settings").await;
    app.set("org-name", "Acme").await;

    browser.fill_in(&stale, "/admin/settings", &[("labels", "cobol")]).await;
    let fields = browser.get("/admin/settings").await.fields("/admin/settings");
    assert_eq!([&fields["org-name"], &fields["labels"]], ["Acme", "cobol"]);
    let conflict = browser.fill_in(&stale, "/admin/settings", &[("org-name", "Apex")]).await;
    conflict.shows(409, "Organisation name Theirs, as it is saved Acme Yours Apex");
}

#[tokio::test]
async fn of_two_admins_who_save_one_setting_at_the_same_moment_one_is_told() {
    let app = TestApp::start().await;
    let root = app.admin("root").await;
    let admins = [app.browser(&root).await, app.browser(&app.admin("ana").await).await];
    let path = "/admin/settings";
    for round in 0..5 {
        let pages = [admins[0].get(path).await, admins[1].get(path).await];
        let names = [format!("Acme {round}"), format!("Apex {round}")];
        let save = async |nth: usize| {
            admins[nth].fill_in(&pages[nth], path, &[("org-name", &names[nth])]).await.status
        };
        let statuses = <[_; 2]>::from(tokio::join!(save(0), save(1)));
        let winner = usize::from(statuses[1] == 303);
        assert_eq!([statuses[winner], statuses[1 - winner]], [303, 409]);
        assert_eq!(admins[0].get(path).await.fields(path)["org-name"], names[winner]);
    }
}

#[tokio::test]
async fn two_task_edits_at_the_same_moment_lose_neither() {
    let app = TestApp::start().await;
    let [ana, ben] = app.members(["ana", "ben"]).await;
    let id = ana.plan(json!({ "title": "Upgrade", "goal": STEPS })).await;
    let path = format!("/tasks/{id}/edit");
    let editors = [app.browser(&ana).await, app.browser(&ben).await];
    let pages = [editors[0].get(&path).await, editors[1].get(&path).await];
    let edit = async |nth: usize, goal: String| {
        let answer = editors[nth].fill_in(&pages[nth], &path, &[("goal", &goal)]).await;
        if answer.status != 303 {
            editors[nth].fill_in(answer.shows(409, "at the same moment"), &path, &[]).await;
        }
    };
    tokio::join!(
        edit(0, STEPS.replace("Drain", "Empty")),
        edit(1, STEPS.replace("Uncordon", "Test"))
    );
    let goal = &ana.get(&format!("/api/tasks/{id}")).await.ok()["task"]["goal"];
    assert_eq!(goal, "Empty the node.\n\nUpgrade it.\n\nTest it.");
}

#[tokio::test]
async fn a_form_for_an_item_whose_status_has_changed_is_refused() {
    let app = TestApp::start().await;
    let (ana, lead) = (app.member("ana").await, app.maintainer("lead").await);
    let browser = app.browser(&lead).await;
    let (memory, task) =
        (ana.note("Restart it").await, ana.plan(json!({ "title": "Export" })).await);
    let status = format!("/feedback/{}/status", ana.report("Search is slow").await);
    let correction = browser.get(&format!("/memory/{memory}/correct")).await;
    let task_page = browser.get(&format!("/tasks/{task}")).await;
    let feedback_page = browser.get(status.trim_end_matches("/status")).await;
    ana.react(&memory, "retire").await.ok();
    ana.step(&task, "claim", json!({})).await.ok();
    browser.submit(&status, &[("status", "wontfix")]).await;

    let refused = browser.fill_in(&correction, "/memory/new", &[("body", "Mine")]).await;
    refused.shows(409, "has become archived").shows(409, "Saving your correction brings it back");
    browser
        .fill_in(&task_page, &format!("/tasks/{task}/step"), &[("step", "cancel")])
        .await
        .shows(409, "has become claimed");
    browser
        .fill_in(&feedback_page, &status, &[("status", "open")])
        .await
        .shows(409, "has become “Won't fix”");
}

#[tokio::test]
async fn a_stale_list_of_sources_does_not_bring_back_one_that_was_removed() {
    let app = TestApp::start().await;
    let admin = app.admin("root").await;
    let path = format!(
        "/admin/integrations/{}",
        Webhook::create(&admin, "hub", "github", "acme/secret").await.id
    );
    let browser = app.browser(&admin).await;
    let stale = browser.get("/admin/integrations").await;
    browser.fill_in(&stale, &path, &[("allowed", "acme/api")]).await;
    browser.fill_in(&stale, &path, &[("allowed", "acme/secret, acme/web")]).await;
    assert_eq!(
        browser.get("/admin/integrations").await.fields(&path)["allowed"],
        "acme/api, acme/web"
    );
    let refused = browser.fill_in(&stale, &path, &[("allowed", "acme")]).await;
    assert_eq!(refused.shows(400, "can never match").fields(&path)["allowed"], "acme");

    let add = async |name: &str| browser.fill_in(&stale, &path, &[("allowed", name)]).await;
    tokio::join!(add("acme/one"), add("acme/two"));
    let allowed = &browser.get("/admin/integrations").await.fields(&path)["allowed"];
    assert!(allowed.contains("acme/one") && allowed.contains("acme/two"), "{allowed}");
}

#[tokio::test]
async fn an_uploaded_next_version_stays_private_and_in_its_project() {
    let app = TestApp::start().await;
    let [ana, ben] = app.members(["ana", "ben"]).await;
    let kept =
        json!({ "visibility": "private", "project": "people", "type": "adr", "tags": ["pay"] });
    let mut draft = kept.clone();
    draft["title"] = "Pay".into();
    draft["content"] = "Old".into();
    ana.put("/api/documents/uploads/pay.md", draft).await.ok();
    let browser = app.browser(&ana).await;
    let part = |header: &str, value: &str| {
        format!("--cut\r\ncontent-disposition: form-data; {header}\r\n\r\n{value}\r\n")
    };
    let body = part(r#"name="file"; filename="pay.md""#, "New")
        + &part(r#"name="visibility""#, "")
        + &part(r#"name="replace""#, "true")
        + "--cut--\r\n";
    let request = browser
        .request(reqwest::Method::POST, "/documents/upload")
        .header("origin", &app.url)
        .header("content-type", "multipart/form-data; boundary=cut");
    assert_eq!(browser.send(request.body(body)).await.status, 303);

    let stored = &ana.get("/api/documents/uploads/pay.md").await.ok()["document"];
    assert_eq!(stored["content"], "New");
    assert_includes(stored, &kept);
    assert_eq!(ben.get("/api/documents/uploads/pay.md").await.status, 404);
}
