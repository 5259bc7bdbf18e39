//! Live captures, which grow a chunk at a time, and the protocols that lead them.

use chrono::NaiveDate;

use super::recordings::{LOG_CHANNEL, RECORDINGS, packed};
use super::{Db, Recording, Result, Samples};
use crate::domain::{PatientId, RecordingId, Side, Status, Task};
use crate::recording::Sample;

impl Db<'_> {
    pub fn append_samples(self, id: RecordingId, samples: &[Sample]) -> Result<()> {
        let chunk = packed(samples.iter().flat_map(Sample::flat))?;
        self.run("INSERT INTO chunk VALUES (NULL, ?, ?, ?)", (id, LOG_CHANNEL, chunk)).map(drop)
    }

    pub fn seal(self, id: RecordingId, samples: &Samples, status: Status) -> Result<()> {
        let sql = "UPDATE recording SET status = ?, fingerprint = ? WHERE id = ? AND status = 'capturing'";
        self.run(sql, (status, samples.fingerprint, id)).map(drop)
    }

    pub fn unsealed(self) -> Result<Vec<Recording>> {
        self.all(&format!("{RECORDINGS} WHERE status = 'capturing'"), ())
    }

    /// The steps of a protocol that have a result on this day.
    pub fn steps_done(self, patient: PatientId, protocol: &str, day: NaiveDate) -> Result<Vec<(Task, Side)>> {
        let sql = "SELECT task, side FROM recording JOIN visit ON visit.id = recording.visit
            WHERE patient = ? AND day = ? AND recording.protocol = ? AND status IN ('complete', 'unable')";
        self.all(sql, (patient, day, protocol))
    }

    /// Protocol ids in the order in which to offer them: booked for the patient today, used with the patient, and
    /// used lately with anyone.
    pub fn list_preferred_protocols(self, patient: Option<PatientId>, today: NaiveDate) -> Result<Vec<String>> {
        let booked = "SELECT protocol FROM visit WHERE patient = ? AND day = ? AND protocol NOTNULL";
        let of_patient = "SELECT recording.protocol FROM recording JOIN visit ON visit.id = recording.visit
            WHERE patient = ? AND recording.protocol NOTNULL GROUP BY 1 ORDER BY max(recording.id) DESC";
        let of_anyone = "SELECT protocol FROM recording
            WHERE protocol NOTNULL AND id > (SELECT max(id) - 1000 FROM recording) GROUP BY 1 ORDER BY max(id) DESC";
        let booked = self.column(booked, (patient, today))?;
        Ok([booked, self.column(of_patient, [patient])?, self.column(of_anyone, ())?].concat())
    }

    pub fn protocol_definitions(self) -> Result<Vec<String>> {
        self.column("SELECT definition FROM protocol ORDER BY name", ())
    }

    pub fn put_protocol(self, name: &str, definition: &str) -> Result<()> {
        self.run("REPLACE INTO protocol VALUES (?, ?)", (name, definition)).map(drop)
    }
}
