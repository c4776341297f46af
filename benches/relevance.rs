//! How well `bab_search` ranks the documents of any BEIR folder.

mod support;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bab_domain::text;
use clap::Parser;
use support::beir::{self, Record};
use support::mean;
use support::server::{Agent, Server};

/// A little under a memory's limits, since redaction can lengthen text.
const TITLE: usize = 150;
const BODY: usize = 7500;
const PASTE: usize = 500;

#[derive(Parser)]
struct Arguments {
    /// Folders with corpus.jsonl, queries.jsonl and qrels.tsv or qrels/test.tsv
    #[arg(required = true)]
    folders: Vec<PathBuf>,
    #[arg(long, hide = true)]
    bench: bool,
}

struct Set {
    name: String,
    corpus: Vec<Record>,
    /// Each way of asking, such as a title or a paste, with its judged queries.
    forms: Vec<(&'static str, Vec<Question>)>,
}

#[derive(Clone)]
struct Question {
    id: String,
    text: String,
    /// By document id.
    gains: HashMap<String, f64>,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let sets =
        Arguments::parse().folders.iter().map(|folder| read(folder)).collect::<Result<Vec<_>>>()?;
    let server = Server::start()?;
    println!(
        "| Corpus | Queries | nDCG@10 | Right top-three hits marked strong | Queries with a strong hit |"
    );
    println!("|---|---|---|---|---|");
    for (number, stored) in sets.iter().enumerate() {
        let memories: Vec<_> = stored.corpus.iter().map(as_memory).collect();
        let texts = memories.iter().map(|(title, body)| (title.as_str(), body.as_str()));
        let (agent, _) = server.tenant_with(&format!("set-{number}"), texts)?;
        for asked in &sets {
            for (form, questions) in &asked.forms {
                let Scores { ndcg, right_and_strong, any_strong } =
                    score(&agent, stored, questions).await?;
                print!("| {} | {} {}{form} ", stored.name, questions.len(), asked.name);
                // Another set's queries have no right answer here, so they show false alarms.
                if std::ptr::eq(asked, stored) {
                    print!("| {ndcg:.3} | {:.0}% ", right_and_strong * 100.0);
                } else {
                    print!("| | ");
                }
                println!("| {:.0}% |", any_strong * 100.0);
            }
        }
    }
    Ok(())
}

fn read(folder: &Path) -> Result<Set> {
    let judgements =
        beir::lines(folder, "qrels.tsv").or_else(|_| beir::lines(folder, "qrels/test.tsv"))?;
    let mut gains = HashMap::<_, HashMap<_, _>>::new();
    for line in judgements.iter().skip(1) {
        let [query, document, gain] = line.split('\t').collect::<Vec<_>>()[..] else {
            anyhow::bail!("a judgement needs three columns: {line}");
        };
        gains.entry(query).or_default().insert(document.to_owned(), gain.trim().parse()?);
    }
    let (mut plain, mut pasted) = (Vec::new(), Vec::new());
    for Record { id, text, metadata, .. } in beir::records(folder, "queries.jsonl")? {
        let Some(gains) = gains.remove(id.as_str()) else { continue };
        let question = Question { id, text, gains };
        if let Some(body) = metadata["body"].as_str() {
            let text = text::prefix(&format!("{} {body}", question.text), PASTE).to_owned();
            pasted.push(Question { text, ..question.clone() });
        }
        plain.push(question);
    }
    let forms =
        [("", plain), (", pasted", pasted)].into_iter().filter(|(_, asked)| !asked.is_empty());
    Ok(Set {
        name: folder.file_name().context("a folder has a name")?.to_string_lossy().into_owned(),
        corpus: beir::records(folder, "corpus.jsonl")?,
        forms: forms.collect(),
    })
}

/// What does not fit the title opens the body, and neither may be blank.
fn as_memory(document: &Record) -> (String, String) {
    let whole_title = document.title.replace('\0', " ");
    let mut title = text::prefix(&whole_title, TITLE);
    if title.len() < whole_title.len() {
        title = title.rsplit_once(' ').map_or(title, |(whole_words, _)| whole_words);
    }
    let body = format!("{} {}", &whole_title[title.len()..], document.text.replace('\0', " "));
    let filled = |text: &str| text::non_blank(Some(text)).unwrap_or("-").to_owned();
    (filled(title), filled(text::prefix(&body, BODY)))
}

struct Scores {
    ndcg: f64,
    right_and_strong: f64,
    any_strong: f64,
}

async fn score(agent: &Agent, stored: &Set, questions: &[Question]) -> Result<Scores> {
    let (mut ndcg, mut right_and_strong, mut any_strong) = (Vec::new(), Vec::new(), Vec::new());
    for question in questions {
        // As in BEIR, a query that is itself in the corpus does not count as its own answer.
        let (mut hits, _) = agent.search(&question.text, 11).await?;
        hits.retain(|hit| stored.corpus[hit.position].id != question.id);
        let gain = |position: usize| {
            question.gains.get(&stored.corpus[position].id).copied().unwrap_or(0.0)
        };
        let mut ideal: Vec<_> = question.gains.values().copied().collect();
        ideal.sort_by(|a, b| b.total_cmp(a));
        ndcg.push(
            dcg(hits.iter().map(|hit| gain(hit.position))) / dcg(ideal).max(f64::MIN_POSITIVE),
        );
        let right = hits.iter().take(3).filter(|hit| gain(hit.position) > 0.0);
        right_and_strong.extend(right.map(|hit| f64::from(hit.is_strong)));
        any_strong.push(f64::from(hits.iter().any(|hit| hit.is_strong)));
    }
    Ok(Scores {
        ndcg: mean(ndcg),
        right_and_strong: mean(right_and_strong),
        any_strong: mean(any_strong),
    })
}

fn dcg(gains: impl IntoIterator<Item = f64>) -> f64 {
    gains.into_iter().zip(2..12).map(|(gain, place)| gain / f64::from(place).log2()).sum()
}
