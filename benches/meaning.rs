//! What meaning adds to keyword search, and what it costs.

mod support;

use std::path::PathBuf;
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::Result;
use clap::Parser;
use sqlx::{Connection, PgConnection};
use support::Times;
use support::judged::{Set, as_memory};
use support::scores::{Scores, score};
use support::server::Server;
use support::site::{self, Site};

/// So that no search is scored without its model.
const PATIENT: (&str, &str) = ("BAB_EMBEDDINGS_TIMEOUT_MS", "60000");
const LOCAL: (&str, &str) = ("BAB_EMBEDDINGS", "local");
const OFF: (&str, &str) = ("BAB_EMBEDDINGS", "off");
const RERANKER: (&str, &str) = ("BAB_RERANKER", "cross-encoder/ms-marco-MiniLM-L6-v2");
/// How many searches are timed, with and without a backlog.
const TIMED_SEARCHES: usize = 120;
/// Searches take the processor from the worker, so it is left alone for this long between them.
const BETWEEN_TIMINGS: Duration = Duration::from_secs(90);

/// It uses the Postgres on PATH, with pgvector if that has it, and the model that
/// BAB_EMBEDDINGS_MODEL names.
#[derive(Parser)]
struct Arguments {
    /// Folders with corpus.jsonl, queries.jsonl and qrels.tsv or qrels/test.tsv
    #[arg(required = true)]
    folders: Vec<PathBuf>,
    /// A data folder to keep, so that the next run need not embed the sets again
    #[arg(long)]
    keep: Option<PathBuf>,
    /// Also measure the reranker
    #[arg(long)]
    rerank: bool,
    #[arg(long, hide = true)]
    bench: bool,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let Arguments { folders, keep, rerank, .. } = Arguments::parse();
    let sets = folders.iter().map(|folder| Set::read(folder)).collect::<Result<Vec<_>>>()?;

    let server = Server::serve(Rc::new(Site::new(keep)?), &[OFF])?;
    let mut tokens = Vec::new();
    for set in &sets {
        if !server.has_tenant(&set.name)? {
            store_and_embed(&server, set).await?;
        }
        tokens.push(server.site.token(&set.name, "agent@example.com")?);
    }

    println!(
        "| Method | Corpus | Queries | nDCG@10 | Right top-three hits marked strong | Queries with a strong hit | p50 / p95 | Replica |"
    );
    println!("|---|---|---|---|---|---|---|---|");
    let mut methods = vec![("Keywords", vec![OFF]), ("With meaning", vec![LOCAL, PATIENT])];
    methods.extend(rerank.then(|| ("Reranked", vec![LOCAL, PATIENT, RERANKER])));
    for (method, settings) in methods {
        let replica = server.replica(&settings)?;
        for (stored, token) in sets.iter().zip(&tokens) {
            let agent = replica.agent(token);
            agent.wait_for_the_model().await?;
            // Another set's queries have no right answer here, so they show false alarms.
            for asked in &sets {
                for (form, questions) in &asked.forms {
                    let Scores { ndcg, right_and_strong, any_strong, times: Times { p50, p95 } } =
                        score(&agent, stored, questions).await?;
                    let judged = if stored.name == asked.name {
                        format!("{ndcg:.3} | {:.0}%", right_and_strong * 100.0)
                    } else {
                        " |".to_owned()
                    };
                    println!(
                        "| {method} | {} | {}{form} | {judged} | {:.0}% | {p50:.0} / {p95:.0} ms | {:.0} MB |",
                        stored.name,
                        asked.name,
                        any_strong * 100.0,
                        replica.resident_megabytes()?
                    );
                }
            }
        }
    }
    Ok(())
}

/// Stores a set, and times searches of it while a worker embeds it and afterwards.
async fn store_and_embed(server: &Server, set: &Set) -> Result<()> {
    let memories: Vec<_> = set.corpus.iter().map(as_memory).collect();
    let lines = memories.iter().enumerate();
    let lines = lines.map(|(at, (title, body))| site::memory_line(at, title, body));
    let token = server.tenant(&set.name)?.token;
    // With the model's setting, the import itself queues the items. A job would otherwise, and
    // `server`, which has no model, could take that job from the worker below.
    site::measure(server.site.importing(&set.name, lines)?.envs([LOCAL]))?;
    let replica = server.replica(&[LOCAL, PATIENT])?;
    let agent = replica.agent(&token);
    agent.wait_for_the_model().await?;
    let p95 = async || {
        let mut times = Vec::new();
        for question in set.forms[0].1.iter().cycle().take(TIMED_SEARCHES) {
            times.push(agent.search(&question.text, 5).await?.1);
        }
        anyhow::Ok(Times::of(times).p95)
    };

    let started = Instant::now();
    let mut worker = server.site.bab(&["worker", "--once"]).envs([LOCAL]).spawn()?;
    let mut during = 0.0_f64;
    let mut peak = 0.0;
    while worker.try_wait()?.is_none() {
        during = during.max(p95().await?);
        peak = site::megabytes(worker.id(), "VmHWM").unwrap_or(peak);
        let pause = Instant::now();
        while pause.elapsed() < BETWEEN_TIMINGS && worker.try_wait()?.is_none() {
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }
    anyhow::ensure!(worker.wait()?.success(), "the worker failed");
    let rate = set.corpus.len() as f64 / started.elapsed().as_secs_f64();
    let idle = p95().await?;
    ensure_all_are_embedded(&server.site).await?;
    println!(
        "{}: the worker embeds {rate:.1} items a second, in {peak:.0} MB. A search's p95 is at worst \
         {during:.0} ms meanwhile, and {idle:.0} ms afterwards: {:.2} times.\n",
        set.name,
        during / idle
    );
    Ok(())
}

/// A search falls back on keywords for items without a vector, which would pass for a result.
async fn ensure_all_are_embedded(site: &Site) -> Result<()> {
    let mut database = PgConnection::connect(&site.database_url()?).await?;
    let missing =
        "SELECT (SELECT count(*) FROM bab.search_items) - (SELECT count(*) FROM bab.vectors)";
    let missing: i64 = sqlx::query_scalar(missing).fetch_one(&mut database).await?;
    anyhow::ensure!(missing == 0, "{missing} items have no vector");
    Ok(())
}
