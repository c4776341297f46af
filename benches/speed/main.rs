//! The whole `bab_search` request against a bare query on in-memory FTS5, in one run.

mod exact;
mod fts5;
#[path = "../support/mod.rs"]
mod support;
mod writer;

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use exact::Exact;
use fts5::Fts5;
use serde_json::json;
use support::server::{Agent, Server};
use support::{Times, beir, mean};
use writer::Writer;

const PASTE: usize = 400;
const COMMON_WORDS: usize = 100;
const SAVES: usize = 300;

#[derive(Parser)]
struct Arguments {
    /// A BEIR folder whose corpus gives the words and their frequencies
    folder: PathBuf,
    #[arg(long, default_value_t = 100_000)]
    memories: usize,
    /// Of each kind
    #[arg(long, default_value_t = 300)]
    queries: usize,
    /// The share of each text's words to take from one real document, so that words go together
    #[arg(long, default_value_t = 0.0)]
    topical: f64,
    #[arg(long, hide = true)]
    bench: bool,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let corpus = beir::records(&arguments.folder, "corpus.jsonl")?;
    let mut writer = Writer::new(&corpus, arguments.topical);
    let texts: Vec<_> = (0..arguments.memories).map(|_| writer.text()).collect();
    let kinds = queries(&mut writer, arguments.queries);
    let exact = Exact::build(&texts);
    let (mut fts5, fts5_build) = Fts5::build(&texts).await?;

    let server = Server::start()?;
    let memories = texts.iter().map(|text| (text.title.as_str(), text.body.as_str()));
    let (agent, import) = server.tenant_with("speed", memories)?;

    println!(
        "| Queries | bab p50 / p95 | FTS5 p50 / p95 | Times faster | Agreement |\n|---|---|---|---|---|"
    );
    let mut searches = Vec::new();
    for (kind, queries) in &kinds {
        searches.push(compare(kind, queries, &agent, &mut fts5, &exact).await?);
    }
    let (save, search) = (saves(&agent, &mut writer).await?, searches[0].p50);
    println!(
        "\nA save takes {:.1} ms (p95 {:.1}): {:.1} short searches.",
        save.p50,
        save.p95,
        save.p50 / search
    );
    println!(
        "Importing {} memories takes {import:.1?}: {:.1} times FTS5's {fts5_build:.1?}.",
        texts.len(),
        import.div_duration_f64(fts5_build)
    );
    Ok(())
}

fn queries(writer: &mut Writer, count: usize) -> Vec<(&'static str, Vec<String>)> {
    let common = writer.common_words(COMMON_WORDS);
    vec![
        ("Short", distinct(count, || writer.text().title)),
        ("Pasted", distinct(count, || writer.paste(PASTE))),
        ("One common word", common.iter().take(count).map(ToString::to_string).collect()),
        ("Two common words", distinct(count, || writer.some_of(&common, 2))),
        ("Three common words", distinct(count, || writer.some_of(&common, 3))),
    ]
}

fn distinct(count: usize, next: impl FnMut() -> String) -> Vec<String> {
    let mut seen = HashSet::new();
    let usable = |query: &String| !fts5::words(query).is_empty() && seen.insert(query.clone());
    std::iter::repeat_with(next).filter(usable).take(count).collect()
}

async fn compare(
    kind: &str,
    queries: &[String],
    agent: &Agent,
    fts5: &mut Fts5,
    exact: &Exact,
) -> Result<Times> {
    let (mut ours, mut theirs, mut agreements) = (Vec::new(), Vec::new(), Vec::new());
    for query in queries {
        ours.push(agent.search(query, 10).await?);
    }
    for (query, (hits, _)) in queries.iter().zip(&ours) {
        theirs.push(fts5.search(query).await?);
        agreements.push(exact.agreement(query, hits.iter().map(|hit| hit.position))?);
    }
    let (ours, theirs) =
        (Times::of(ours.iter().map(|(_, took)| *took).collect()), Times::of(theirs));
    println!(
        "| {kind} | {:.1} / {:.1} ms | {:.1} / {:.1} ms | {:.1} / {:.1} | {:.1}% |",
        ours.p50,
        ours.p95,
        theirs.p50,
        theirs.p95,
        theirs.p50 / ours.p50,
        theirs.p95 / ours.p95,
        mean(agreements) * 100.0
    );
    Ok(ours)
}

/// Each with its duplicate check. A draft that is refused as one is not timed.
async fn saves(agent: &Agent, writer: &mut Writer<'_>) -> Result<Times> {
    let mut times = Vec::new();
    while times.len() < SAVES {
        let text = writer.text();
        match agent.call("bab_learn", json!({ "title": text.title, "body": text.body })).await {
            Ok((_, took)) => times.push(took),
            Err(refusal) if refusal.to_string().contains("likely duplicate") => {}
            Err(error) => return Err(error),
        }
    }
    Ok(Times::of(times))
}
