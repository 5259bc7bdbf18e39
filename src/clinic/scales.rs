//! The clinic's scales.

use std::path::Path;

use super::error::require;
use super::{Action, Clinic, Error, Result, note};
use crate::domain::scale::{BUILT_IN, Scale, Target};
use crate::registry::{Db, Rubric, StoredScale};

pub(super) fn install_built_in(db: Db) -> Result<()> {
    for definition in BUILT_IN {
        db.add_scale(&Scale::parse(definition)?, definition)?;
    }
    db.add_round("New drawings", &rubric(db, &Target::usual())?, &[], None)?;
    Ok(())
}

/// The latest version.
pub(super) fn named(db: Db, name: &str) -> Result<StoredScale> {
    let scales = db.scales()?;
    let known = scales.iter().map(|scale| scale.definition.id.as_str()).collect::<Vec<_>>().join(", ");
    let id = name.trim().to_lowercase().replace('-', "_");
    let found = scales.into_iter().find(|scale| scale.definition.id == id);
    found.ok_or_else(|| Error::Refused(format!("there is no scale \"{name}\"; choose one of {known}")))
}

/// Only an item that a recording can show.
pub(super) fn rubric(db: Db, target: &Target) -> Result<Rubric> {
    let rubric = named(db, &target.scale)?.rubric(&target.item)?;
    if rubric.item.shown_by.is_empty() {
        let shown: Vec<String> = rubrics(db)?.iter().map(|rubric| rubric.target.to_string()).collect();
        return Err(Error::Refused(format!("a recording cannot show {target}; choose one of {}", shown.join(", "))));
    }
    Ok(rubric)
}

pub(super) fn rubrics(db: Db) -> Result<Vec<Rubric>> {
    let of = |scale: StoredScale| -> Vec<Rubric> {
        let shown = scale.definition.items.iter().filter(|item| !item.shown_by.is_empty());
        shown.filter_map(|item| scale.rubric(&item.id).ok()).collect()
    };
    Ok(db.scales()?.into_iter().flat_map(of).collect())
}

impl Clinic {
    pub fn scales(&self) -> Result<Vec<StoredScale>> {
        self.read(Action::ListScales, |db| Ok(db.scales()?))
    }

    pub fn scale(&self, name: &str) -> Result<StoredScale> {
        self.read(Action::ListScales, |db| named(db, name))
    }

    /// Every item that can be rated blind.
    pub fn rubrics(&self) -> Result<Vec<Rubric>> {
        self.read(Action::ListScales, rubrics)
    }

    pub fn add_scale(&self, path: &Path) -> Result<Scale> {
        self.check(Action::AddScale)?;
        let definition = super::files::read_definition(path)?;
        let scale = Scale::parse(&definition).map_err(|error| Error::in_file(path, error))?;
        self.write(Action::AddScale, |db, notes| {
            let present = named(db, &scale.id).ok().map(|present| present.definition.version);
            require(present < Some(scale.version), || {
                format!("{} is here at version {}; give a changed scale a higher one", scale.id, present.unwrap_or(0))
            })?;
            notes.push(note(format!("scale {}", db.add_scale(&scale, &definition)?), &scale.id));
            Ok(())
        })?;
        Ok(scale)
    }
}
