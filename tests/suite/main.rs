//! Tests of the built product, in one binary so that it links once.
#![allow(clippy::unwrap_used, reason = "a failed step should fail the test")]

mod backups;
mod blindness;
mod care;
mod commands;
mod corrections;
mod crashes;
mod devices;
mod exports;
mod formats;
mod forms;
mod gait;
mod jobs;
mod leaks;
mod learners;
mod learning;
mod limbs;
mod limits;
mod losses;
mod movements;
mod paper;
mod paper_measures;
mod rating;
mod readers;
mod reports;
mod results;
mod roles;
mod screens;
mod support;
mod tapping;
mod tremor;
mod tremor_band;
mod trust;
mod verdicts;
mod visits;
mod wire;
