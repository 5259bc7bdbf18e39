//! Statistics: numbers in, numbers out.

pub mod agreement;
mod compare;
mod describe;
mod interval;

pub use compare::*;
pub use describe::*;
pub use interval::*;

use rand::SeedableRng;

/// The one generator, chosen because its stream is the same on every platform and release.
pub type Random = rand::rngs::ChaCha8Rng;

/// A generator for one `purpose` under a `seed`, independent of the other purposes'.
pub fn random(seed: u64, purpose: u64) -> Random {
    let mut random = Random::seed_from_u64(seed);
    random.set_stream(purpose);
    random
}
