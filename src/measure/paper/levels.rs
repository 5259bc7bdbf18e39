//! The darkness of paper and ink, from a histogram.

use image::GrayImage;

/// How many of every third pixel have each darkness.
pub fn compute_histogram(dark: &GrayImage) -> [u32; 256] {
    // Paper is nearly all of one darkness, and one counter would wait on itself.
    let mut counts = [[0u32; 256]; 4];
    for pixels in dark.as_chunks::<12>().0 {
        (0..4).for_each(|at| counts[at][usize::from(pixels[3 * at])] += 1);
    }
    std::array::from_fn(|value| counts.iter().map(|counts| counts[value]).sum())
}

/// The darkness below which `share` of the pixels from `least` up lie.
pub fn find_quantile(counts: &[u32; 256], least: f64, share: f64) -> f64 {
    let counts = (0..=255).map(f64::from).zip(counts.map(f64::from)).filter(|(value, _)| *value >= least);
    let mut left = share * counts.clone().map(|(_, count)| count).sum::<f64>();
    counts.into_iter().find(|(_, count)| (left -= count, left < 0.0).1).map_or(255.0, |(value, _)| value)
}

/// The paper's own darkness, and how far above that its grain reaches.
pub fn measure_paper_grain(dark: &GrayImage) -> (f64, f64) {
    let counts = compute_histogram(dark);
    let (low, usual) = (find_quantile(&counts, 0.0, 0.16), find_quantile(&counts, 0.0, 0.5));
    (usual, (3.5 * (usual - low)).max(10.0))
}
