//! Finds the two inks of a drawing from their colours.

use image::GrayImage;

use super::blots::distance;
use crate::signal::picture::compute_luma;
use crate::stats::{Scatter, mean, median, quantile};

/// Below this mean chroma the drawing is grey. The colour fringes on the two edges of a black line cancel in the mean.
const MIN_MEAN_CHROMA: f64 = 0.025;
/// JPEG noise splits the pixels of one ink into clusters that are closer than this.
const MIN_CHROMA_DIFFERENCE: f64 = 0.1;
/// One ink varies in saturation with the pen's pressure, but by less than this share.
const MIN_RELATIVE_CHROMA_DIFFERENCE: f64 = 0.55;
/// A printed line varies in darkness by less than this, with the light and with its phase on the pixel grid.
const MAX_FAINT_DARKNESS_RATIO: f64 = 0.75;
/// Clustering starts this far into each tail, since a thin pen has few pixels beside a thick guide.
const INITIAL_QUANTILE: f64 = 0.03;
const CLUSTERING_ITERATIONS: usize = 8;
const MAX_SAMPLE_COUNT: usize = 5_000;

/// Blue and red darkness less luma darkness, per unit of luma darkness. It is zero for black and grey, and does not
/// depend on the light, the paper's tint, or how much of a pixel the line covers.
type Chroma = [f64; 2];

/// The darkness of red, green and blue against the paper's own.
pub struct ChannelDarkness(pub [GrayImage; 3]);

impl ChannelDarkness {
    fn compute_chroma(&self, pixel_index: usize) -> Chroma {
        let rgb = self.0.each_ref().map(|plane| plane.as_raw()[pixel_index]);
        let luma = f64::from(compute_luma(rgb).max(1));
        [rgb[2], rgb[0]].map(|channel| f64::from(channel) / luma - 1.0)
    }
}

/// The quantity that tells the two inks apart.
enum Discriminant<'a> {
    /// Chroma along a unit vector.
    Chroma { channels: &'a ChannelDarkness, axis: Chroma },
    /// The darkness of the nearest line.
    Darkness { local_maxima: &'a GrayImage },
}

impl Discriminant<'_> {
    fn evaluate(&self, pixel_index: usize) -> f64 {
        match self {
            Self::Chroma { channels, axis } => {
                let chroma = channels.compute_chroma(pixel_index);
                chroma[0] * axis[0] + chroma[1] * axis[1]
            }
            Self::Darkness { local_maxima } => local_maxima.as_raw()[pixel_index].into(),
        }
    }
}

pub struct InkPair<'a> {
    discriminant: Discriminant<'a>,
    /// Each ink's median value of the discriminant, in ascending order.
    medians: [f64; 2],
}

fn collect_chromas(channels: &ChannelDarkness, pixel_indices: &[usize]) -> (Vec<f64>, Vec<f64>) {
    pixel_indices.iter().map(|index| channels.compute_chroma(*index).into()).unzip()
}

impl<'a> InkPair<'a> {
    /// `ridge_indices` are pixels in the middle of lines. `None` if they are of one colour.
    pub fn find(channels: &'a ChannelDarkness, local_maxima: &'a GrayImage, ridge_indices: &[usize]) -> Option<Self> {
        let stride = ridge_indices.len().div_ceil(MAX_SAMPLE_COUNT).max(1);
        let samples: Vec<usize> = ridge_indices.iter().copied().step_by(stride).collect();
        Self::find_by_chroma(channels, &samples).or_else(|| Self::find_by_darkness(channels, local_maxima, &samples))
    }

    /// Two-medians clustering.
    fn cluster(discriminant: Discriminant<'a>, samples: &[usize]) -> Option<Self> {
        let values: Vec<f64> = samples.iter().map(|index| discriminant.evaluate(*index)).collect();
        let mut medians = [INITIAL_QUANTILE, 1.0 - INITIAL_QUANTILE].map(|share| quantile(&values, share));
        for _ in 0..CLUSTERING_ITERATIONS {
            let boundary = medians[0].midpoint(medians[1]);
            let (low, high): (Vec<f64>, Vec<f64>) = values.iter().partition(|value| **value < boundary);
            if low.is_empty() || high.is_empty() {
                return None;
            }
            medians = [median(&low), median(&high)];
        }
        Some(Self { discriminant, medians })
    }

    fn find_by_chroma(channels: &'a ChannelDarkness, samples: &[usize]) -> Option<Self> {
        let (blue, red) = collect_chromas(channels, samples);
        if samples.is_empty() || mean(&blue).hypot(mean(&red)) < MIN_MEAN_CHROMA {
            return None;
        }
        let axis = Scatter::of(&blue, &red).main_axis();
        let pair = Self::cluster(Discriminant::Chroma { channels, axis }, samples)?;
        let [low, high] = pair.medians;
        let min_difference = MIN_CHROMA_DIFFERENCE.max(MIN_RELATIVE_CHROMA_DIFFERENCE * low.abs().max(high.abs()));
        (high - low >= min_difference).then_some(pair)
    }

    /// In a small JPEG a ballpoint line is narrower than a chroma sample, and its colour shows only in the mean of
    /// many pixels. It is then also much fainter than a printed line, which tells single pixels apart.
    fn find_by_darkness(channels: &ChannelDarkness, local_maxima: &'a GrayImage, samples: &[usize]) -> Option<Self> {
        let pair = Self::cluster(Discriminant::Darkness { local_maxima }, samples)?;
        let [faint_chroma, dark_chroma] = pair.partition(samples).map(|indices| {
            let (blue, red) = collect_chromas(channels, &indices);
            [mean(&blue), mean(&red)]
        });
        let is_distinct = pair.medians[0] < MAX_FAINT_DARKNESS_RATIO * pair.medians[1]
            && distance(faint_chroma, dark_chroma) >= MIN_MEAN_CHROMA;
        is_distinct.then_some(pair)
    }

    /// The share of a pixel's darkness, from 0 to 1, that is due to ink number `ink`.
    pub fn compute_share(&self, ink: usize, pixel_index: usize) -> f64 {
        let other_median = self.medians[1 - ink];
        ((self.discriminant.evaluate(pixel_index) - other_median) / (self.medians[ink] - other_median)).clamp(0.0, 1.0)
    }

    /// The pixels of each ink.
    pub fn partition(&self, pixel_indices: &[usize]) -> [Vec<usize>; 2] {
        let (first, second) = pixel_indices.iter().partition(|index| self.compute_share(0, **index) > 0.5);
        [first, second]
    }
}
