//! Real processes, acting as one server.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use futures_util::future::join_all;
use nix::sys::signal::Signal;
use reqwest::Method;
use rmcp::service::ClientLifecycleMode::Initialize;
use serde_json::{Value, json};

use crate::mcp_clients::call_with_rmcp;
use crate::support::deployment::Deployment;
use crate::support::{Client, EventStream, Reply, eventually};

/// Sends the requests at once, and returns their statuses in order.
async fn race(requests: impl Iterator<Item = reqwest::RequestBuilder>) -> Vec<u16> {
    let replies = join_all(requests.map(Reply::to)).await;
    let replicas: BTreeSet<_> = replies.iter().map(|reply| &reply.headers["x-replica"]).collect();
    assert!(replicas.len() > 1, "the race crosses replicas");
    let mut statuses: Vec<_> = replies.iter().map(|reply| reply.status).collect();
    statuses.sort_unstable();
    statuses
}

#[tokio::test]
async fn requests_may_land_anywhere_and_races_have_one_winner() {
    let Some(deployment) = Deployment::start().await else { return };
    let [ana, ben, cy, di] =
        join_all(["ana", "ben", "cy", "di"].map(|name| deployment.member(name)))
            .await
            .try_into()
            .unwrap();
    let post = |who: &Client, path: &str, body: Value| who.request(Method::POST, path).json(&body);
    let count = async |from: &str| {
        deployment.database.column(&format!("SELECT count(*)::text FROM {from}")).await.remove(0)
    };

    call_with_rmcp(
        &ana,
        Initialize,
        "bab_send",
        json!({ "to": "ben@example.com", "body": "Across replicas" }),
    )
    .await;
    assert!(
        call_with_rmcp(&ben, Initialize, "bab_inbox", json!({})).await.contains("Across replicas")
    );

    let draft = json!({ "title": "Disk fills up on the runner", "body": "Prune the images." });
    assert_eq!(
        race((0..6).map(|_| post(&ana, "/api/learnings", draft.clone()))).await,
        [201, 409, 409, 409, 409, 409]
    );

    let todo = json!({ "title": "Once", "dueAt": "2030-01-01" });
    assert_eq!(
        race((0..6).map(|_| post(&ana, "/api/todos", todo.clone()).header("idempotency-key", "k")))
            .await,
        [201; 6]
    );
    assert_eq!(count("bab.reminders").await, "1");

    let thread = ana.write_to("ben", "Hello").await;
    ana.post(&format!("/api/inbox/{thread}/lease"), json!({ "turns": 1, "minutes": 5 })).await.ok();
    let reply = || {
        post(&ana, "/api/messages", json!({ "threadId": thread, "body": "Last turn" }))
            .header("x-bab-lease", "1")
    };
    assert_eq!(race((0..6).map(|_| reply())).await, [201, 403, 403, 403, 403, 403]);

    let call =
        json!({ "name": "bab_send", "arguments": { "threadId": thread, "body": "Retried" } });
    race((0..6).map(|_| {
        post(
            &ana,
            "/mcp",
            json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call }),
        )
    }))
    .await;
    assert_eq!(count("bab.messages WHERE body = 'Retried'").await, "1");

    let correction = json!({ "title": "New", "body": "Text", "supersedes": ana.note("Old").await });
    assert_eq!(
        race(
            [&ben, &cy, &di].map(|who| post(who, "/api/learnings", correction.clone())).into_iter()
        )
        .await,
        [201, 409, 409]
    );

    let flag = format!("/api/learnings/{}/flag", ana.note("Doubted").await);
    assert_eq!(
        race([&ben, &cy, &di].map(|who| post(who, &flag, json!({ "note": "Wrong" }))).into_iter())
            .await,
        [200; 3]
    );
    assert_eq!(count("bab.audit_log WHERE action = 'auto_archive'").await, "1");
}

#[tokio::test]
async fn either_nats_or_the_poll_alone_wakes_another_replica() {
    let Some(mut deployment) = Deployment::start().await else { return };
    let ana = deployment.member("ana").await.at(&deployment.replicas[0].url);
    let ben = deployment.member("ben").await.at(&deployment.replicas[1].url);
    let mut stream = EventStream::open(&ben, "").await;
    let database = deployment.database.clone();

    deployment.nats.kill().await.unwrap();
    ana.write_to("ben", "Without NATS").await;
    assert_eq!(stream.take(1).await, ["1 message.created"]);

    database.execute("REVOKE EXECUTE ON FUNCTION bab.newest_events FROM runtime").await;
    deployment.restart_nats().await;
    eventually("NATS carries an event", async || {
        ana.write_to("ben", "Without the poll").await;
        tokio::time::timeout(Duration::from_millis(500), stream.next()).await.is_ok()
    })
    .await;
}

