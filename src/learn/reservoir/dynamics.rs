//! One step of a reservoir, for 16 inputs at once.

use pulp::Simd;

use super::Reservoir;

pub const LANES: usize = 16;
/// A neuron is named by one byte, so indexing a [`State`] needs no check.
pub const MOST_NEURONS: usize = 256;

/// One value for each input, on a cache line of its own.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Lanes(pub [f32; LANES]);

pub type State = [Lanes; MOST_NEURONS];

pub fn at_rest() -> Box<State> {
    Box::new([Lanes::default(); MOST_NEURONS])
}

impl Lanes {
    #[inline(always)]
    pub fn vectors<S: Simd>(&self) -> &[S::f32s] {
        bytemuck::cast_slice(&self.0)
    }

    #[inline(always)]
    pub fn vectors_mut<S: Simd>(&mut self) -> &mut [S::f32s] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}

/// Lambert's continued fraction to 11 terms, within 3e-6.
#[inline(always)]
fn tanh<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    const ABOVE: [f32; 6] = [1.0, 2145.0, 675_675.0, 64_324_260.0, 1_964_187_225.0, 13_749_310_575.0];
    const BELOW: [f32; 6] = [66.0, 45_045.0, 7_567_560.0, 413_513_100.0, 6_547_290_750.0, 13_749_310_575.0];
    let x = simd.max_f32s(simd.min_f32s(x, simd.splat_f32s(7.0)), simd.splat_f32s(-7.0));
    let square = simd.mul_f32s(x, x);
    let (mut above, mut below) = (simd.splat_f32s(ABOVE[0]), simd.splat_f32s(BELOW[0]));
    for term in 1..ABOVE.len() {
        above = simd.mul_add_e_f32s(above, square, simd.splat_f32s(ABOVE[term]));
        below = simd.mul_add_e_f32s(below, square, simd.splat_f32s(BELOW[term]));
    }
    simd.div_f32s(simd.mul_f32s(x, above), below)
}

/// Sizes are multiples of five. Five sums at a time hide the latency of each addition.
const TOGETHER: usize = 5;

impl Reservoir {
    /// Gives `hear` each neuron with the weighted sum that it hears from the others. The sums wait on memory and a
    /// response on arithmetic, so the two overlap.
    #[inline(always)]
    pub(super) fn listen<S: Simd>(&self, simd: S, state: &State, mut hear: impl FnMut(usize, Lanes)) {
        let links = self.size() / 10;
        let blocks = self.sources.chunks_exact(TOGETHER * links).zip(self.weights.chunks_exact(TOGETHER * links));
        for (block, (sources, weights)) in blocks.enumerate() {
            let sources: [&[u8]; TOGETHER] = std::array::from_fn(|neuron| &sources[neuron * links..][..links]);
            let weights: [&[f32]; TOGETHER] = std::array::from_fn(|neuron| &weights[neuron * links..][..links]);
            let mut sums = [Lanes::default(); TOGETHER];
            for link in 0..links {
                for neuron in 0..TOGETHER {
                    let (source, weight) =
                        (&state[usize::from(sources[neuron][link])], simd.splat_f32s(weights[neuron][link]));
                    for (sum, value) in sums[neuron].vectors_mut::<S>().iter_mut().zip(source.vectors::<S>()) {
                        *sum = simd.mul_add_e_f32s(weight, *value, *sum);
                    }
                }
            }
            for (neuron, sum) in sums.into_iter().enumerate() {
                hear(block.wrapping_mul(TOGETHER).wrapping_add(neuron) % MOST_NEURONS, sum);
            }
        }
    }
}

/// A reservoir in motion.
pub struct Run<'a> {
    reservoir: &'a Reservoir,
    pub state: Box<State>,
    next: Box<State>,
    /// Each neuron's activation at the last step that had gains, before leaking.
    pub activation: Box<State>,
}

impl<'a> Run<'a> {
    pub fn new(reservoir: &'a Reservoir) -> Self {
        Self { reservoir, state: at_rest(), next: at_rest(), activation: at_rest() }
    }

    /// `gains` scales the recurrent weights, lane by lane.
    pub fn step(&mut self, input: &Lanes, gains: Option<&Lanes>) {
        match gains {
            Some(gains) => crate::simd::arch().dispatch(Step::<true>(self, input, gains)),
            None => crate::simd::arch().dispatch(Step::<false>(self, input, input)),
        }
        std::mem::swap(&mut self.state, &mut self.next);
    }
}

/// The run, the input and the gains.
struct Step<'a, 'b, const HAS_GAINS: bool>(&'a mut Run<'b>, &'a Lanes, &'a Lanes);

impl<const HAS_GAINS: bool> pulp::WithSimd for Step<'_, '_, HAS_GAINS> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self(Run { reservoir, state, next, activation }, input, gains) = self;
        let (state, next, activation): (&State, &mut State, &mut State) = (state, next, activation);
        let (leak, drives) = (simd.splat_f32s(reservoir.leak), &reservoir.input[..]);
        reservoir.listen(
            simd,
            state,
            #[inline(always)]
            |neuron, heard| {
                let [bias, weight] = drives[neuron];
                for (at, heard) in heard.vectors::<S>().iter().enumerate() {
                    let drive =
                        simd.mul_add_e_f32s(simd.splat_f32s(weight), input.vectors::<S>()[at], simd.splat_f32s(bias));
                    let heard = if HAS_GAINS { simd.mul_f32s(*heard, gains.vectors::<S>()[at]) } else { *heard };
                    let (aim, old) = (tanh(simd, simd.add_f32s(heard, drive)), state[neuron].vectors::<S>()[at]);
                    next[neuron].vectors_mut::<S>()[at] = simd.mul_add_e_f32s(leak, simd.sub_f32s(aim, old), old);
                    if HAS_GAINS {
                        activation[neuron].vectors_mut::<S>()[at] = aim;
                    }
                }
            },
        );
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn tanh_matches_the_standard_library() {
        for x in (-2000..2000).map(|step| step as f32 / 100.0) {
            assert!((super::tanh(pulp::Scalar, x) - x.tanh()).abs() < 3e-6, "{x}");
        }
    }
}
