//! Writes each term's counts and postings. New postings are appended to the term's own row, and
//! move into blocks when there are too many.

use std::collections::{BTreeSet, HashMap};

use bab_search::{Block, IndexScope, MAX_RECENT_BYTES, TermChange, TermChanges, overflow_start};

use super::{column, staged};
use crate::{Result, Tx};

const TERMS_PER_STATEMENT: usize = 5000;
const BLOCKS_PER_STATEMENT: usize = 2000;
const MAX_UNPACKED_BYTES: usize = 4 * MAX_RECENT_BYTES;

/// A locked term that has lost items or has too many recent postings, so its blocks need rewriting.
struct Unsettled {
    term: String,
    /// The term's document frequency, under the name of its column.
    holders: i64,
    recent: Vec<u8>,
}

/// How much of a change to the terms is made within its own transaction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TermWrite {
    Whole,
    /// The caller has full rows packed later, since nearly every save fills some term's row, and
    /// packing takes three round trips while other writes wait. Rows far too full are still packed.
    Unpacked,
    /// For a bulk load. If there are many additions, they are only [staged](super::staged).
    Staged,
}

/// Writes a transaction's changes to the terms, and returns those that are left to [`pack`]. Call
/// it once and late, since every other write in the scope waits for these rows until the commit.
pub async fn apply(
    tx: &mut Tx,
    scope: &IndexScope,
    mut changes: TermChanges,
    how: TermWrite,
) -> Result<Vec<String>> {
    // A posting that is to be removed may still be staged.
    staged::take(tx, scope, &changes.losing(), &mut changes).await?;
    let mut sorted = changes.into_sorted();
    if how == TermWrite::Staged && sorted.len() > TERMS_PER_STATEMENT {
        let additions: Vec<_> =
            sorted.extract_if(.., |(_, change)| change.removed.is_empty()).collect();
        for changes in additions.chunks(TERMS_PER_STATEMENT) {
            staged::add(tx, scope, changes).await?;
        }
    }
    write(tx, scope, &sorted, how).await
}

/// Packs the recent postings of those of these terms that have too many.
pub async fn pack(tx: &mut Tx, scope: &IndexScope, terms: &BTreeSet<String>) -> Result<()> {
    let unchanged = terms.iter().map(|term| (term.as_str().into(), TermChange::default()));
    write(tx, scope, &Vec::from_iter(unchanged), TermWrite::Whole).await.map(drop)
}

async fn write(
    tx: &mut Tx,
    scope: &IndexScope,
    sorted: &[(Box<str>, TermChange)],
    how: TermWrite,
) -> Result<Vec<String>> {
    let mut left = Vec::new();
    for changes in sorted.chunks(TERMS_PER_STATEMENT) {
        let unsettled = append(tx, scope, changes).await?;
        let changes: HashMap<_, _> =
            changes.iter().map(|(term, change)| (&**term, change)).collect();
        let can_wait = |row: &Unsettled| {
            how == TermWrite::Unpacked
                && changes[row.term.as_str()].removed.is_empty()
                && (MAX_RECENT_BYTES..MAX_UNPACKED_BYTES).contains(&row.recent.len())
        };
        if unsettled.iter().all(can_wait) {
            left.extend(unsettled.into_iter().map(|row| row.term));
        } else {
            settle(tx, scope, unsettled, &changes).await?;
        }
    }
    Ok(left)
}

/// Moves the lists that have gained more than `postings` out of `changes` and into blocks. It is
/// for bulk loads, and locks no term's row.
pub async fn store_blocks(
    tx: &mut Tx,
    scope: &IndexScope,
    changes: &mut TermChanges,
    postings: usize,
) -> Result<()> {
    let mut blocks = changes.take_blocks(postings);
    blocks.sort_by_key(|(term, _)| *term);
    put_blocks(tx, scope, &blocks).await
}

/// Updates and locks the terms' rows, and returns the terms that need more work.
async fn append(
    tx: &mut Tx,
    scope: &IndexScope,
    changes: &[(Box<str>, TermChange)],
) -> Result<Vec<Unsettled>> {
    let losing = changes.iter().filter(|(_, change)| !change.removed.is_empty());
    let unsettled = sqlx::query_as!(
        Unsettled,
        r#"WITH changed AS (
               INSERT INTO bab.search_terms AS old (tenant_id, scope, term, holders, length, recent)
               SELECT $1, $2, * FROM unnest($3::text[], $4::bigint[], $5::bigint[], $6::bytea[])
               ON CONFLICT (tenant_id, scope, term) DO UPDATE SET
                   holders = old.holders + excluded.holders, length = old.length + excluded.length,
                   recent = old.recent || excluded.recent
               RETURNING term, holders, recent
           )
           SELECT term AS "term!", holders AS "holders!", recent AS "recent!" FROM changed
           WHERE holders = 0 OR length(recent) > $7 OR term IN (SELECT unnest($8::text[]))"#,
        tx.tenant.0,
        scope.name,
        &column(changes, |(term, _)| &**term) as &[&str],
        &column(changes, |(_, change)| change.document_frequency),
        &column(changes, |(_, change)| change.length),
        &column(changes, |(_, change)| change.recent()),
        MAX_RECENT_BYTES as i32,
        &Vec::from_iter(losing.map(|(term, _)| &**term)) as &[&str]
    );
    Ok(unsettled.fetch_all(tx.conn()).await?)
}

