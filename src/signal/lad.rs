//! Least-absolute-residual lines through a run of similar data sets.

/// Points are padded to this many, so that each pass is a whole number of vectors.
pub const CAPACITY: usize = 128;

/// Fits lines over fixed, distinct abscissae, each fit starting from the last.
///
/// The best line passes through two of the points. It is turned about one of them while that lowers the sum, as in
/// Barrodale and Roberts, "An improved algorithm for discrete l1 linear approximation". Neighbouring spectra share
/// most of their data, so a fit takes a few turns.
pub struct LadFitter {
    x: [f32; CAPACITY],
    /// `x` in fixed point, and 1 for each real point: integer sums vectorise where float sums do not.
    fixed_x: [i32; CAPACITY],
    real: [i32; CAPACITY],
    through: [usize; 2],
}

impl LadFitter {
    /// `x` has 2 to [`CAPACITY`] values, each within ±8.
    pub fn new(x: &[f32]) -> Self {
        let padded: [f32; CAPACITY] = std::array::from_fn(|index| x.get(index).copied().unwrap_or(0.0));
        Self {
            x: padded,
            fixed_x: padded.map(|x| (x * 1_048_576.0) as i32),
            real: std::array::from_fn(|index| i32::from(index < x.len())),
            through: [x.len() / 4, x.len() - 1 - x.len() / 4],
        }
    }

    /// The offset and slope for these ordinates.
    #[inline(always)]
    pub fn fit(&mut self, y: &[f32; CAPACITY]) -> (f32, f32) {
        // Only points that lie exactly in line can make the turns go round in a circle.
        for _ in 0..CAPACITY {
            if !self.turn(y) {
                break;
            }
        }
        let (first, slope) = (self.through[0], self.slope(y));
        (y[first] - slope * self.x[first], slope)
    }

    #[inline(always)]
    fn slope(&self, y: &[f32; CAPACITY]) -> f32 {
        let [a, b] = self.through;
        (y[b] - y[a]) / (self.x[b] - self.x[a])
    }

    /// Makes one improving turn, if there is one.
    #[inline(always)]
    fn turn(&mut self, y: &[f32; CAPACITY]) -> bool {
        let [a, b] = self.through;
        let (slope, x_a, y_a) = (self.slope(y), self.x[a], y[a]);
        let (mut residual, mut sign) = ([0.0f32; CAPACITY], [0i32; CAPACITY]);
        let (mut balance, mut moment) = (0i32, 0i32);
        for index in 0..CAPACITY {
            residual[index] = y[index] - y_a - slope * (self.x[index] - x_a);
            let counts = if (index as u32 == a as u32) | (index as u32 == b as u32) { 0 } else { self.real[index] };
            sign[index] = if residual[index].is_sign_negative() { counts.wrapping_neg() } else { counts };
            balance = balance.wrapping_add(sign[index]);
            moment = moment.wrapping_add(sign[index].wrapping_mul(self.fixed_x[index]));
        }
        let torque = |pivot: usize| i64::from(moment) - i64::from(balance) * i64::from(self.fixed_x[pivot]);
        let pivot = if torque(a).abs() > torque(b).abs() { a } else { b };
        let lever = |index: usize| i64::from(self.fixed_x[index].abs_diff(self.fixed_x[pivot]));
        let mut gain = torque(pivot).abs() - lever(a + b - pivot);
        if gain <= 0 {
            return false;
        }
        // The angle at which the line meets each point, with the index in its low bits. Angles behind the turn are
        // negative, and so sort last as integers.
        let (direction, x_pivot) = (torque(pivot).signum() as f32, self.x[pivot]);
        let mut meetings = [0u32; CAPACITY];
        for index in 0..CAPACITY {
            let angle = residual[index] / ((self.x[index] - x_pivot) * direction);
            meetings[index] = if sign[index] == 0 { u32::MAX } else { angle.to_bits() & !0x7F | index as u32 };
        }
        let mut passed = 0;
        while gain > 0 {
            let ahead = meetings.iter().fold(u32::MAX, |least, meeting| least.min(meeting.wrapping_sub(passed)));
            let Some(meeting) = passed.checked_add(ahead).filter(|meeting| *meeting < 1 << 31) else { return false };
            let met = (meeting & 0x7F) as usize;
            gain -= 2 * lever(met);
            self.through = [pivot, met];
            passed = meeting + 1;
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #![proptest_config(crate::seeded_cases(100))]
        #[test]
        fn no_line_through_two_points_does_better(y in proptest::collection::vec(-5.0f32..5.0, 3..40)) {
            let x: Vec<f32> = (0..y.len()).map(|index| (index as f32 + 2.0).ln()).collect();
            let cost =
                |offset: f32, slope: f32| x.iter().zip(&y).map(|(x, y)| (y - offset - slope * x).abs()).sum::<f32>();
            let (offset, slope) = LadFitter::new(&x).fit(&std::array::from_fn(|index| *y.get(index).unwrap_or(&0.0)));
            for (a, b) in (0..y.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
                let rival = (y[b] - y[a]) / (x[b] - x[a]);
                assert!(cost(offset, slope) <= cost(y[a] - rival * x[a], rival) + 1e-3);
            }
        }
    }
}
