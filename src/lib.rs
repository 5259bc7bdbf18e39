//! tremorlab measures tremor and learns a clinic's rating scales from its own raters.
//!
//! A module uses only those below it in `docs/architecture.md`. The library exists for the binary, its tests and its
//! benchmarks; it is not a stable interface.

mod atomic;
pub mod care;
pub mod cli;
pub mod clinic;
pub mod device;
mod doctor;
pub mod domain;
pub mod exchange;
pub mod figure;
pub mod learn;
pub mod measure;
pub mod model;
mod os;
pub mod presentation;
pub mod progress;
pub mod recording;
pub mod registry;
mod remote;
pub mod report;
pub mod signal;
mod simd;
pub mod stats;
pub mod synth;
pub mod table;
pub mod tui;

/// Property tests draw the same cases on every run.
#[cfg(test)]
fn seeded_cases(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
