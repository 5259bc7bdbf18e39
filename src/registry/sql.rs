//! Between Rust values and SQL rows.

use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ToSqlOutput, ValueRef};
use rusqlite::{Connection, OptionalExtension, Params, Row, ToSql};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Columns, JobState, Look, Result};
use crate::care::programming::SideEffect;
use crate::domain::dates::DateOrder;
use crate::domain::*;

/// An open transaction. Each table's queries are in its own file.
#[derive(Clone, Copy)]
pub struct Db<'a>(pub(super) &'a Connection);

/// What a row can become: a tuple, or a struct declared with [`rows!`].
pub(super) trait FromRow: for<'r> TryFrom<&'r Row<'r>, Error = rusqlite::Error> {}
impl<T: for<'r> TryFrom<&'r Row<'r>, Error = rusqlite::Error>> FromRow for T {}

impl Db<'_> {
    pub(super) fn all<T: FromRow>(self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        Ok(self.0.prepare_cached(sql)?.query_map(params, |row| row.try_into())?.collect::<Result<_, _>>()?)
    }

    pub(super) fn first<T: FromRow>(self, sql: &str, params: impl Params) -> Result<Option<T>> {
        Ok(self.0.prepare_cached(sql)?.query_row(params, |row| row.try_into()).optional()?)
    }

    /// The first row of a query that always has one.
    pub(super) fn one<T: FromRow>(self, sql: &str, params: impl Params) -> Result<T> {
        Ok(self.first(sql, params)?.ok_or(rusqlite::Error::QueryReturnedNoRows)?)
    }

    pub(super) fn column<T: FromSql>(self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        Ok(self.all::<(T,)>(sql, params)?.into_iter().map(|(value,)| value).collect())
    }

    pub(super) fn maybe<T: FromSql>(self, sql: &str, params: impl Params) -> Result<Option<T>> {
        Ok(self.first::<(T,)>(sql, params)?.map(|(value,)| value))
    }

    /// The one value of a query that always has a row.
    pub(super) fn value<T: FromSql>(self, sql: &str, params: impl Params) -> Result<T> {
        Ok(self.one::<(T,)>(sql, params)?.0)
    }

    /// Whether any row changed.
    pub(super) fn run(self, sql: &str, params: impl Params) -> Result<bool> {
        Ok(self.0.prepare_cached(sql)?.execute(params)? > 0)
    }
}

/// Declares structs that are read from the columns named as their fields. `as json` reads a column of JSON, and
/// `as nested` reads a struct from the same row.
macro_rules! rows {
    ($($(#[$meta:meta])* pub struct $name:ident {
        $($(#[$field_meta:meta])* pub $field:ident: $type:ty $(as $how:ident)?,)+
    })+) => {$(
        #[derive(Clone, Debug)]
        $(#[$meta])*
        pub struct $name { $($(#[$field_meta])* pub $field: $type,)+ }

        impl TryFrom<&rusqlite::Row<'_>> for $name {
            type Error = rusqlite::Error;

            fn try_from(row: &rusqlite::Row) -> rusqlite::Result<Self> {
                Ok(Self { $($field: rows!(@read row $field $($how)?),)+ })
            }
        }
    )+};
    (@read $row:ident $field:ident) => { $row.get(stringify!($field))? };
    (@read $row:ident $field:ident json) => { $row.get::<_, super::sql::Json<_>>(stringify!($field))?.0 };
    (@read $row:ident $field:ident nested) => { $row.try_into()? };
}
pub(super) use rows;

/// A value kept as JSON text. `NULL` reads as JSON's `null`.
pub(super) struct Json<T>(pub T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        let text = serde_json::to_string(&self.0);
        Ok(text.map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?.into())
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        serde_json::from_slice(value.as_bytes_or_null()?.unwrap_or(b"null")).map(Self).map_err(FromSqlError::other)
    }
}

macro_rules! stored {
    ($($type:ty),+ => |$this:ident| $write:expr, |$value:ident| $read:expr) => {$(
        impl ToSql for $type {
            fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
                let $this = self;
                Ok($write.into())
            }
        }

        impl FromSql for $type {
            fn column_result($value: ValueRef) -> FromSqlResult<Self> {
                $read
            }
        }
    )+};
}

stored!(AccountId, AssessmentId, JobId, ModelId, PatientId, RecordingId, RoundId, ScaleId, VisitId, ChallengeId,
    CorrectionId, PrescriptionId, ProgrammingId
    => |id| id.0, |value| value.as_i64().map(Self));
stored!(DrawingStyle, Handedness, Inability, JobState, Look, Material, Medication, Origin, Purpose, Role, Sex, Side,
    Status,
    Stimulation, Task, Verdict, Columns, SideEffect, DateOrder
    => |word| word.word(), |value| value.as_str()?.parse().map_err(FromSqlError::other));

impl TryFrom<&Row<'_>> for Treatment {
    type Error = rusqlite::Error;

    fn try_from(row: &Row) -> rusqlite::Result<Self> {
        let (left_lead, right_lead) = (row.get("left_lead")?, row.get("right_lead")?);
        Ok(Self { medication: row.get("medication")?, left_lead, right_lead })
    }
}
