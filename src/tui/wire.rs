//! Keeps redraws short, for a slow link.

use ratatui::buffer::{Buffer, Cell, CellDiffOption};
use ratatui::{DefaultTerminal, Frame};

/// Moving the cursor takes seven or eight bytes.
const SHORTEST_JUMP: usize = 7;

/// What the terminal shows.
#[derive(Default)]
pub struct Shown(Buffer);

impl Shown {
    pub fn draw(&mut self, terminal: &mut DefaultTerminal, view: impl FnOnce(&mut Frame)) -> std::io::Result<()> {
        terminal.draw(|frame| {
            view(frame);
            let before = std::mem::replace(&mut self.0, frame.buffer_mut().clone());
            (before.area == frame.area()).then(|| bridge_gaps(frame.buffer_mut(), &before));
        })?;
        // The next frame is compared with one that has no marks, which would count as changes.
        terminal.current_buffer_mut().clone_from(&self.0);
        terminal.swap_buffers();
        Ok(())
    }
}

/// Has the short gaps between changed cells written again, where that takes fewer bytes than jumping them.
fn bridge_gaps(now: &mut Buffer, before: &Buffer) {
    let width = usize::from(now.area.width).max(1);
    for (row, before) in now.content.chunks_mut(width).zip(before.content.chunks(width)) {
        let changed: Vec<usize> = (0..row.len()).filter(|at| row[*at] != before[*at]).collect();
        for [from, to] in changed.array_windows().filter(|[from, to]| to - from <= SHORTEST_JUMP) {
            let style = row[*from].style();
            let is_cheap = |cell: &Cell| {
                cell.symbol().len() == 1 && cell.diff_option == CellDiffOption::None && cell.style() == style
            };
            if row[*from..*to].iter().all(is_cheap) {
                row[from + 1..*to].iter_mut().for_each(|cell| _ = cell.set_diff_option(CellDiffOption::AlwaysUpdate));
            }
        }
    }
}
