//! Setting the treatment state without leaving a screen.

use crate::domain::{Treatment, Word};
use crate::tui::keys::{Binding, bind};

/// One key steps through each part of the treatment state.
pub fn treatment_keys<S: AsMut<Treatment>>() -> [Binding<S>; 3] {
    fn step<W: Word>(word: &mut W) {
        let place = W::VARIANTS.iter().position(|variant| variant == word).unwrap_or(0);
        *word = W::VARIANTS[(place + 1) % W::VARIANTS.len()];
    }
    [
        bind("m", "Medication", |this: &mut S, _| step(&mut this.as_mut().medication)),
        bind("L", "Left DBS", |this, _| step(&mut this.as_mut().left_lead)),
        bind("R", "Right DBS", |this, _| step(&mut this.as_mut().right_lead)),
    ]
}
