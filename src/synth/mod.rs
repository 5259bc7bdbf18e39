//! Synthetic movements that keep their planted truth, for the demo, tests and benchmarks.

mod cohort;
pub mod gait;
mod limb;
mod movement;
mod page;
mod pen;

pub use cohort::{Cohort, Session, Subject, rating, severity};
pub use limb::Body;
pub use movement::{Movement, Performance};
pub use page::Scan;
pub use pen::{CENTRE_MM, Drawing, Planted};
