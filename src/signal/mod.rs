//! Signal processing on slices. Knows nothing of tremor.

pub mod clock;
pub mod cycles;
pub mod entropy;
pub mod filter;
pub mod fourier;
pub mod gradients;
pub mod gravity;
pub mod lad;
pub mod mask;
pub mod picture;
pub mod resample;
pub mod spectrum;
