//! What measures mean for one patient's care. Knows nothing of storage, and recommends nothing.

pub mod challenge;
pub mod change;
mod level;
pub mod programming;

pub use level::{Level, Ratio, Tracked};
