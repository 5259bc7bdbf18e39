//! One file for each screen.

mod accounts;
mod acquire;
mod bedside;
mod device_checks;
mod devices;
mod door;
mod filing;
mod form;
mod inboxes;
mod jobs;
mod menu;
mod models;
mod pager;
mod patient_form;
mod patients;
mod picker;
mod rating;
mod recording;
mod rounds;
mod style_check;
mod timeline;
mod tour;

pub use accounts::{Accounts, export_form, password_form};
pub use devices::Devices;
pub use door::door;
pub use inboxes::Inboxes;
pub use jobs::Jobs;
pub use menu::Menu;
pub use models::Models;
pub use pager::Pager;
pub use patients::Patients;
pub use rating::blind_text;
pub use rounds::Rounds;
pub use style_check::StyleCheck;
pub use tour::Tour;
