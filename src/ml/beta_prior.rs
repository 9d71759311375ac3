//! Bayesian estimates of a rule's reliability from its counts.

/// Only rules that applied at least this often contribute to the sample of a prior.
const MIN_SAMPLE_COUNT: u32 = 10;
const MIN_SAMPLE_SIZE: usize = 3;
const MIN_VARIANCE: f64 = 1e-9;

/// A rule applied to `total` examples, and predicted the gold class of `correct` of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RuleCounts {
    pub correct: u32,
    pub total: u32,
}

/// The distribution Beta(`a`, `b`) over the reliability of rules.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct BetaPrior {
    pub a: f64,
    pub b: f64,
}

impl BetaPrior {
    pub const UNIFORM: Self = Self { a: 1.0, b: 1.0 };

    /// Returns the reliabilities of the frequent rules in `rule_counts`, for [`Self::fit`].
    pub fn collect_sample(rule_counts: impl IntoIterator<Item = RuleCounts>) -> Vec<f64> {
        let frequent = rule_counts.into_iter().filter(|counts| counts.total >= MIN_SAMPLE_COUNT);
        frequent.map(|counts| Self::UNIFORM.posterior_mean(counts)).collect()
    }

    /// Fits a prior by the method of moments. A small or constant `sample` gives the uniform prior.
    pub fn fit(sample: &[f64]) -> Self {
        let compute_moment =
            |power| sample.iter().map(|value| value.powi(power)).sum::<f64>() / sample.len() as f64;
        let (mean, second_moment) = (compute_moment(1), compute_moment(2));
        let variance = second_moment - mean * mean;
        if sample.len() < MIN_SAMPLE_SIZE || variance < MIN_VARIANCE || mean <= second_moment {
            return Self::UNIFORM;
        }
        let concentration = (mean - second_moment) / variance;
        Self { a: mean * concentration, b: (1.0 - mean) * concentration }
    }

    pub fn mean(self) -> f64 {
        self.posterior_mean(RuleCounts::default())
    }

    /// Returns the expected reliability of a rule with these `counts`.
    pub fn posterior_mean(self, counts: RuleCounts) -> f64 {
        (f64::from(counts.correct) + self.a) / (f64::from(counts.total) + self.a + self.b)
    }
}
