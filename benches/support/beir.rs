//! Reads a retrieval set in the BEIR layout.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result};
use flate2::read::GzDecoder;
use serde::Deserialize;

/// A document or a query.
#[derive(Deserialize)]
pub struct Record {
    #[serde(rename = "_id")]
    pub id: String,
    #[serde(default)]
    pub title: String,
    pub text: String,
    #[serde(default)]
    pub metadata: serde_json::Value,
}

pub fn records(folder: &Path, name: &str) -> Result<Vec<Record>> {
    lines(folder, name)?.iter().map(|line| Ok(serde_json::from_str(line)?)).collect()
}

/// The lines of `name` or of `name.gz`. A relative folder starts at the repository's root.
pub fn lines(folder: &Path, name: &str) -> Result<Vec<String>> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(folder).join(name);
    let file: Box<dyn Read> = match File::open(path.with_added_extension("gz")) {
        Ok(compressed) => Box::new(GzDecoder::new(compressed)),
        Err(_) => {
            Box::new(File::open(&path).with_context(|| format!("{name} in {}", folder.display()))?)
        }
    };
    let lines = BufReader::new(file).lines().collect::<Result<Vec<_>, _>>()?;
    Ok(lines.into_iter().filter(|line| !line.trim().is_empty()).collect())
}
