use bab_domain::Role;
use bab_domain::transfer::{Header, Record};
use bab_service::export::Destination;
use serde_json::{Value, json};

use super::import_into;
use crate::support::TestApp;
use crate::support::process::Bab;
use crate::support::surface::{MARKER, World};

const EXPORTED: &[&str] = &[
    "audit_log",
    "document_versions",
    "documents",
    "feedback",
    "feedback_comments",
    "feedback_votes",
    "group_members",
    "groups",
    "journal",
    "memories",
    "message_recipients",
    "messages",
    "people",
    "reactions",
    "reminders",
    "task_comments",
    "task_dependencies",
    "task_history",
    "tasks",
    "tenants",
    "thread_members",
    "threads",
    "usage_counts",
];
/// Credentials, sign-ins, hook sessions, secrets, replay records, and hashes under the tenant's key.
const NEVER_MOVED: &[&str] = &[
    "accounts",
    "agent_sessions",
    "announcements",
    "deliveries",
    "delivery_log",
    "former_accounts",
    "identity_providers",
    "integrations",
    "login_links",
    "pending_comments",
    "replay_items",
    "replays",
    "repositories",
    "sign_in_flows",
    "sign_ins",
    "task_notices",
    "tokens",
    "wanted_fixes",
];
/// Built again from the rest, or of use only for a day.
const DERIVED: &[&str] = &[
    "error_anchors",
    "embedding_models",
    "embedding_queue",
    "event_counters",
    "events",
    "jobs",
    "passages",
    "search_blocks",
    "search_items",
    "search_terms",
    "staged_terms",
    "staged_vectors",
    "storage_changes",
    "usage_reports",
    "vectors",
];

async fn export(app: &TestApp, tenant: &str) -> String {
    Bab::on(&app.database).run(&["export", "--tenant", tenant]).await
}

/// A world whose optional fields are in use too.
async fn full_tenant() -> (TestApp, World) {
    let app = TestApp::start().await;
    app.set("labels", "zig").await;
    app.set("redact-pii", "false").await;
    let world = World::build(&app, "acme").await;
    let World { author, colleague, thread, feedback, .. } = &world;
    let old = author.note("Old").await;
    let correction = json!({
        "title": "New", "body": "Ask ana@example.com", "supersedes": old, "aliases": ["Other"], "repo": "acme/api",
        "appliesTo": ["zig"], "model": "m-1", "expiresAt": "2036-01-01", "source": "confluence",
        "source_url": "https://wiki.example.com/wiki/1", "source_version": 3,
    });
    let new = author.save(correction).await;
    for action in ["not_helpful", "helpful", "confirm", "retire", "keep"] {
        colleague.react(&new, action).await.ok();
    }
    author.react(&author.note("Deleted").await, "delete").await.ok();
    colleague.tool("bab_inbox", json!({ "threadId": thread })).await;
    colleague
        .post(&format!("/api/inbox/{thread}/lease"), json!({ "turns": 2, "minutes": 9 }))
        .await
        .ok();
    let handoff = json!({ "threadId": thread, "body": "Yours", "request": { "kind": "review", "goal": "Look" } });
    colleague.post("/api/messages", handoff).await.ok();
    let duplicate = json!({ "status": "duplicate", "duplicateOf": feedback });
    colleague
        .post(&format!("/api/feedback/{}/status", author.report("Again").await), duplicate)
        .await
        .ok();
    author.post("/api/me/recall", json!({ "enabled": false })).await.ok();
    app.member("leaver").await.note("Left behind").await;
    colleague.post("/api/admin/people/leaver@example.com/anonymise", json!({})).await.ok();
    app.set("labels", "nix").await;
    app.clock.advance(chrono::TimeDelta::minutes(5));
    app.work().await;
    (app, world)
}

