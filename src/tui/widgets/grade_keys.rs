//! One key for each grade.

use std::time::{Duration, Instant};

use crate::domain::scale::Item;
use crate::tui::keys::{Binding, bind};
use crate::tui::screen::Cx;

/// A 0 this soon after a 1 is someone typing 10, not a second grade.
const TWO_DIGITS: Duration = Duration::from_millis(600);

#[derive(Default)]
pub struct GradeKeys {
    /// Whether the next grade is a half above its key.
    pub adds_half: bool,
    /// When the last key came, if it was a 1.
    one_at: Option<Instant>,
}

impl GradeKeys {
    /// Every digit is claimed, so that a slip of the finger never leaves the screen.
    pub fn binding<S>(item: &Item, act: fn(&mut S, &mut Cx<S>)) -> Binding<S> {
        const SHOWN: [&str; 10] = ["0-1", "0-2", "0-3", "0-4", "0-5", "0-6", "0-7", "0-8", "0-9", "0-9,t"];
        let label = match (item.top, item.halves.is_empty()) {
            (_, false) => "Grade (. first adds a half)",
            (10, _) => "Grade (t is 10)",
            _ => "Grade",
        };
        bind("0 1 2 3 4 5 6 7 8 9 t + . ,", label, act).family(SHOWN[usize::from(item.top) - 1])
    }

    /// `None` while a half grade awaits its digit.
    pub fn take(&mut self, key: &str, item: &Item) -> Option<Result<f64, String>> {
        let one_at = std::mem::replace(&mut self.one_at, (key == "1").then(Instant::now));
        if key == "0" && item.top == 10 && one_at.is_some_and(|at| at.elapsed() < TWO_DIGITS) {
            return Some(Err("that gave a 1 and ignored the 0. For 10, go back and press t".into()));
        }
        if key == "." || key == "," {
            self.adds_half = !self.adds_half && !item.halves.is_empty();
            return None;
        }
        let half = if std::mem::take(&mut self.adds_half) { 0.5 } else { 0.0 };
        Some(item.check(key.parse().unwrap_or(10.0) + half).map_err(|error| error.to_string()))
    }
}
