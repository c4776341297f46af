use std::io::{BufRead, Read};
use std::sync::Arc;

use bab_domain::memory::Memory;
use bab_domain::{Refusal, Tenant, Time};
use bab_search::analysis::Analyser;
use bab_search::{CountChanges, Counts, Entry, Scope};
use tokio::sync::mpsc::Sender;

use super::line;
use crate::memories::indexing;

const BATCH: usize = 1000;
const LONGEST_LINE: usize = 1 << 20;
const MOST_FAULTS_SHOWN: usize = 20;

/// The memories' authors have no id yet.
pub(super) type Batch = Vec<(Memory, Entry)>;

pub(super) struct Reader {
    tenant: Arc<Tenant>,
    scope: Scope,
    analyser: Analyser,
    totals: Counts,
    counts: CountChanges,
    now: Time,
}

impl Reader {
    pub fn new(tenant: Arc<Tenant>, totals: Counts, now: Time) -> Self {
        let (scope, analyser) = (Scope::memories(tenant.id), Analyser::default());
        Self { tenant, scope, analyser, totals, counts: CountChanges::default(), now }
    }

    /// After a bad line it sends nothing more, and reads on only to name the other bad ones.
    pub fn read(
        mut self,
        mut lines: impl BufRead,
        batches: &Sender<Batch>,
    ) -> Result<CountChanges, Refusal> {
        let (mut batch, mut faults, mut bytes) = (Vec::new(), Vec::new(), Vec::new());
        for number in 1.. {
            bytes.clear();
            let fault =
                match lines.by_ref().take(LONGEST_LINE as u64 + 1).read_until(b'\n', &mut bytes) {
                    Ok(0) => break,
                    Ok(..=LONGEST_LINE) => None,
                    Ok(_) => {
                        Some("it is longer than 1 MiB; each memory needs a line of its own".into())
                    }
                    Err(error) => Some(format!("it cannot be read: {error}")),
                };
            if let Some(fault) = fault {
                faults.push(format!("line {number}: {fault}"));
                break;
            }
            match line::parse(&bytes, &self.tenant, self.now) {
                Ok(Some(memory)) if faults.is_empty() => batch.push(memory),
                Ok(_) => {}
                Err(fault) => faults.push(format!("line {number}: {fault}")),
            }
            let is_abandoned = batch.len() == BATCH && !self.send(&mut batch, batches);
            if is_abandoned || faults.len() == MOST_FAULTS_SHOWN {
                break;
            }
        }
        if !faults.is_empty() {
            return Err(Refusal::Invalid(format!("nothing was imported\n{}", faults.join("\n"))));
        }
        self.send(&mut batch, batches);
        Ok(self.counts)
    }

    fn send(&mut self, memories: &mut Vec<Memory>, batches: &Sender<Batch>) -> bool {
        let analyse = |memory: &Memory| indexing::words(&mut self.analyser, &memory.content);
        let words: Vec<_> = memories.iter().map(analyse).collect();
        for words in &words {
            self.totals.assume_added(words.length());
        }
        let index = |(memory, words): (Memory, &_)| {
            let entry = Entry::new(&self.scope, indexing::item(&memory), words, &self.totals);
            self.counts.added(&self.scope, &entry.lexemes, entry.length);
            (memory, entry)
        };
        batches.blocking_send(memories.drain(..).zip(&words).map(index).collect()).is_ok()
    }
}
