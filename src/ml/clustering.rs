//! Spherical k-means.

use super::neural::{add_scaled, compute_dot_product};

const ITERATION_COUNT: usize = 10;

/// Returns the cluster of each of `vectors`, by cosine similarity. The initial centroids are evenly
/// spaced among `vectors`. A cluster may be empty.
pub fn cluster_vectors(vectors: &[&[f32]], cluster_count: usize) -> Vec<usize> {
    let vectors: Vec<_> = vectors.iter().map(|vector| normalize_vector(vector)).collect();
    let stride = vectors.len().div_ceil(cluster_count.max(1)).max(1);
    let mut centroids: Vec<_> = vectors.iter().step_by(stride).cloned().collect();
    let mut clusters = Vec::new();
    for _ in 0..ITERATION_COUNT {
        let find_cluster = |vector: &Vec<f32>| {
            let similarities = centroids.iter().map(|other| compute_dot_product(other, vector));
            let best = similarities.enumerate().max_by(|left, right| left.1.total_cmp(&right.1));
            best.map_or(0, |(index, _)| index)
        };
        clusters = vectors.iter().map(find_cluster).collect();
        centroids.iter_mut().for_each(|centroid| centroid.fill(0.0));
        for (vector, &cluster) in vectors.iter().zip(&clusters) {
            add_scaled(&mut centroids[cluster], 1.0, vector);
        }
        centroids.iter_mut().for_each(|centroid| *centroid = normalize_vector(centroid));
    }
    clusters
}

fn normalize_vector(vector: &[f32]) -> Vec<f32> {
    let norm = compute_dot_product(vector, vector).sqrt().max(f32::MIN_POSITIVE);
    vector.iter().map(|value| value / norm).collect()
}
