use futures_util::future::join_all;
use serde_json::json;
use uuid::Uuid;

use crate::hooks::context_of;
use crate::hooks::failures::failure;
use crate::hooks::recall::{ERROR, TITLE, save_the_fix};
use crate::support::postgres::{Cluster, Database};
use crate::support::process::Bab;
use crate::support::{Client, TestApp, eventually};

const PAUSE: &str = "SELECT pg_wal_replay_pause()";
const RESUME: &str = "SELECT pg_wal_replay_resume()";

async fn until_usable(app: &TestApp) {
    eventually("the standby is usable", async || {
        app.service.check_standbys().await.unwrap().is_ok()
    })
    .await;
}

/// Finds a memory in each of the ways that may use a standby.
async fn assert_is_read(reader: &Client, title: &str, is_there: bool) {
    assert_eq!(reader.find(title).await.iter().any(|found| found == title), is_there);
    assert_eq!(
        reader.titles(json!({ "limit": 50 })).await.iter().any(|listed| listed == title),
        is_there
    );
}

async fn on_a_standby() -> (Cluster, Cluster, TestApp, Database) {
    let primary = Cluster::start();
    let app = TestApp::on(primary.database().await, |_| {}).await;
    let standby = primary.standby();
    let copy = standby.same_as(&app.database);
    (primary, standby, app, copy)
}

#[tokio::test]
async fn searches_recall_and_listings_are_served_by_the_standby() {
    let (_primary, _standby, writer, copy) = on_a_standby().await;
    let app = writer.replica_reading_from(&copy).await;
    let ana = app.member("ana").await;
    save_the_fix(&ana).await;
    ana.note("Served by the standby").await;

    // From here on, only a standby can see the indexes.
    let blind = "CREATE POLICY only_on_standby ON bab.search_terms AS RESTRICTIVE USING (pg_is_in_recovery());
        CREATE POLICY only_on_standby ON bab.error_anchors AS RESTRICTIVE USING (pg_is_in_recovery())";
    writer.database.execute(blind).await;
    assert_is_read(&ana.at(&writer.url), "Served by the standby", false).await;
    // On a busy machine, the standby may fall behind for a moment.
    let all_work = async || {
        until_usable(&app).await;
        let hook = ana.hook(&Uuid::new_v4().to_string(), failure(ERROR)).await;
        context_of(&hook).contains(TITLE)
            && ana.titles(json!({})).await.len() == 2
            && ana.find("served").await.len() == 1
    };
    eventually("the standby serves all three", all_work).await;
}

#[tokio::test]
async fn a_standby_that_lags_is_silent_or_is_gone_fails_no_request_and_hides_no_write() {
    let (_primary, standby, writer, copy) = on_a_standby().await;
    let (behind_relay, relay) = copy.behind_a_relay();
    let app = writer.replica_reading_from(&behind_relay).await;
    let admin = writer.admin("ana").await;
    let reader = admin.at(&app.url);
    let lag = async || {
        copy.execute(RESUME).await;
        until_usable(&app).await;
        copy.execute(PAUSE).await;
    };

    lag().await;
    let id = admin.note("Saved elsewhere").await;
    assert_eq!(reader.find("elsewhere").await, ["Saved elsewhere"]);
    lag().await;
    admin.note("Listed at once").await;
    assert_eq!(reader.titles(json!({})).await.len(), 2, "with a token that is cached by now");
    lag().await;
    admin.delete(&format!("/api/admin/learnings/{id}")).await.ok();
    assert_is_read(&reader, "Saved elsewhere", false).await;
    assert!(
        app.service.check_standbys().await.unwrap().unwrap_err().to_string().contains("behind")
    );
    copy.execute(RESUME).await;

    let faults: [&dyn Fn(); 3] =
        [&|| relay.silence_open_connections(), &|| relay.cut(), &|| standby.crash()];
    for fault in faults {
        until_usable(&app).await;
        assert_is_read(&reader, "Listed at once", true).await;
        until_usable(&app).await;
        fault();
        let listing = async { reader.titles(json!({})).await };
        let (found, listed) = tokio::join!(reader.find("listed"), listing);
        assert_eq!([found, listed], [["Listed at once"]; 2]);
    }
}

#[tokio::test]
async fn searches_that_fill_their_tenants_share_all_leave_a_lagging_standby() {
    let (_primary, _standby, writer, copy) = on_a_standby().await;
    let app = writer.replica_reading_from(&copy).await;
    let ana = writer.member("ana").await;
    let reader = ana.at(&app.url);
    for _ in 0..3 {
        copy.execute(RESUME).await;
        until_usable(&app).await;
        copy.execute(PAUSE).await;
        ana.learn(json!({ "title": TITLE, "confirmNotDuplicate": true })).await.ok();
        // An error is looked up by its words and as an error, in statements that fail together.
        for found in join_all((0..12).map(|_| reader.find(ERROR))).await {
            assert_eq!(found[0], TITLE);
        }
    }
}

#[tokio::test]
async fn a_read_that_a_standby_breaks_off_goes_on_at_the_primary() {
    let (_primary, _standby, writer, copy) = on_a_standby().await;
    let app = writer.replica_reading_from(&copy).await;
    let ana = app.member("ana").await;
    ana.note("Finished elsewhere").await;
    // Both kinds of read load the memories last.
    let fails = "CREATE POLICY fails_on_standby ON bab.memories AS RESTRICTIVE
        USING (1 / (NOT pg_is_in_recovery())::int = 1)";
    writer.database.execute(fails).await;
    for arguments in [json!({ "query": "finished" }), json!({})] {
        until_usable(&app).await;
        assert_eq!(ana.titles(arguments).await, ["Finished elsewhere"]);
    }
}

#[tokio::test]
async fn connections_that_reached_a_standby_are_not_kept_for_writes() {
    let (_primary, standby, direct, copy) = on_a_standby().await;
    let (database, relay) = direct.database.behind_a_relay();
    let ana = direct.replica_on(database).await.member("ana").await;
    let saves = async || {
        let replies = join_all((0..12).map(|_| ana.learn(json!({ "title": "Saved" })))).await;
        Vec::from_iter(replies.iter().map(|reply| reply.status))
    };
    relay.lead_to(copy.address());
    relay.cut();
    assert_eq!(saves().await, [503; 12]);
    assert_eq!(ana.get("/readyz").await.status, 503);

    relay.lead_to(direct.database.address());
    assert_eq!(saves().await, [201; 12]);

    let doctor = Bab::on(&direct.database).with("BAB_READ_DATABASE_URL", copy.url("runtime"));
    let diagnosis =
        async || String::from_utf8(doctor.piping(&["doctor"], "").await.stdout).unwrap();
    eventually("the doctor is content", async || diagnosis().await.contains("ok    standbys"))
        .await;
    standby.promote();
    assert!(diagnosis().await.contains("it is not a standby; see BAB_READ_DATABASE_URL"));
}