/// Every column, with people by address and without a claim's id or the numbers that only give an order.
async fn rows(app: &TestApp, table: &str, tenant: i32) -> Vec<String> {
    let comparable = format!(
        "SELECT (SELECT jsonb_object_agg(key, CASE
                 WHEN key IN ('person_id', 'author_id', 'owner_id', 'from_id', 'created_by',
                     'creator_id', 'assignee_id', 'holder_id')
                     OR key IN ('id', 'subject', 'entity_id') AND value ~ '^[0-9]+$' AND '{table}' <> 'audit_log'
                 THEN (SELECT email FROM bab.people WHERE id = value::int)
                 WHEN key = 'audience' THEN coalesce((SELECT name FROM bab.groups WHERE audience = value::int),
                     (SELECT email FROM bab.people WHERE id = -value::int))
                 WHEN key = 'experience' THEN regexp_replace(value, '\"person\": \\d+', '', 'g') || (
                     SELECT string_agg((SELECT email FROM bab.people WHERE id = person::int), ' ')
                     FROM jsonb_path_query(value::jsonb, '$.*[*].person') person)
                 ELSE value END)
             FROM jsonb_each_text(to_jsonb(t) - '{{tenant_id,position,last_message,claim}}'::text[]))::text
         FROM bab.{table} t WHERE tenant_id = {tenant} ORDER BY 1"
    );
    app.database.column(&comparable).await
}

#[tokio::test]
async fn an_export_imported_into_an_empty_tenant_gives_the_same_rows_and_the_same_export() {
    let (app, world) = full_tenant().await;
    let mut listed = [EXPORTED, NEVER_MOVED, DERIVED].concat();
    listed.sort_unstable();
    let mut tables = app.database.tables().await;
    tables.sort_unstable();
    assert_eq!(tables, listed, "export each new table, or say here why not");
    app.service.create_tenant("copy", None).await.unwrap();
    let copy_id = app.database.tenant_id("copy").await;

    let first = export(&app, "acme").await;
    import_into(&app, &["copy"], &first).await.unwrap();
    let passage_writes = format!(
        "SELECT xmin::text FROM bab.search_items WHERE tenant_id = {copy_id} AND scope = 'p'"
    );
    let indexed_by = app.database.column(&passage_writes).await;
    let again = import_into(&app, &["copy"], &first).await.unwrap();
    assert!(!indexed_by.is_empty());
    assert_eq!(
        app.database.column(&passage_writes).await,
        indexed_by,
        "passages keep their entries"
    );
    let second = export(&app, "copy").await;

    assert!(again.lines().take(14).all(|line| line.starts_with("Imported 0 ")), "{again}");
    let parsed =
        |file: &str| Vec::from_iter(file.lines().map(|line| line.parse::<Value>().unwrap()));
    let (first_lines, mut second_lines) = (parsed(&first), parsed(&second));
    // The copy's own audit log has these rows besides.
    second_lines.retain(|line| line["entity_id"] != "copy" && line["action"] != "import");
    assert_eq!(first_lines[1..], second_lines[1..]);
    assert_eq!(second_lines[0]["settings"], first_lines[0]["settings"]);
    assert_eq!(second_lines[0]["settings"]["labels"], json!(["nix"]));
    for table in EXPORTED.iter().filter(|table| !["tenants", "audit_log"].contains(table)) {
        let original = rows(&app, table, 1).await;
        assert!(!original.is_empty(), "{table}");
        assert_eq!(rows(&app, table, copy_id).await, original, "{table}");
    }
    for table in NEVER_MOVED {
        assert!(
            !rows(&app, table, 1).await.is_empty() && rows(&app, table, copy_id).await.is_empty(),
            "{table}"
        );
    }
    for secret in [&world.author.token, &world.link_token, "client_secret", "hash"] {
        assert!(!first.contains(secret), "{secret}");
    }

    app.work().await;
    assert!(app.service.check_index("copy").await.unwrap().is_sound());
    let reader = app.person("copy", "colleague", Role::Admin).await;
    assert_eq!(reader.find(MARKER).await, world.colleague.find(MARKER).await);
    let inbox = "/api/inbox?includeRead=true";
    assert_eq!(reader.get(inbox).await.ok(), world.colleague.get(inbox).await.ok());
}

