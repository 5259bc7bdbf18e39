//! The scales that a clinic uses. A definition never changes; a new version is a new row.

use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ValueRef};

use super::sql::rows;
use super::{Db, Result};
use crate::domain::ScaleId;
use crate::domain::scale::{Item, Scale, ScaleError, Target};

rows! {
    pub struct StoredScale {
        pub id: ScaleId,
        pub definition: Scale,
    }
}

/// One item of one version of a scale: what a recording is graded on.
#[derive(Clone, Debug)]
pub struct Rubric {
    pub scale: ScaleId,
    pub item: Item,
    pub target: Target,
}

impl StoredScale {
    pub fn rubric(&self, item: &str) -> Result<Rubric, ScaleError> {
        let item = self.definition.item(item)?;
        Ok(Rubric { scale: self.id, item: item.clone(), target: Target::of(&self.definition, item) })
    }
}

impl FromSql for Scale {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        Self::parse(value.as_str()?).map_err(FromSqlError::other)
    }
}

impl Db<'_> {
    pub fn add_scale(self, scale: &Scale, definition: &str) -> Result<ScaleId> {
        self.value("INSERT INTO scale VALUES (NULL, ?, ?, ?) RETURNING id", (&scale.id, scale.version, definition))
    }

    /// Every version, oldest first.
    pub fn all_scales(self) -> Result<Vec<StoredScale>> {
        self.all("SELECT id, definition FROM scale ORDER BY id", ())
    }

    /// The latest version of each.
    pub fn scales(self) -> Result<Vec<StoredScale>> {
        self.all("SELECT max(id) AS id, definition FROM scale GROUP BY name ORDER BY 1", ())
    }

    pub fn scale(self, id: ScaleId) -> Result<StoredScale> {
        Ok(StoredScale { id, definition: self.value("SELECT definition FROM scale WHERE id = ?", [id])? })
    }
}
