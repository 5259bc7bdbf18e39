//! Issues of a drawing on a tablet.

use crate::domain::text::counted;
use crate::measure::circle;
use crate::measure::quality::DrawingIssue::{self, *};

pub fn describe_issue(issue: &DrawingIssue) -> String {
    match *issue {
        NothingDrawn => "Nothing was drawn. Keep the pen on the surface.".into(),
        DrawingTooShort { drawn_s } => {
            format!("Only {drawn_s:.2} s with the pen on the surface: tremor needs 3 s. Draw for longer.")
        }
        PenStill => "The pen did not move. Check the tablet, and draw again.".into(),
        StrokesTooShort => "The drawing is all short strokes. Keep the pen on the surface.".into(),
        TabletRateTooLow { rate_hz } => {
            format!("Only {rate_hz:.0} samples a second: tremor needs 30. Use another tablet.")
        }
        WrongFigure { task } => format!("This is not a {task}. Check the task, or follow the template."),
        ImplausibleSize { size_mm, template_mm } => format!(
            "The drawing is {size_mm:.0} mm wide, and the template {template_mm:.0} mm, so its scale is wrong. \
             Correct the tablet's scale or the file's unit."
        ),
        SizeUnlikeTemplate { size_mm } => {
            format!("It is {size_mm:.0} mm wide, unlike the template. Check the task and the tablet's scale.")
        }
        TooShortToScore { drawn_s } => {
            format!("Only {drawn_s:.0} s of drawing: a score needs {} s.", circle::SHORTEST_S)
        }
        DrawnTooFast { revolutions_hz, lowest_tremor_hz } => format!(
            "At {revolutions_hz:.1} turns a second, tremor under {lowest_tremor_hz:.1} Hz cannot be measured. \
             Draw more slowly."
        ),
        PenOffSurface { lifted_pct } => {
            format!("Nothing was drawn for {lifted_pct:.0}% of the time. Keep the pen on the surface.")
        }
        PenAtEdge { clipped_pct } => {
            format!("The pen stood at the drawing's edge for {clipped_pct:.0}% of the time. Centre the template.")
        }
        TabletRateLow { rate_hz } => format!("Only {rate_hz:.0} samples a second: fast tremor reads too small."),
        SlowMovement => "Irregular slow movement, such as dyskinesia, may hide tremor.".into(),
        UnknownTabletScale => {
            "The tablet's scale is unknown, so there are no millimetres. For those, import it with its mm per unit."
                .into()
        }
        ClockSteppedBack { count } => {
            format!("The clock stepped back {}; the pieces were measured apart.", counted(count, "time"))
        }
        StraySamples { count } => format!("Left out {} far from the line.", counted(count, "stray sample")),
        PenLifts { count } => format!("Measured around {}.", counted(count, "pen lift")),
        TabletGaps { count } => format!("Measured around {} in the samples.", counted(count, "gap")),
        RepeatedTimestamps { count } => format!("Evened out {}.", counted(count, "repeated time stamp")),
    }
}
