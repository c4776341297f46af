//! `bab serve` with no settings.

mod download;

use std::fs;
use std::os::unix::fs::{PermissionsExt, chown};
use std::path::{Path, PathBuf};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use sqlx::ConnectOptions;
use sqlx::postgres::PgConnectOptions;
use tempfile::TempDir;

use crate::support::eventually;
use crate::support::postgres::unprivileged;
use crate::support::process::{Bab, Server};

/// Under a private folder, with a space, and longer than a socket's path may be.
fn awkward_data_dir(folder: &TempDir) -> PathBuf {
    folder.path().join(format!("my data {}", "x".repeat(100)))
}

fn embedded(data_dir: &Path) -> Bab {
    Bab::bare()
        .with("BAB_EMBEDDED", "")
        .with("BAB_DATA_DIR", data_dir)
        .with("BAB_EMBEDDINGS", "off")
}

/// Runs as someone other than root, with `home` as their home and the data in its folder `d`.
fn for_an_ordinary_user(home: &Path) -> Bab {
    let bab = embedded(&home.join("d")).with("HOME", home);
    let Some(user) = unprivileged() else { return bab };
    chown(home, Some(user.uid.as_raw()), None).unwrap();
    // Copied by another process, so that no child of this one inherits the file open.
    let copy = std::process::Command::new("cp").arg(env!("CARGO_BIN_EXE_bab")).arg(home).status();
    assert!(copy.unwrap().success());
    bab.for_user(user, home.join("bab"))
}

fn printed_token(server: &Server) -> String {
    server.printed.split_whitespace().find(|word| word.starts_with("bab_")).unwrap().to_owned()
}

fn pid_file(data_dir: &Path) -> PathBuf {
    data_dir.join("postgres/data/postmaster.pid")
}

fn kill_postgres(data_dir: &Path) {
    let pid =
        fs::read_to_string(pid_file(data_dir)).unwrap().lines().next().unwrap().parse().unwrap();
    kill(Pid::from_raw(pid), Signal::SIGKILL).unwrap();
}

#[tokio::test]
async fn the_first_start_sets_everything_up_and_kill_9_loses_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let data_dir = awkward_data_dir(&folder);
    let bab = embedded(&data_dir);
    let first = bab.serve().await;
    let token = printed_token(&first);
    assert!(
        first
            .printed
            .contains(&format!("{}/mcp --header \"Authorization: Bearer {token}\"", first.url))
    );
    assert_eq!(first.client(&token).get("/api/me").await.ok()["actor"]["role"], "admin");
    first.client(&token).note("Survives one").await;

    first.end(Signal::SIGKILL).await;
    let second = bab.serve().await;
    assert_eq!(second.printed, "");
    second.client(&token).note("Survives two").await;

    // As in a power cut, after which the old process id belongs to something else.
    second.signal(Signal::SIGSTOP);
    kill_postgres(&data_dir);
    second.end(Signal::SIGKILL).await;
    let stale = fs::read_to_string(pid_file(&data_dir)).unwrap();
    fs::write(pid_file(&data_dir), format!("1\n{}", stale.split_once('\n').unwrap().1)).unwrap();
    let third = bab.serve().await;
    assert_eq!(third.client(&token).find("survives").await.len(), 2);

    assert!(third.end(Signal::SIGTERM).await.success());
    assert!(!pid_file(&data_dir).exists(), "Postgres has stopped");
}

#[tokio::test]
async fn other_commands_find_the_instance_whether_or_not_it_is_serving() {
    let folder = tempfile::tempdir().unwrap();
    let bab = embedded(folder.path());
    tokio::join!(bab.run(&["tenant", "create", "one"]), bab.run(&["tenant", "create", "two"]));
    assert!(!pid_file(folder.path()).exists());

    let server = bab.serve().await;
    let ana = server.client(&bab.token("two", "ana").await);
    ana.note("A note").await;
    bab.fails(&["serve"], "another `bab serve` is using it").await;

    kill_postgres(folder.path());
    eventually("Postgres is back", async || {
        ana.get("/api/learnings?q=note").await.body["total"] == 1
    })
    .await;
    server.end(Signal::SIGINT).await;
}

#[tokio::test]
async fn it_runs_for_an_ordinary_user_and_nobody_else_can_connect() {
    let folder = tempfile::tempdir().unwrap();
    let bab = for_an_ordinary_user(folder.path());
    let server = bab.serve().await;
    server.client(&printed_token(&server)).note("A note").await;

    let home = folder.path().join("d/postgres");
    assert_eq!(fs::metadata(&home).unwrap().permissions().mode() & 0o077, 0);
    let listen_address = fs::read_to_string(home.join("data/postmaster.pid"))
        .unwrap()
        .lines()
        .nth(5)
        .unwrap()
        .to_owned();
    assert_eq!(listen_address, "");
    let guess = PgConnectOptions::new_without_pgpass()
        .socket(&home)
        .port(5432)
        .username("bab")
        .password("guess");
    assert!(
        guess.connect().await.unwrap_err().to_string().contains("password authentication failed")
    );
    server.end(Signal::SIGTERM).await;
}

#[tokio::test]
async fn a_missing_secret_key_stops_the_start_and_is_never_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let bab = embedded(folder.path());
    bab.run(&["tenant", "create", "acme"]).await;
    let file = folder.path().join("secret.key");
    let key = fs::read_to_string(&file).unwrap();
    fs::remove_file(&file).unwrap();

    bab.fails(&["serve"], "secret.key is missing").await;
    embedded(folder.path()).with("BAB_SECRET_KEY", &key).run(&["tenant", "list"]).await;
    assert!(!file.exists());
    fs::write(&file, key).unwrap();
    assert!(bab.run(&["tenant", "list"]).await.contains("acme"));
}

#[tokio::test]
async fn babs_data_dir_gets_a_warning_unless_ours_is_set() {
    let bab = Bab::bare().with("BAB_LOG", "warn").with("DATA_DIR", "/data");
    let warnings =
        async |bab: &Bab| String::from_utf8(bab.piping(&["settings"], "").await.stderr).unwrap();
    assert!(warnings(&bab).await.contains("DATA_DIR is ignored"));
    assert_eq!(warnings(&bab.with("BAB_DATA_DIR", "/data")).await, "");
}

#[tokio::test]
async fn a_misspelt_setting_gets_a_warning_with_the_nearest_name_and_without_its_value() {
    let bab =
        Bab::bare().with("BAB_LOG", "warn").with("BAB_DATABSE_URL", "hush").with("BAB_TOKEN", "t");
    let output = bab.with("BAB_SECRET_KEY_FILE", "").piping(&["settings"], "").await;
    let log = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success() && log.lines().count() == 1 && !log.contains("hush"), "{log}");
    assert!(
        log.contains("BAB_DATABSE_URL is no setting") && log.contains("is BAB_DATABASE_URL"),
        "{log}"
    );

    let unlike = Bab::bare().with("BAB_LOG", "warn").with("BAB_XYZZY", "1");
    let log = String::from_utf8(unlike.piping(&["settings"], "").await.stderr).unwrap();
    assert!(log.contains("BAB_XYZZY is no setting") && !log.contains("nearest"), "{log}");
}
