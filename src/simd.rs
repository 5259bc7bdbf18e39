//! Vector instructions, chosen at run time so that one binary runs on any x86-64.

use std::f32::consts::{LN_2, LOG2_E};
use std::sync::LazyLock;

use pulp::Arch;

/// The widest instruction set of this CPU. `TREMORLAB_SIMD=plain` turns it off, to compare results.
pub fn arch() -> Arch {
    static ARCH: LazyLock<Arch> = LazyLock::new(|| match std::env::var("TREMORLAB_SIMD").as_deref() {
        Ok("plain") => Arch::Scalar,
        _ => Arch::new(),
    });
    *ARCH
}

/// Compiles a block once for each instruction set. What it calls must be `#[inline(always)]` to benefit.
macro_rules! vectorised {
    ($body:expr) => {{
        // A closure that could be called twice is reached through a shim, which is compiled for plain x86-64.
        let once = String::new();
        $crate::simd::arch().dispatch(
            #[inline(always)]
            || {
                drop(once);
                $body
            },
        )
    }};
}
pub(crate) use vectorised;

/// Natural logarithm of a positive, normal number, within 2e-7. Unlike `f32::ln`, a loop over it vectorises.
#[inline(always)]
pub fn ln(x: f32) -> f32 {
    const HALF_ROOT_TWO_BITS: i32 = 0x3F35_04F3;
    let bits = x.to_bits().cast_signed();
    let exponent = bits.wrapping_sub(HALF_ROOT_TWO_BITS) >> 23;
    let mantissa = f32::from_bits(bits.wrapping_sub(exponent << 23).cast_unsigned());
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    let s2 = s * s;
    exponent as f32 * LN_2 + s * (2.0 + s2 * (2.0 / 3.0 + s2 * (0.4 + s2 * (2.0 / 7.0))))
}

/// The exponential for |x| < 80, within 1e-5 of its value. Unlike `f32::exp`, a loop over it vectorises.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    // Adding 1.5 × 2²³ rounds to an integer and leaves it in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let x = x.clamp(-80.0, 80.0);
    let shifted = x * LOG2_E + ROUNDER;
    let r = x - (shifted - ROUNDER) * LN_2;
    let series = 1.0 + r * (1.0 + r * (0.5 + r * (1.0 / 6.0 + r * (1.0 / 24.0 + r * (1.0 / 120.0 + r / 720.0)))));
    f32::from_bits(series.to_bits().wrapping_add(shifted.to_bits() << 23))
}

/// `target += factor × source`.
#[inline(always)]
pub fn add_scaled(target: &mut [f64], factor: f64, source: &[f64]) {
    for (target, source) in target.iter_mut().zip(source) {
        *target += factor * source;
    }
}

/// The sum of a term of each pair, in a fixed order that vectorises, so that every CPU gives the same bits.
#[inline(always)]
pub fn sum_of(a: &[f64], b: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    let length = a.len().min(b.len());
    let ((a_chunks, a_rest), (b_chunks, b_rest)) = (a[..length].as_chunks::<8>(), b[..length].as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        for lane in 0..8 {
            sums[lane] += term(a[lane], b[lane]);
        }
    }
    sums.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| term(*a, *b)).sum::<f64>()
}

#[inline(always)]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    sum_of(a, b, |a, b| a * b)
}

#[cfg(test)]
mod tests {
    proptest::proptest! {
        #![proptest_config(crate::seeded_cases(2000))]
        #[test]
        fn logarithm_and_exponential_match_the_standard_library(power in -70.0f32..70.0) {
            assert!((super::exp(power) / power.exp() - 1.0).abs() < 1e-5);
            assert!((super::ln(power.exp()) - power).abs() < 2e-7 * power.abs().max(2.0));
        }
    }
}
