//! Loads memories from JSON Lines: all of a file, or none of it.
//!
//! A thread reads, redacts and analyses lines while Postgres stores the batch before. It is one
//! transaction that takes the tenant's shared locks only at its end, so other writes go on.

mod line;
mod reader;

use std::collections::{HashMap, HashSet};
use std::io::BufRead;

use bab_domain::Person;
use bab_domain::audit::Deed;
use bab_search::{CountChanges, Counts, Index, Scope};
use bab_store::{Tx, index, memories, people};
use serde_json::json;
use tokio::sync::mpsc;

use self::reader::{Batch, Reader};
use crate::{Result, Service};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Imported {
    pub added: u64,
    /// Lines whose id the tenant already had.
    pub skipped: u64,
}

impl Service {
    pub async fn import(
        &self,
        slug: &str,
        lines: impl BufRead + Send + 'static,
    ) -> Result<Imported> {
        let mut write = self.write_as_operator(slug).await?;
        let (tenant, tx) = (write.actor.tenant.clone(), &mut write.tx);
        tx.allow_bulk_work().await?;
        let scope = Scope::memories(tenant.id);
        let totals = tx.counts(&scope, &[Counts::TOTALS]).await?;
        let (sender, mut batches) = mpsc::channel(2);
        let reader = Reader::new(tenant, totals, self.now());
        let reading = tokio::task::spawn_blocking(move || reader.read(lines, &sender));

        let mut loader = Loader::default();
        while let Some(batch) = batches.recv().await {
            loader.store(tx, &scope, batch).await?;
        }
        let mut counts = reading.await.expect("the reader does not panic")?;
        counts.merge(loader.not_stored);
        index::settle_after_import(tx).await?;

        let Imported { added, skipped } = loader.imported;
        write.memory_counts = counts;
        write.deeds.push(
            Deed::new("learning", "import").with(json!({ "added": added, "skipped": skipped })),
        );
        write.commit().await?;
        Ok(loader.imported)
    }
}

#[derive(Default)]
struct Loader {
    authors: HashMap<String, Person>,
    /// Takes the skipped lines back out of the counts that the reader keeps.
    not_stored: CountChanges,
    imported: Imported,
}

impl Loader {
    async fn store(&mut self, tx: &mut Tx, scope: &Scope, mut batch: Batch) -> Result<()> {
        for (memory, _) in &mut batch {
            let Person { email, created_at, .. } = &memory.author;
            if !self.authors.contains_key(email) {
                self.authors
                    .insert(email.clone(), people::find_or_add(tx, email, *created_at).await?);
            }
            memory.author.id = self.authors[email].id;
        }
        let stored = memories::insert(tx, batch.iter().map(|(memory, _)| memory)).await?;
        let mut stored = HashSet::<_>::from_iter(stored);
        let mut entries = Vec::with_capacity(stored.len());
        for (memory, entry) in batch {
            if stored.remove(&memory.id) {
                self.imported.added += 1;
                entries.push(entry);
            } else {
                self.imported.skipped += 1;
                self.not_stored.removed(scope, &entry.lexemes, entry.length);
            }
        }
        Ok(index::insert(tx, scope, &entries).await?)
    }
}
