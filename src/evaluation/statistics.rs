//! Intervals, significance and calibration. Resampling is seeded, so results are reproducible.

use super::Counts;
use super::measure::compute_percent;

const RESAMPLE_COUNT: usize = 2000;
const CALIBRATION_BIN_COUNT: usize = 10;

/// The 95% percentile-bootstrap interval of F1, resampling the sentences that have items.
pub fn compute_interval(sentences: &[Counts]) -> [f64; 2] {
    let mut rng = fastrand::Rng::with_seed(1);
    // F1 needs only two sums, and small items keep a large corpus in the cache.
    let terms = sentences
        .iter()
        .map(|counts| [counts.matched as u32, (counts.gold + counts.predicted) as u32]);
    let terms: Vec<_> = terms.filter(|&[_, all]| all > 0).collect();
    let mut resample = || {
        let sample = terms.iter().map(|_| terms[rng.usize(..terms.len())]);
        let [matched, all] = sample.fold([0, 0], |[x, y], [a, b]| [x + a as usize, y + b as usize]);
        compute_percent(2 * matched, all)
    };
    let mut scores: Vec<f64> = (0..RESAMPLE_COUNT).map(|_| resample()).collect();
    scores.sort_by(f64::total_cmp);
    [scores[RESAMPLE_COUNT / 40], scores[RESAMPLE_COUNT - 1 - RESAMPLE_COUNT / 40]]
}

/// The two-sided p-value of the difference in F1 between two systems on the same sentences, by
/// approximate randomisation: each sentence's two results are swapped at random.
pub fn compute_p_value(sentences: &[(Counts, Counts)]) -> f64 {
    let (equal_pairs, unequal_pairs): (Vec<_>, Vec<_>) =
        sentences.iter().copied().partition(|(a, b)| a == b);
    let shared: Counts = equal_pairs.iter().map(|pair| pair.0).sum();
    let difference = |swap: &mut dyn FnMut() -> bool| {
        let (first, second) = unequal_pairs.iter().fold((shared, shared), |(x, y), &(a, b)| {
            if swap() { (b + x, a + y) } else { (a + x, b + y) }
        });
        (first.f1() - second.f1()).abs()
    };
    let observed = difference(&mut || false);
    let mut rng = fastrand::Rng::with_seed(1);
    let extreme_samples =
        (0..RESAMPLE_COUNT).filter(|_| difference(&mut || rng.bool()) >= observed - 1e-9);
    (extreme_samples.count() + 1) as f64 / (RESAMPLE_COUNT + 1) as f64
}

/// The expected calibration error, in percent, of probabilities paired with whether they were
/// correct: the mean gap between confidence and accuracy over ten bins of equal width.
pub fn compute_calibration_error(predictions: &[(f64, bool)]) -> f64 {
    let mut gaps = [0.0; CALIBRATION_BIN_COUNT];
    for &(probability, is_correct) in predictions {
        let bin =
            ((probability * CALIBRATION_BIN_COUNT as f64) as usize).min(CALIBRATION_BIN_COUNT - 1);
        gaps[bin] += probability - f64::from(is_correct);
    }
    100.0 * gaps.iter().map(|gap| gap.abs()).sum::<f64>() / predictions.len().max(1) as f64
}
