//! Whether a hit is about what was asked, or merely shares a word with it.

use crate::analysis::Shape;
use crate::entry::Occurrence;
use crate::query::QueryTerm;

/// The share of the query's weight that a strong hit scores.
const STRONG_RATIO: f64 = 0.35;
/// A paste is mostly noise, so only this many of its weightiest terms are asked for.
const TERMS_ASKED_FOR: usize = 20;
/// An identifier that more items hold than this no longer singles one out.
const MOST_HOLDERS_OF_A_NAME: i64 = 5;

/// What a query asks of a strong hit.
pub(crate) struct Standard {
    terms: usize,
    weight: f64,
}

/// What one item has in common with the query.
#[derive(Default)]
pub(crate) struct Evidence {
    terms: usize,
    weight: f64,
    score: f64,
    title_terms: usize,
    name_in_title: bool,
    name_anywhere: bool,
}

impl Standard {
    pub fn new(mut idfs: Vec<f64>) -> Self {
        idfs.sort_by(|a, b| b.total_cmp(a));
        Self { terms: idfs.len(), weight: idfs.iter().take(TERMS_ASKED_FOR).sum() }
    }

    pub fn is_met_by(&self, evidence: &Evidence, terms_in_title: usize) -> bool {
        let holds_all = evidence.terms == self.terms;
        // One word that an item repeats can reach the ratio alone.
        let is_broad = evidence.terms >= 2 || evidence.weight >= self.weight / 2.0;
        let scores_enough = is_broad && evidence.score >= STRONG_RATIO * self.weight;
        let shares_a_name = evidence.name_in_title || evidence.name_anywhere && evidence.terms >= 4;
        let quotes_the_title =
            evidence.title_terms >= 4 && evidence.title_terms * 4 >= terms_in_title * 3;
        holds_all || scores_enough || shares_a_name || quotes_the_title
    }
}

impl Evidence {
    pub fn add(&mut self, idf: f64, impact: f64, occurrence: Occurrence, is_name: bool) {
        self.terms += 1;
        self.weight += idf;
        self.score += idf * impact;
        self.title_terms += usize::from(occurrence.in_title);
        self.name_in_title |= is_name && occurrence.in_title;
        self.name_anywhere |= is_name;
    }
}

/// An error code or a long identifier that few items hold.
pub(crate) fn is_name(term: &QueryTerm, holders: i64) -> bool {
    let word = &term.word;
    let digits = word.bytes().filter(u8::is_ascii_digit).count();
    let starts_with_a_letter = word.starts_with(char::is_alphabetic);
    let is_code = digits >= 4 && !word.contains('.');
    let is_identifier = matches!(term.shape, Shape::Whole(3..)) && word.len() >= 12;
    holders <= MOST_HOLDERS_OF_A_NAME && starts_with_a_letter && (is_code || is_identifier)
}
