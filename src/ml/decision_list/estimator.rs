//! The methods that give the rules of a list their scores.

use std::str::FromStr;

use crate::ml::beta_prior::{BetaPrior, RuleCounts};

/// The method that scores the rules of a decision list.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Estimator {
    /// Relative frequency, without the rules that applied fewer than `threshold` times.
    Pruned { threshold: u32 },
    /// The order of `log((k + alpha) / (n - k + alpha))`, expressed as a probability.
    LogOdds { alpha: f64 },
    /// The posterior mean under a uniform prior.
    Uniform,
    /// The posterior mean under a Beta prior that is fitted to each evidence type.
    Beta,
    /// Jointly fitted log-linear weights, which are summed over all applicable rules.
    Maxent,
}

impl FromStr for Estimator {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::ALL.into_iter().find(|estimator| estimator.name() == name).ok_or_else(|| {
            format!("`{name}` is not one of {}", Self::ALL.map(Self::name).join(", "))
        })
    }
}

impl Estimator {
    // The paper found these values best on Senseval-1.
    pub const DEFAULT_THRESHOLD: u32 = 2;
    pub const DEFAULT_ALPHA: f64 = 0.9;
    pub const ALL: [Self; 5] = [
        Self::Pruned { threshold: Self::DEFAULT_THRESHOLD },
        Self::LogOdds { alpha: Self::DEFAULT_ALPHA },
        Self::Uniform,
        Self::Beta,
        Self::Maxent,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Pruned { .. } => "pruned",
            Self::LogOdds { .. } => "log-odds",
            Self::Uniform => "uniform",
            Self::Beta => "beta",
            Self::Maxent => "maxent",
        }
    }

    /// Returns the reliability of a rule with `counts`, or `None` if the rule is pruned.
    pub(super) fn estimate_reliability(
        self,
        counts: RuleCounts,
        fitted_prior: BetaPrior,
    ) -> Option<f64> {
        let prior = match self {
            Self::Pruned { threshold } if counts.total < threshold => return None,
            Self::Pruned { .. } => BetaPrior { a: 0.0, b: 0.0 },
            Self::LogOdds { alpha } => BetaPrior { a: alpha, b: alpha },
            Self::Uniform => BetaPrior::UNIFORM,
            Self::Beta | Self::Maxent => fitted_prior,
        };
        Some(prior.posterior_mean(counts))
    }
}
