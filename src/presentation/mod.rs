//! The text that users read for the codes that the other modules store and compare.

mod finding;
mod missing;
mod quality;

pub use finding::{describe_finding, summarise_finding};
pub use missing::describe_missing_reason;
pub use quality::{describe_issue, describe_issues};
