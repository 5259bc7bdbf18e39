//! Fourier transforms, with plans kept for each thread. All are unscaled.

use std::cell::RefCell;
use std::sync::Arc;

pub use rustfft::num_complex::{Complex32, Complex64};
use rustfft::{Fft, FftPlanner};

thread_local! {
    static DOUBLE: RefCell<FftPlanner<f64>> = RefCell::new(FftPlanner::new());
    static SINGLE: RefCell<FftPlanner<f32>> = RefCell::new(FftPlanner::new());
}

pub fn forward(values: &mut [Complex64]) {
    DOUBLE.with_borrow_mut(|planner| planner.plan_fft_forward(values.len())).process(values);
}

pub fn inverse(values: &mut [Complex64]) {
    DOUBLE.with_borrow_mut(|planner| planner.plan_fft_inverse(values.len())).process(values);
}

pub fn single_precision_plan(length: usize) -> Arc<dyn Fft<f32>> {
    SINGLE.with_borrow_mut(|planner| planner.plan_fft_forward(length))
}

/// The transform of `x + iy`, padded with zeros to `length`: two real signals for the price of one.
pub fn of_pair(pairs: impl IntoIterator<Item = (f64, f64)>, length: usize) -> Vec<Complex64> {
    let mut values = Vec::with_capacity(length);
    values.extend(pairs.into_iter().map(|(x, y)| Complex64::new(x, y)));
    values.resize(length, Complex64::ZERO);
    forward(&mut values);
    values
}

/// The transforms of `x` and of `y` at one bin of [`of_pair`].
pub fn separate(pair: &[Complex64], bin: usize) -> (Complex64, Complex64) {
    let (up, down) = (pair[bin], pair[if bin == 0 { 0 } else { pair.len() - bin }].conj());
    ((up + down) * 0.5, (up - down) * Complex64::new(0.0, -0.5))
}

/// The least length from `at_least` on that is a power of two, or three times one. Few lengths mean few plans.
pub fn quick_length(at_least: usize) -> usize {
    let power = at_least.next_power_of_two();
    if power / 4 * 3 >= at_least { power / 4 * 3 } else { power }
}
