//! Issues of a spiral on paper.

use crate::measure::quality::PaperIssue::{self, *};

pub fn describe_issue(issue: &PaperIssue) -> String {
    match issue {
        PossiblyPrinted => {
            "The line is so exact that it may be a printed guide. Check that something was drawn.".into()
        }
        UnknownPageScale => {
            "The scale is unknown, so there are no millimetres. Use tremorlab's sheet, or give the dpi.".into()
        }
        GuideRemoved => "The printed guide was left out.".into(),
        ScaleConflict { tag_dpi, page_dpi, tag_width_mm, tag_length_mm } => format!(
            "The scale is in doubt, so there are no millimetres. Is the page {tag_width_mm:.0} by {tag_length_mm:.0} \
            mm, as its resolution tag says, or A4 or Letter, as its pixel count suggests? Read it again with the \
            dpi (--dpi): {tag_dpi:.0} for the first, or {page_dpi:.0} for the second."
        ),
        UnconfirmedResolutionTag { dpi } => format!(
            "The scale is unknown, so there are no millimetres. The resolution tag says {dpi:.0} dpi, but the \
            picture is not a whole page. If it is a scan that was never resized, give that dpi (--dpi {dpi:.0})."
        ),
        ScaleFromSheet => "The scale comes from the corner marks of tremorlab's sheet.".into(),
        ScaleFromUser { dpi } => format!("The scale comes from the {dpi:.0} dpi that was given."),
        ScaleFromTag { dpi } => format!("The scale comes from the file's resolution tag, {dpi:.0} dpi."),
        ScaleFromPageSize { dpi } => {
            format!("The scale comes from the page size, taken for A4 or Letter at {dpi:.0} dpi.")
        }
        ScaleFromPdfPage { width_mm, length_mm } => {
            format!("The scale comes from the PDF's page size, {width_mm:.0} by {length_mm:.0} mm.")
        }
        ScaleSourceNotStored => "The source of the scale is unknown: it was not stored with this recording.".into(),
    }
}
