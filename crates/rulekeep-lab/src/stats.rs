//! Intervals and exact tests for proportions. Intervals are 95%, and tests two-sided.

use serde::{Deserialize, Serialize};

const Z: f64 = 1.959_963_984_540_054;

/// `hits` out of `total`, which is not zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Share {
    hits: u64,
    total: u64,
}

/// A difference of two proportions, the first minus the second.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    /// The difference.
    pub diff: f64,
    /// The low end of Newcombe's interval.
    pub lo: f64,
    /// Its high end.
    pub hi: f64,
    /// From Fisher's exact test, or McNemar's for pairs.
    pub p: f64,
}

/// Pairs of runs, counted by where a thing happened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pairs {
    /// In both runs.
    pub both: u64,
    /// Only in the first.
    pub first: u64,
    /// Only in the second.
    pub second: u64,
    /// In neither.
    pub neither: u64,
}

impl Share {
    /// `None` unless `hits` is at most `total`, and there is at least one.
    pub fn new(hits: u64, total: u64) -> Option<Self> {
        (total > 0 && hits <= total).then_some(Self { hits, total })
    }

    /// The proportion.
    pub fn rate(self) -> f64 {
        self.hits as f64 / self.total as f64
    }

    /// Wilson's score interval.
    pub fn wilson(self) -> (f64, f64) {
        let (p, n) = (self.rate(), self.total as f64);
        let centre = p + Z * Z / (2.0 * n);
        let spread = Z * (p * (1.0 - p) / n + Z * Z / (4.0 * n * n)).sqrt();
        let end = |offset: f64| (centre + offset) / (1.0 + Z * Z / n);
        (
            if self.hits == 0 { 0.0 } else { end(-spread) },
            if self.hits == self.total { 1.0 } else { end(spread) },
        )
    }

    /// Compares two independent samples.
    pub fn against(self, other: Self) -> Comparison {
        newcombe(self, other, 0.0, fisher(self, other))
    }
}

impl Pairs {
    /// Compares the first runs with the second; `None` if there are no pairs.
    pub fn compare(self) -> Option<Comparison> {
        let total = self.both + self.first + self.second + self.neither;
        let (first, second) =
            (Share::new(self.both + self.first, total)?, Share::new(self.both + self.second, total)?);
        let [a, b, c, d] = [self.both, self.first, self.second, self.neither].map(|count| count as f64);
        let margins = ((a + b) * (c + d) * (a + c) * (b + d)).sqrt();
        // Newcombe's method 10 corrects a positive correlation for continuity.
        let cross = a * d - b * c;
        let cross = if cross > 0.0 { (cross - total as f64 / 2.0).max(0.0) } else { cross };
        let correlation = if margins > 0.0 { cross / margins } else { 0.0 };
        Some(newcombe(first, second, correlation, mcnemar(self.first, self.second)))
    }
}

fn newcombe(a: Share, b: Share, correlation: f64, p: f64) -> Comparison {
    let ((a_lo, a_hi), (b_lo, b_hi)) = (a.wilson(), b.wilson());
    let reach = |x: f64, y: f64| (x * x - 2.0 * correlation * x * y + y * y).max(0.0).sqrt();
    let diff = a.rate() - b.rate();
    let lo = diff - reach(a.rate() - a_lo, b_hi - b.rate());
    Comparison { diff, lo, hi: diff + reach(a_hi - a.rate(), b.rate() - b_lo), p }
}

/// The chance of a table no likelier than this one, given its margins.
fn fisher(a: Share, b: Share) -> f64 {
    let hits = a.hits + b.hits;
    let all = ln_choose(a.total + b.total, hits);
    let ln_chance = |k| ln_choose(a.total, k) + ln_choose(b.total, hits - k) - all;
    // Tables that are exactly as likely must not be lost to rounding.
    let limit = ln_chance(a.hits) + 1e-7;
    let tables = hits.saturating_sub(b.total)..=hits.min(a.total);
    tables.map(ln_chance).filter(|chance| *chance <= limit).map(libm::exp).sum::<f64>().min(1.0)
}

/// McNemar's exact test, from the pairs that differ.
pub fn mcnemar(first: u64, second: u64) -> f64 {
    let n = first + second;
    let tail =
        (0..=first.min(second)).map(|k| libm::exp(ln_choose(n, k) - n as f64 * std::f64::consts::LN_2));
    (2.0 * tail.sum::<f64>()).min(1.0)
}

fn ln_choose(n: u64, k: u64) -> f64 {
    let ln_factorial = |n: u64| libm::lgamma(n as f64 + 1.0);
    ln_factorial(n) - ln_factorial(k) - ln_factorial(n - k)
}

/// A p-value as people quote it.
pub fn format_p(p: f64) -> String {
    if p < 0.0001 { format!("{p:.1e}") } else { format!("{p:.4}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compare(a: u64, n: u64, b: u64, m: u64) -> Comparison {
        Share::new(a, n).unwrap().against(Share::new(b, m).unwrap())
    }

    #[test]
    fn independent_samples() {
        let Comparison { diff, lo, hi, .. } = compare(9, 14, 4, 15);
        assert_eq!(format!("{diff:.3} {lo:.3} {hi:.3}"), "0.376 0.017 0.626");
        assert_eq!(format_p(compare(4, 14, 11, 14).p), "0.0213");
        assert_eq!(format_p(compare(0, 5, 0, 9).p), "1.0000");
    }

    #[test]
    fn pairs_that_agree_narrow_the_interval() {
        assert_eq!(
            [mcnemar(0, 7), mcnemar(3, 3), mcnemar(0, 0)].map(format_p),
            ["0.0156", "1.0000", "1.0000"]
        );
        let paired = Pairs { both: 20, first: 12, second: 2, neither: 16 }.compare().unwrap();
        let apart = compare(32, 50, 22, 50);
        assert!(apart.lo < paired.lo && paired.hi < apart.hi && paired.p < apart.p);
        assert_eq!(Pairs::default().compare(), None);
    }

    #[test]
    fn an_interval_holds_its_estimate_and_swapping_sides_mirrors_it() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..500 {
            let (n, m) = (random.u64(1..40), random.u64(1..40));
            let (a, b) = (random.u64(0..=n), random.u64(0..=m));
            let (one, other) = (compare(a, n, b, m), compare(b, m, a, n));
            assert!(-1.0 <= one.lo && one.lo <= one.diff && one.diff <= one.hi && one.hi <= 1.0, "{one:?}");
            assert!((one.lo + other.hi).abs() < 1e-12 && (one.p - other.p).abs() < 1e-9, "{one:?} {other:?}");
        }
    }
}