/// Rewrites these terms' blocks, and deletes the blocks and terms that end up empty.
async fn settle(
    tx: &mut Tx,
    scope: &IndexScope,
    mut terms: Vec<Unsettled>,
    changes: &HashMap<&str, &TermChange>,
) -> Result<()> {
    let mut stored = affected_blocks(tx, scope, &terms, changes).await?;
    let mut blocks = Vec::new();
    for Unsettled { term, recent, .. } in &mut terms {
        let old = stored.remove(term).unwrap_or_default();
        let (still_recent, new) = changes[term.as_str()].settle(recent, &old);
        *recent = still_recent;
        blocks.extend(new.into_iter().map(|block| (term.clone(), block)));
    }
    put_blocks(tx, scope, &blocks).await?;

    let (unused, used): (Vec<_>, Vec<_>) = terms.iter().partition(|term| term.holders == 0);
    let emptied = blocks.iter().filter(|(_, block)| block.postings.is_empty());
    // An upsert finds its rows by key whatever the statistics say, which a join may not.
    let tidy = sqlx::query!(
        "WITH used AS (
             INSERT INTO bab.search_terms (tenant_id, scope, holders, length, term, recent)
             SELECT $1, $2, 0, 0, * FROM unnest($5::text[], $6::bytea[])
             ON CONFLICT (tenant_id, scope, term) DO UPDATE SET recent = excluded.recent
         )
         SELECT FROM bab.delete_emptied($1::int, $2::text, $3, $4)",
        tx.tenant.0,
        scope.name,
        &Vec::from_iter(emptied.map(|(term, _)| term.as_str())) as &[&str],
        &column(&unused, |row| row.term.as_str()) as &[&str],
        &column(&used, |row| row.term.as_str()) as &[&str],
        &column(&used, |row| &row.recent[..]) as &[&[u8]]
    );
    tidy.execute(tx.conn()).await?;
    Ok(())
}

/// Loads each term's blocks that may hold a removed item or take an overflowing posting, in
/// ascending order.
async fn affected_blocks(
    tx: &mut Tx,
    scope: &IndexScope,
    terms: &[Unsettled],
    changes: &HashMap<&str, &TermChange>,
) -> Result<HashMap<String, Vec<Block>>> {
    let (losing, numbers): (Vec<_>, Vec<i64>) = (terms.iter().map(|row| row.term.as_str()))
        .flat_map(|term| changes[term].removed.iter().map(move |number| (term, *number)))
        .unzip();
    let (overflowing, starts): (Vec<_>, Vec<_>) = (terms.iter())
        .filter_map(|row| Some((row.term.as_str(), overflow_start(&row.recent)?)))
        .unzip();
    let rows = sqlx::query!(
        r#"WITH blocks AS NOT MATERIALIZED (
               SELECT * FROM bab.search_blocks WHERE tenant_id = $1 AND scope = $2
           ), losses AS (
               SELECT wanted, array_agg(number) AS numbers, min(number) AS low, max(number) AS high
               FROM unnest((SELECT $3::text[]), (SELECT $4::bigint[])) removed (wanted, number)
               GROUP BY wanted
           ), keys AS (
               SELECT term, first FROM losses, LATERAL (
                   SELECT * FROM blocks WHERE term = wanted AND first <= high AND last >= low OFFSET 0) b
               WHERE EXISTS (SELECT FROM unnest(numbers) n WHERE n BETWEEN first AND last OFFSET 0)
               UNION
               SELECT term, first
               FROM unnest((SELECT $5::text[]), (SELECT $6::bigint[])) overflow (wanted, start), LATERAL (
                   SELECT * FROM blocks WHERE term = wanted AND first >= coalesce((
                       SELECT first FROM blocks WHERE term = wanted AND first <= start
                       ORDER BY first DESC LIMIT 1), 0) OFFSET 0) b
               ORDER BY term, first
           )
           SELECT b.term AS "term!", b.first AS "first!", last AS "last!", postings AS "postings!"
           FROM keys, LATERAL (
               SELECT * FROM blocks WHERE term = keys.term AND first = keys.first LIMIT 1) b
           ORDER BY keys.term, keys.first"#,
        tx.tenant.0,
        scope.name,
        &losing as &[&str],
        &numbers,
        &overflowing as &[&str],
        &starts
    );
    let mut blocks = HashMap::<_, Vec<_>>::new();
    for row in rows.fetch_all(tx.conn()).await? {
        let block = Block { first: row.first, last: row.last, postings: row.postings };
        blocks.entry(row.term).or_default().push(block);
    }
    Ok(blocks)
}

async fn put_blocks(
    tx: &mut Tx,
    scope: &IndexScope,
    blocks: &[(impl AsRef<str>, Block)],
) -> Result<()> {
    for blocks in blocks.chunks(BLOCKS_PER_STATEMENT) {
        let put = sqlx::query!(
            "INSERT INTO bab.search_blocks (tenant_id, scope, term, first, last, postings)
             SELECT $1, $2, * FROM unnest($3::text[], $4::bigint[], $5::bigint[], $6::bytea[])
             ON CONFLICT (tenant_id, scope, term, first)
             DO UPDATE SET last = excluded.last, postings = excluded.postings",
            tx.tenant.0,
            scope.name,
            &column(blocks, |(term, _)| term.as_ref()) as &[&str],
            &column(blocks, |(_, block)| block.first),
            &column(blocks, |(_, block)| block.last),
            &column(blocks, |(_, block)| &block.postings[..]) as &[&[u8]]
        );
        put.execute(tx.conn()).await?;
    }
    Ok(())
}