/// Writes until told to stop, repeating each request until it is acknowledged.
async fn keep_writing(
    writer: Client,
    name: usize,
    acknowledged: Arc<AtomicUsize>,
    stop: Arc<AtomicBool>,
) -> Vec<String> {
    let mut written = Vec::new();
    while !stop.load(SeqCst) {
        let text = format!("write {name}-{}", written.len());
        let path = ["/api/learnings", "/api/messages"][written.len() % 2];
        let body = json!({ "title": text, "body": text, "confirmNotDuplicate": true, "to": "reader@example.com" });
        loop {
            let request = writer.request(Method::POST, path).header("idempotency-key", &text);
            match request.json(&body).send().await.map(|reply| reply.status().as_u16()) {
                Ok(201) => break,
                Ok(502 | 503) | Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
                Ok(status) => panic!("{path} answered {status}"),
            }
        }
        written.push(text);
        acknowledged.fetch_add(1, SeqCst);
    }
    written
}

/// Resumes whenever its stream ends, up to the first reminder.
async fn keep_reading(reader: Client, first: EventStream) -> (Vec<i64>, usize) {
    let (mut seen, mut resumed, mut stream) = (Vec::new(), 0, Some(first));
    loop {
        while let Some(open) = &mut stream
            && let Some(event) = open.next().await
        {
            assert_ne!(event["type"], "reset");
            if event["type"] == "todo.changed" {
                return (seen, resumed);
            }
            seen.push(event["seq"].as_i64().unwrap());
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
        resumed += 1;
        stream = EventStream::resume(&reader, "since=0", seen.last().copied()).await;
    }
}

#[tokio::test]
async fn killing_each_part_in_turn_loses_and_repeats_nothing() {
    let Some(mut deployment) = Deployment::start().await else { return };
    let (writer, reader) = (deployment.member("writer").await, deployment.member("reader").await);
    let database = deployment.database.clone();
    let count = async |from: &str| {
        database.column(&format!("SELECT count(*)::text FROM {from}")).await[0]
            .parse::<usize>()
            .unwrap()
    };
    let expired = json!({ "type": "memory", "title": "Old", "body": "Old", "author": "a@example.com", "expiresAt": "2020-01-01" });
    let file = deployment.folder.path().join("expired.jsonl");
    std::fs::write(&file, format!("{expired}\n").repeat(800)).unwrap();
    deployment.bab.run(&["import", "--tenant", "acme", file.to_str().unwrap()]).await;

    let on_the_first_to_die = EventStream::open(&reader.at(&deployment.replicas[0].url), "").await;
    let reading = tokio::spawn(keep_reading(reader.clone(), on_the_first_to_die));
    let (acknowledged, stop) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicBool::new(false)));
    let writers: Vec<_> = (0..3)
        .map(|name| {
            tokio::spawn(keep_writing(writer.clone(), name, acknowledged.clone(), stop.clone()))
        })
        .collect();
    let more_writes = async || {
        let before = acknowledged.load(SeqCst);
        eventually("writes go on", async || acknowledged.load(SeqCst) > before + 20).await;
    };

    more_writes().await;
    deployment.replicas.remove(0).end(Signal::SIGKILL).await;
    more_writes().await;
    database.execute("UPDATE bab.jobs SET due_at = now()").await;
    eventually("a worker is archiving", async || {
        count("bab.memories WHERE status = 'archived'").await > 0
    })
    .await;
    deployment.workers[0].kill().await.unwrap();
    more_writes().await;
    deployment.nats.kill().await.unwrap();
    more_writes().await;
    deployment.restart_nats().await;
    deployment.postgres.kill().await;
    eventually("the replicas notice", async || writer.get("/readyz").await.status == 503).await;
    deployment.postgres.resume();
    more_writes().await;
    stop.store(true, SeqCst);

    let mut written: Vec<_> =
        join_all(writers).await.into_iter().flat_map(Result::unwrap).collect();
    written.sort();
    let stored = "SELECT body FROM bab.memories WHERE body <> 'Old' UNION ALL SELECT body FROM bab.messages ORDER BY 1";
    assert_eq!(database.column(stored).await, written);
    reader.remind("The end", "2030-01-01").await;
    let (seen, resumed) = reading.await.unwrap();
    assert_eq!(seen, Vec::from_iter(1..=written.len() as i64));
    assert!(resumed > 0);
    eventually("the other worker finishes", async || {
        count("bab.memories WHERE status = 'archived'").await == 800
    })
    .await;
    assert_eq!(count("bab.audit_log WHERE action = 'auto-archive'").await, 800);
}
