//! For a few terms, or common ones: the items whose impact tiers promise the highest score.

use super::formula::Formula;
use crate::Counts;
use crate::bm25::{self, TOP_TIER};

const MOST_TERMS: usize = 4;

/// A term with the tiers in which some item holds it, lowest first.
struct Ladder<'a> {
    term: &'a str,
    steps: Vec<Step>,
}

struct Step {
    tier: usize,
    score: f64,
    /// Of all items.
    share: f64,
}

/// The formula for about `rows` items over the rarest of `terms`, and the rows to expect from it.
pub(super) fn best<'a>(terms: &[&'a str], counts: &Counts, rows: f64) -> (Formula<'a>, f64) {
    let ladders: Vec<_> = terms.iter().take(MOST_TERMS).map(|term| ladder(term, counts)).collect();
    let items = counts.totals().items as f64;
    let (threshold, share) = threshold(&ladders, rows / items);
    (reaching(&ladders, threshold - 1e-9), share * items)
}

fn ladder<'a>(term: &'a str, counts: &Counts) -> Ladder<'a> {
    let totals = counts.totals();
    let idf = totals.idf(counts.holders(term));
    let step = |tier| Step {
        tier,
        score: idf * bm25::typical_impact(tier),
        share: counts.in_tier(term, tier) as f64 / totals.items as f64,
    };
    Ladder { term, steps: (0..=TOP_TIER).map(step).filter(|step| step.share > 0.0).collect() }
}

/// The lowest score that about `wanted` of the items reach, if terms are independent, and the
/// share that reaches it.
fn threshold(ladders: &[Ladder], wanted: f64) -> (f64, f64) {
    let mut outcomes = vec![(0.0, 1.0)];
    for Ladder { steps, .. } in ladders {
        let absent = (0.0, 1.0 - steps.iter().map(|step| step.share).sum::<f64>());
        let cases = || steps.iter().map(|step| (step.score, step.share)).chain([absent]);
        outcomes = outcomes
            .iter()
            .flat_map(|(score, share)| cases().map(move |case| (score + case.0, share * case.1)))
            .collect();
    }
    outcomes.retain(|&(score, _)| score > 0.0);
    outcomes.sort_unstable_by(|a: &(f64, f64), b| b.0.total_cmp(&a.0));

    let (mut threshold, mut reached) = (f64::MAX, 0.0);
    for (score, share) in outcomes {
        // One large step may overshoot; that is better than stopping with too few.
        if reached + share > wanted && reached >= wanted / 4.0 {
            break;
        }
        (threshold, reached) = (score, reached + share);
    }
    (threshold, reached)
}

fn reaching<'a>(ladders: &[Ladder<'a>], score: f64) -> Formula<'a> {
    if score <= 0.0 {
        return Formula::ALWAYS;
    }
    let Some((Ladder { term, steps }, others)) = ladders.split_first() else {
        return Formula::NEVER;
    };
    let without = reaching(others, score);
    let rests: Vec<_> =
        steps.iter().map(|step| (step, reaching(others, score - step.score))).collect();

    // Neighbouring tiers that ask the same of the other terms share one alternative.
    let mut alternatives = Vec::new();
    for run in rests.chunk_by(|a, b| a.1 == b.1).filter(|run| run[0].1 != without) {
        let holds = match run[0] {
            (Step { tier: 0, .. }, _) => Formula::Holds(term),
            _ => {
                Formula::Any(run.iter().map(|(step, _)| Formula::InTier(term, step.tier)).collect())
            }
        };
        alternatives.push(holds.and(run[0].1.clone()));
    }
    alternatives.extend((without != Formula::NEVER).then_some(without));
    Formula::Any(alternatives)
}
