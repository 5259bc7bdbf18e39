//! Saving a report.

use super::form::{Form, word};
use super::picker::{file_field, output_path};
use crate::clinic::{Action, Subject};
use crate::report::document::Format;
use crate::tui::keys::{Binding, bind};
use crate::tui::screen::{Cx, Screen};

/// The key that saves a report of whatever a screen has in hand.
pub trait Reporting: Screen {
    fn subject(&self) -> Option<Subject>;

    fn report_key(&self) -> Binding<Self> {
        let open =
            |this: &mut Self, cx: &mut Cx<Self>| this.subject().into_iter().for_each(|subject| cx.open(form(subject)));
        bind("P", "Report", open).needs(Action::Report).when(self.subject().is_some())
    }
}

fn form(subject: Subject) -> Form {
    let name = match &subject {
        Subject::Patient(number, _) => format!("report-{}", crate::domain::text::file_safe(number)),
        Subject::Cohort => "cohort".into(),
        Subject::Model(id) => format!("model-{id}"),
    };
    let fields = [file_field(&name), word("Format", Some(Format::Pdf))];
    Form::new("Save a report", fields, move |[file, format], cx| {
        let (format, subject): (Format, _) = (format.parse()?, subject.clone());
        let path = output_path(&file, format.extension(), cx)?;
        cx.finish(move |clinic| {
            clinic.report(&subject, format, &path).map(|()| format!("The report is in {}.", path.display()))
        });
        Ok(())
    })
}
