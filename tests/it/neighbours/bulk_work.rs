//! Work on much data reads no more than it must, and holds nothing for long.

use bab_service::import::ImportMode;
use reqwest::Method;
use serde_json::json;
use tokio::io::AsyncReadExt;

use crate::support::process::Bab;
use crate::support::{Reply, TestApp, eventually};

/// Words of letters alone, each of which is one term.
fn distinct_words(numbers: std::ops::Range<usize>) -> String {
    let letters = |number: usize| {
        format!("{number:05}")
            .bytes()
            .map(|digit| b"bcdfghjkmn"[usize::from(digit - b'0')] as char)
            .collect::<String>()
    };
    Vec::from_iter(numbers.map(|number| format!("q{}", letters(number)))).join(" ")
}

#[tokio::test]
async fn erasing_reads_only_the_stored_answers_about_its_item() {
    let app = TestApp::start().await;
    let admin = app.admin("ana").await;
    let save = || {
        Reply::to(
            admin
                .request(Method::POST, "/api/learnings")
                .header("idempotency-key", "k")
                .json(&json!({ "title": "Erased", "body": "Text" })),
        )
    };
    let id = save().await.ok()["learning"]["id"].as_str().unwrap().to_owned();
    let others = r#"INSERT INTO bab.replays SELECT 1, 1, n::text, '', 201, '{"id":"' || gen_random_uuid() || '"}', now()
        FROM generate_series(1, 2000) n"#;
    app.database.execute(others).await;

    let before = app.database.rows_read("replays").await;
    admin.delete(&format!("/api/admin/learnings/{id}")).await.ok();
    let read = app.database.rows_read("replays").await - before;
    assert!((1..20).contains(&read), "{read}");
    save().await.refused(404, "erased");
}

#[tokio::test]
async fn deleting_a_document_of_distinct_words_reads_each_term_a_few_times() {
    const WORDS: usize = 25_000;
    let app = TestApp::start().await;
    let ana = app.member("ana").await;
    ana.write_document("words", &distinct_words(0..WORDS)).await;
    // These words do not look English, so each also has a stem.
    let terms = app.database.column("SELECT term FROM bab.search_terms").await.len();
    assert!((WORDS..3 * WORDS).contains(&terms), "{terms}");

    let before = app.database.rows_read("search_terms").await;
    ana.delete("/api/documents/words").await.ok();
    let read = app.database.rows_read("search_terms").await - before;
    assert!((terms..3 * terms).contains(&read), "{read} for {terms} terms");
    assert_eq!(app.database.column("SELECT term FROM bab.search_terms").await, [""; 0]);
}

#[tokio::test]
async fn an_import_commits_without_the_rows_that_saves_lock_and_the_worker_can_finish_it() {
    let app = TestApp::start().await;
    let ana = app.admin("ana").await;
    ana.note("Saved before").await;
    let line = |n: usize| json!({ "type": "memory", "author": "ben@example.com", "title": format!("Imported {n}"), "body": distinct_words(n * 100..(n + 1) * 100) });
    let file: String = (0..60).map(|n| format!("{}\n", line(n))).collect();
    let held = app.database.hold("SELECT FROM bab.search_terms FOR UPDATE").await;

    // It is cut short once it has committed, while it waits to move its terms over.
    let stored = async || app.database.column("SELECT title FROM bab.memories").await.len();
    tokio::select! {
        outcome = app.service.import("acme", std::io::Cursor::new(file), ImportMode::Real) => panic!("{outcome:?}"),
        () = eventually("it commits", async || stored().await == 61) => drop(held),
    }
    assert!(app.service.check_index("acme").await.unwrap().is_sound());
    let first =
        app.database.column("SELECT id::text FROM bab.memories WHERE title = 'Imported 0'").await;
    ana.delete(&format!("/api/admin/learnings/{}", first[0])).await.ok();

    app.work().await;
    assert_eq!(app.database.column("SELECT term FROM bab.staged_terms").await, [""; 0]);
    assert!(app.service.check_index("acme").await.unwrap().is_sound());
    assert_eq!(ana.find(&distinct_words(5999..6000)).await, ["Imported 59"]);
}

#[tokio::test]
async fn an_export_that_nobody_reads_lets_go_of_its_snapshot_and_is_whole_later() {
    let app = TestApp::start().await;
    app.import(
        (0..400)
            .map(|n| json!({ "title": format!("Memory {n}"), "body": "Padding. ".repeat(200) })),
    )
    .await;
    let mut export = Bab::on(&app.database).with_pipes(&["export", "--tenant", "acme"]);
    let mut output = export.stdout.take().unwrap();
    let mut text = String::from(output.read_u8().await.unwrap() as char);

    let snapshots = "SELECT query FROM pg_stat_activity
        WHERE datname = current_database() AND usename = 'runtime' AND xact_start IS NOT NULL";
    eventually("the snapshot ends", async || app.database.column(snapshots).await.is_empty()).await;
    assert!(export.try_wait().unwrap().is_none());
    output.read_to_string(&mut text).await.unwrap();
    assert!(export.wait().await.unwrap().success());
    app.service.create_tenant("copy", None).await.unwrap();
    let imported = app.service.import("copy", std::io::Cursor::new(text), ImportMode::Real).await;
    assert_eq!(imported.unwrap().memories().added, 400);
}

#[tokio::test]
async fn the_lists_of_people_and_projects_and_the_atlas_do_not_read_every_memory() {
    const MEMORIES: usize = 4_000;
    let app = TestApp::start().await;
    let ana = app.member("ana").await;
    let memory = |number| {
        json!({
            "title": format!("Note {number}"),
            "body": "It is so. ".repeat(50),
            "author": format!("author{}@example.com", number % 20),
            "project": format!("project{}", number % 20),
        })
    };
    app.import((0..MEMORIES).map(memory)).await;
    let browser = app.browser(&ana).await;
    app.database.execute("VACUUM ANALYZE").await;

    let before = app.database.rows_read("memories").await;
    assert_eq!(ana.get("/api/projects").await.ok()["projects"][0]["count"], 200);
    assert!(ana.get("/api/people").await.ok().to_string().contains(":200"));
    browser.get("/atlas").await.shows(200, "project19");
    let read = app.database.rows_read("memories").await - before;

    assert!((1..MEMORIES / 2).contains(&read), "{read}");
}
