//! Regularisation of features whose counts are too low to be reliable.

use rustc_hash::FxHashMap;

use super::beta_prior::{BetaPrior, RuleCounts};
use super::features::FeatureKey;
use super::loss::{Loss, StructuredExample};

/// Under [`RareFeatureMethod::CutOff`], a feature must favour the gold in this many examples.
const MIN_GOLD_COUNT: u32 = 3;
/// A feature discriminates between an example's candidates if its derivative exceeds this.
const MIN_DERIVATIVE: f32 = 0.01;

/// How training regularises the weights of rare features.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RareFeatureMethod {
    /// A Gaussian prior shrinks every weight towards 0.
    #[default]
    Gaussian,
    /// Features of the oracle readings of fewer than three sentences are omitted.
    CutOff,
    /// Counts are replaced by Bayesian estimates, under a Beta prior for each template.
    Bayesian,
}

impl RareFeatureMethod {
    /// Each method with its value of `--rare-features`.
    pub const NAMES: [(&str, Self); 3] =
        [("gaussian", Self::Gaussian), ("cut-off", Self::CutOff), ("bayesian", Self::Bayesian)];

    /// Returns, for each of `keys`, the amount to add to the feature's gold count, or `None` if its
    /// weight is to stay 0. The features of `examples` are indices into `keys`.
    pub fn compute_count_corrections<L: Loss>(
        self,
        keys: &[FeatureKey],
        examples: &[&StructuredExample<L>],
    ) -> Vec<Option<f32>> {
        match self {
            Self::Gaussian => vec![Some(0.0); keys.len()],
            Self::CutOff => count_features(keys.len(), examples)
                .into_iter()
                .map(|counts| (counts.correct >= MIN_GOLD_COUNT).then_some(0.0))
                .collect(),
            Self::Bayesian => {
                compute_bayesian_corrections(keys, count_features(keys.len(), examples))
            }
        }
    }
}

/// Returns each feature's posterior gold count minus its observed one, with a prior per template.
fn compute_bayesian_corrections(
    keys: &[FeatureKey],
    feature_counts: Vec<RuleCounts>,
) -> Vec<Option<f32>> {
    let mut counts_by_template = FxHashMap::<_, Vec<RuleCounts>>::default();
    for (key, &counts) in keys.iter().zip(&feature_counts) {
        counts_by_template.entry(key.template_id()).or_default().push(counts);
    }
    let priors: FxHashMap<_, _> = counts_by_template
        .into_iter()
        .map(|(template_id, counts)| {
            (template_id, BetaPrior::fit(&BetaPrior::collect_sample(counts)))
        })
        .collect();
    let compute_correction = |(key, counts): (&FeatureKey, RuleCounts)| {
        let reliability = priors[&key.template_id()].posterior_mean(counts);
        Some((reliability * f64::from(counts.total) - f64::from(counts.correct)) as f32)
    };
    keys.iter().zip(feature_counts).map(compute_correction).collect()
}

/// Counts, for each feature, the examples in which it discriminates and those where it favours
/// gold.
fn count_features<L: Loss>(
    feature_count: usize,
    examples: &[&StructuredExample<L>],
) -> Vec<RuleCounts> {
    let mut counts = vec![RuleCounts::default(); feature_count];
    let mut feature_gradient = FxHashMap::<u32, f32>::default();
    for example in examples {
        let (_, part_gradient) = example.compute_gradient(|_| 0.0);
        for (part_index, derivative) in part_gradient.into_iter().enumerate() {
            example.parts.for_each_feature(part_index, |feature, value| {
                *feature_gradient.entry(feature).or_default() += derivative * value;
            });
        }
        for (feature, derivative) in feature_gradient.drain() {
            if derivative.abs() > MIN_DERIVATIVE {
                counts[feature as usize].total += 1;
                counts[feature as usize].correct += u32::from(derivative < 0.0);
            }
        }
    }
    counts
}