#[tokio::test]
async fn a_cut_off_foreign_or_newer_file_is_named_and_changes_nothing() {
    let (app, _) = full_tenant().await;
    app.service.create_tenant("copy", None).await.unwrap();
    let copy_id = app.database.tenant_id("copy").await;
    let whole = export(&app, "acme").await;
    let before = app.database.snapshot(copy_id).await;
    let without = |kind: &str| {
        let lines = whole.split_inclusive('\n');
        lines.filter(|line| !line.starts_with(&format!(r#"{{"type":"{kind}""#))).collect::<String>()
    };

    for (file, cause) in [
        (String::new(), "the file is empty"),
        (without("end"), "cut off"),
        (whole[..whole.len() - 30].into(), "cut off"),
        (whole[..30].into(), "cut off"),
        (whole.replacen(r#""version":2"#, r#""version":3"#, 1), "version 3"),
        ("title,body\nA,B\n".into(), "bab reads JSON Lines"),
        (whole.repeat(2), "one export at a time"),
        (without("bab-export"), "unless the file is a whole export"),
        (without("thread"), "is not before it in the file"),
        (whole.replace(r#""type":"reminder""#, r#""type":"token""#), "no type \"token\""),
        (whole.replace(r#""status":"open""#, r#""status":"odd""#), "status: unknown variant `odd`"),
        (whole.replace(r#""pinned""#, r#""starred""#), "unknown field `starred`"),
        (whole.replace(r#""version":2,"is_"#, r#""version":2147483647,"is_"#), "without a gap"),
        (whole.replace("Yours", r"\u0000"), "body must not contain the NUL"),
        (whole.replace(r#""created_at":""#, r#""created_at":"on "#), "a time is written as 2026-"),
        (
            whole.replace(r#""labels":[]"#, &format!(r#""labels":["{}"]"#, "x".repeat(32_001))),
            "a text is over 32000",
        ),
        (whole.replace("https://wiki", "javascript://wiki"), "source_url must be https"),
    ] {
        let complaint = import_into(&app, &["copy"], file).await.unwrap_err();
        assert!(
            complaint.contains(cause) && complaint.contains("nothing was imported"),
            "{cause}: {complaint}"
        );
    }
    let rehearsal = import_into(&app, &["copy", "--dry-run"], &whole).await.unwrap();
    assert!(rehearsal.starts_with("Would import 6 memories"), "{rehearsal}");
    assert_eq!(app.database.snapshot(copy_id).await, before);

    let leaky = format!(
        "\u{feff}{}",
        whole.replace("Yours", "DB_PASSWORD=hunter2").replace('\n', "\r\n\r\n")
    );
    assert!(
        import_into(&app, &["copy"], leaky).await.unwrap().contains("masks something in 1 record")
    );
    assert_eq!(app.database.tables_holding("hunter2").await, [""; 0]);
}

/// Lets the tenant write after the export has read its first record.
struct Interrupted<'a> {
    write: Option<Box<dyn FnOnce() + 'a>>,
    lines: &'a mut String,
}

impl Destination for Interrupted<'_> {
    type Error = bab_service::Error;

    fn begin(&mut self, _: &Header) -> bab_service::Result<()> {
        Ok(())
    }

    fn add(&mut self, record: &Record) -> bab_service::Result<()> {
        self.write.take().into_iter().for_each(|write| write());
        *self.lines += &record.line().to_string();
        Ok(())
    }

    fn finish(self) -> bab_service::Result<()> {
        Ok(())
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn an_export_is_one_snapshot_while_the_tenant_writes() {
    let app = TestApp::start().await;
    let ana = app.member("ana").await;
    ana.note("Before").await;
    let write = || {
        let saving = async { app.member("ben").await.note("Meanwhile").await };
        tokio::task::block_in_place(|| tokio::runtime::Handle::current().block_on(saving));
    };

    let mut lines = String::new();
    app.service
        .export("acme", Interrupted { write: Some(Box::new(write)), lines: &mut lines })
        .await
        .unwrap();

    assert!(lines.contains("Before") && !lines.contains("Meanwhile") && !lines.contains("ben@"));
    assert_eq!(ana.find("meanwhile").await, ["Meanwhile"]);
}
