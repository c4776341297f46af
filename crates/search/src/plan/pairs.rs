//! For a query of many terms: the items that hold any two of the rarest.

use super::formula::Formula;
use crate::Counts;

const MOST_TERMS: usize = 20;
/// With fewer, choosing by impact tier does better.
const FEWEST_TERMS: usize = 5;

/// The formula over as many of `terms` as `rows` allows, and the rows to expect from it.
pub(super) fn any_two<'a>(
    terms: &[&'a str],
    counts: &Counts,
    rows: f64,
) -> Option<(Formula<'a>, f64)> {
    let items = counts.totals().items as f64;
    let (mut none, mut one, mut taken) = (1.0, 0.0, 0);
    for term in terms.iter().take(MOST_TERMS) {
        let share = counts.holders(term) as f64 / items;
        let (next_none, next_one) = (none * (1.0 - share), one * (1.0 - share) + none * share);
        if (1.0 - next_none - next_one) * items > rows {
            break;
        }
        (none, one, taken) = (next_none, next_one, taken + 1);
    }
    (taken >= FEWEST_TERMS).then(|| (halves(&terms[..taken]), (1.0 - none - one) * items))
}

/// One from each half, or two from either. That is far shorter than listing the pairs.
fn halves<'a>(terms: &[&'a str]) -> Formula<'a> {
    let (left, right) = terms.split_at(terms.len() / 2);
    let across = Formula::any_of(left).and(Formula::any_of(right));
    let within = [left, right].into_iter().filter(|half| half.len() > 1).map(halves);
    Formula::Any([across].into_iter().chain(within).collect())
}
