//! What the clinic's imports share.

use std::path::Path;

use super::{Error, Result, error};

/// What became of a table's rows.
#[derive(serde::Serialize)]
pub struct Imported {
    pub added: usize,
    pub already_here: usize,
    pub columns_not_read: Vec<String>,
}

impl std::fmt::Display for Imported {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Imported {}; {} already here.", self.added, self.already_here)?;
        if self.columns_not_read.is_empty() {
            Ok(())
        } else {
            write!(f, " Columns not read: {}.", self.columns_not_read.join(", "))
        }
    }
}

/// A scale's or a protocol's file.
pub(super) fn read_definition(path: &Path) -> Result<String> {
    let bytes = crate::table::read_bytes(path).map_err(|error| Error::in_file(path, error))?;
    error::require(bytes.len() <= 100_000, || format!("{} is over the limit of 100 kB", path.display()))?;
    String::from_utf8(bytes).map_err(|_| Error::in_file(path, "is not UTF-8 text; save it as that"))
}

/// Every row's value, or else every bad row, so that a table need be corrected only once.
pub(super) fn every_row<T>(rows: impl IntoIterator<Item = Result<T, impl ToString>>) -> Result<Vec<T>, String> {
    const MOST_NAMED: usize = 200;
    let (mut values, mut faults) = (Vec::new(), Vec::new());
    rows.into_iter().for_each(|row| row.map_or_else(|fault| faults.push(fault), |value| values.push(value)));
    let named = faults
        .iter()
        .take(MOST_NAMED)
        .map(ToString::to_string)
        .chain((faults.len() > MOST_NAMED).then(|| format!("and {} more", faults.len() - MOST_NAMED)));
    if faults.is_empty() { Ok(values) } else { Err(named.collect::<Vec<_>>().join("\n")) }
}
