//! An item as the index stores it.

use bab_domain::Time;
use rustc_hash::FxHashMap;
use uuid::Uuid;
use xxhash_rust::xxh3::xxh3_64;

use crate::analysis::Analyser;
use crate::bm25::{self, Totals};
use crate::{Counts, Facet, Scope};

const TITLE_WEIGHT: u16 = 3;
const KEYWORD_WEIGHT: u16 = 2;
/// Set in a stored frequency when the term is in the title.
const IN_TITLE: u16 = 1 << 15;
const PAIR: usize = 6;
/// Between a term and its impact tier in a lexeme.
pub(crate) const TIER_MARK: char = '^';

/// What an item is ranked and filtered by, apart from its words.
#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub id: Uuid,
    pub created_at: Time,
    pub score: i32,
    pub labels: Vec<String>,
    pub facets: Vec<Facet>,
}

/// An item's terms with their weighted frequencies.
#[derive(Debug, Default)]
pub struct Words {
    terms: FxHashMap<Box<str>, Occurrence>,
    length: i32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Occurrence {
    pub frequency: u16,
    pub in_title: bool,
}

impl Words {
    /// `keywords` are tags and other wordings, which count for more than the body.
    pub fn new<'a>(
        analyser: &mut Analyser,
        title: &str,
        keywords: impl IntoIterator<Item = &'a String>,
        body: &str,
    ) -> Self {
        let mut words = Self::default();
        words.terms.reserve(body.len() / 8);
        analyser.terms(title, |term| words.add(term, TITLE_WEIGHT));
        for keyword in keywords {
            analyser.terms(keyword, |term| words.add(term, KEYWORD_WEIGHT));
        }
        analyser.terms(body, |term| words.add(term, 1));
        words
    }

    pub fn length(&self) -> i32 {
        self.length
    }

    pub fn frequencies(&self) -> impl Iterator<Item = (&str, u16)> {
        self.terms.iter().map(|(term, occurrence)| (&**term, occurrence.frequency))
    }

    fn add(&mut self, term: &str, weight: u16) {
        let occurrence = match self.terms.get_mut(term) {
            Some(seen) => seen,
            None => self.terms.entry(term.into()).or_default(),
        };
        occurrence.frequency = (occurrence.frequency + weight).min(IN_TITLE - 1);
        occurrence.in_title |= weight == TITLE_WEIGHT;
        self.length += i32::from(weight);
    }
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub item: Item,
    pub length: i32,
    pub frequencies: Vec<u8>,
    /// Separated by spaces.
    pub lexemes: String,
}

impl Entry {
    /// `counts` gives the average length, which only steers the choice of tiers.
    pub fn new(scope: &Scope, item: Item, words: &Words, counts: &Counts) -> Self {
        let Totals { items, length } = counts.totals();
        let totals = Totals { items: items + 1, length: length + i64::from(words.length) };
        let mut lexemes = String::with_capacity(words.terms.len() * 20);
        let mut push = |term: &str, tier: usize| {
            lexemes.extend([scope.prefix(), term]);
            if tier > 0 {
                lexemes.extend([TIER_MARK, char::from(b'0' + tier as u8)]);
            }
            lexemes.push(' ');
        };
        let mut pairs = Vec::with_capacity(words.terms.len());
        for (term, occurrence) in &words.terms {
            push(term, 0);
            match bm25::tier(totals.impact(occurrence.frequency, words.length)) {
                0 => {}
                tier => push(term, tier),
            }
            let flag = if occurrence.in_title { IN_TITLE } else { 0 };
            pairs.push((hash(term), occurrence.frequency | flag));
        }
        for (position, facet) in item.facets.iter().enumerate() {
            if !item.facets[..position].contains(facet) {
                push(facet.term(), 0);
            }
        }
        lexemes.pop();

        pairs.sort_unstable();
        let mut frequencies = Vec::with_capacity(pairs.len() * PAIR);
        for (hash, frequency) in pairs {
            frequencies.extend(hash.to_be_bytes());
            frequencies.extend(frequency.to_be_bytes());
        }
        Self { item, length: words.length, frequencies, lexemes }
    }
}

pub(crate) fn hash(term: &str) -> u32 {
    xxh3_64(term.as_bytes()) as u32
}

/// Reads [`Entry::frequencies`]: each term's hash and occurrence, by ascending hash.
pub(crate) fn occurrences(frequencies: &[u8]) -> impl Iterator<Item = (u32, Occurrence)> {
    frequencies.as_chunks::<PAIR>().0.iter().map(|&[a, b, c, d, high, low]| {
        let stored = u16::from_be_bytes([high, low]);
        let occurrence = Occurrence { frequency: stored & !IN_TITLE, in_title: stored >= IN_TITLE };
        (u32::from_be_bytes([a, b, c, d]), occurrence)
    })
}
