//! The BM25 formula, and the tiers into which a term's impact on an item falls.

const K1: f64 = 1.2;
const B: f64 = 0.75;

/// The impact at which each tier starts. Tier 0 lies below the first, and impacts stay under 2.2.
const TIER_FLOORS: [f64; 9] = [1.2, 1.45, 1.65, 1.78, 1.86, 1.92, 1.97, 2.01, 2.05];
pub const TOP_TIER: usize = TIER_FLOORS.len();

/// The size of a scope.
#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    pub items: i64,
    pub length: i64,
}

impl Totals {
    /// Never negative, so a word that most items hold still counts for a little.
    pub fn idf(self, holders: i64) -> f64 {
        (1.0 + ((self.items - holders).max(0) as f64 + 0.5) / (holders as f64 + 0.5)).ln()
    }

    pub fn impact(self, frequency: u16, length: i32) -> f64 {
        let average = self.length.max(1) as f64 / self.items.max(1) as f64;
        let frequency = f64::from(frequency);
        frequency * (K1 + 1.0) / (frequency + K1 * (1.0 - B + B * f64::from(length) / average))
    }
}

pub fn tier(impact: f64) -> usize {
    TIER_FLOORS.partition_point(|&floor| floor <= impact)
}

/// The impact to expect of an item in this tier.
pub fn typical_impact(tier: usize) -> f64 {
    match tier {
        0 => 1.0,
        TOP_TIER => TIER_FLOORS[TOP_TIER - 1] + 0.02,
        _ => f64::midpoint(TIER_FLOORS[tier - 1], TIER_FLOORS[tier]),
    }
}
