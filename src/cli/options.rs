//! Arguments that several commands share.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use encoding_rs::Encoding;

use crate::clinic::{Clinic, Error, ImportRequest};
use crate::domain::dates::{DateError, DateOrder, parse_date, parse_moment};
use crate::domain::*;
use crate::recording::file::{AccUnit, GyroUnit, Hints, RATES_HZ};
use crate::registry::Context;
use crate::table::Table;

/// Takes any spelling that the word's own parser does, and lists the usual ones in the help.
pub fn word<W: Word + 'static>() -> impl TypedValueParser<Value = W> {
    #[derive(Clone)]
    struct Parser<W>(std::marker::PhantomData<W>);

    impl<W: Word + 'static> TypedValueParser for Parser<W> {
        type Value = W;

        fn parse_ref(
            &self,
            command: &clap::Command,
            arg: Option<&clap::Arg>,
            value: &std::ffi::OsStr,
        ) -> Result<W, clap::Error> {
            value.to_string_lossy().replace(['_', ' '], "-").parse().map_err(|_| {
                let refusal = PossibleValuesParser::new(W::words()).parse_ref(command, arg, value).err();
                refusal.unwrap_or_else(|| clap::Error::new(clap::error::ErrorKind::InvalidValue))
            })
        }

        fn possible_values(&self) -> Option<Box<dyn Iterator<Item = clap::builder::PossibleValue> + '_>> {
            Some(Box::new(W::words().into_iter().map(Into::into)))
        }
    }
    Parser(std::marker::PhantomData)
}

pub fn within(range: RangeInclusive<f64>) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| crate::domain::text::number_within(text, &range)
}

#[derive(Args)]
pub struct Text {
    /// The file's character set, where it is not UTF-8, such as windows-1252
    #[arg(long, value_parser = crate::table::encoding_named, value_name = "NAME")]
    pub encoding: Option<&'static Encoding>,
}

impl Text {
    pub fn table(&self, path: &Path) -> Result<Table> {
        Ok(Table::open(path, self.encoding).map_err(|error| Error::in_file(path, error))?)
    }
}

#[derive(Args)]
pub struct Dates {
    /// How to read a date such as 01/02/2024 [default: the clinic's setting]
    #[arg(long, value_parser = word::<DateOrder>())]
    pub date_order: Option<DateOrder>,
}

/// So many percentages with commas between, as shares.
fn shares<const N: usize>(text: &str) -> Result<[f64; N], String> {
    let shares =
        text.split(',').map(|part| Ok(within(0.0..=100.0)(part)? / 100.0)).collect::<Result<Vec<_>, String>>()?;
    shares.try_into().map_err(|_| format!("give {N} percentages with commas between"))
}

/// What a file does not say about itself.
#[derive(Args)]
pub struct FileHints {
    /// The size of one unit of x and y
    #[arg(long, value_parser = within(Hints::MM_PER_UNIT), value_name = "MM")]
    mm_per_unit: Option<f64>,
    /// The same, as units in an inch
    #[arg(long, value_parser = within(Hints::DPI), conflicts_with = "mm_per_unit")]
    dpi: Option<f64>,
    /// Samples a second, for a file with no time column
    #[arg(long, value_parser = within(RATES_HZ), value_name = "HZ")]
    rate: Option<f64>,
    /// The greatest pressure that the pen can report
    #[arg(long, value_parser = within(Hints::FULL_PRESSURE), value_name = "N")]
    full_pressure: Option<f64>,
    /// What each column holds (time_ms,x,y,-,pressure), or which one holds what (x=PosX,y=PosY,time_s=T)
    #[arg(long, value_delimiter = ',', allow_hyphen_values = true)]
    columns: Vec<String>,
    /// [default: m/s2, or as the column's name says]
    #[arg(long, value_parser = word::<AccUnit>())]
    acc_unit: Option<AccUnit>,
    /// [default: deg/s, or as the column's name says]
    #[arg(long, value_parser = word::<GyroUnit>())]
    gyro_unit: Option<GyroUnit>,
    /// Only this part of a file that holds several recordings
    #[arg(long)]
    part: Option<String>,
    /// Search only this part of a picture, in per cent of its longer side
    #[arg(long, value_parser = shares::<4>, value_name = "LEFT,TOP,RIGHT,BOTTOM")]
    crop: Option<[f64; 4]>,
    /// A paper spiral's centre, in per cent of the square around it
    #[arg(long, value_parser = shares::<2>, value_name = "X,Y")]
    centre: Option<[f64; 2]>,
    /// How long a paper spiral took to draw, which gives the tremor's frequency
    #[arg(long, value_parser = within(Hints::SECONDS))]
    seconds: Option<f64>,
    #[command(flatten)]
    text: Text,
}

impl FileHints {
    pub fn hints(&self) -> Hints {
        Hints {
            mm_per_unit: self.mm_per_unit.or(self.dpi.map(|dpi| 25.4 / dpi)),
            full_pressure: self.full_pressure,
            rate_hz: self.rate,
            encoding: self.text.encoding,
            columns: self.columns.clone(),
            acc_unit: self.acc_unit,
            gyro_unit: self.gyro_unit,
            part: self.part.clone(),
            crop: self.crop,
            centre: self.centre,
            seconds: self.seconds,
        }
    }
}

/// A date whose order of day and month may depend on the clinic's setting, which is known only after sign-in.
#[derive(Clone)]
pub struct DateArgument(String);

impl std::str::FromStr for DateArgument {
    type Err = DateError;

    fn from_str(text: &str) -> Result<Self, DateError> {
        parse_date(text, Some(DateOrder::DayFirst)).or_else(|_| parse_date(text, Some(DateOrder::MonthFirst)))?;
        Ok(Self(text.into()))
    }
}

pub fn resolve_date(argument: &Option<DateArgument>, clinic: &Clinic) -> Result<Option<chrono::NaiveDate>> {
    let Some(DateArgument(text)) = argument else { return Ok(None) };
    Ok(Some(parse_date(text, clinic.resolve_date_order(None)?)?))
}

/// What is not given stays as it was last entered for that day's visit.
#[derive(Args)]
pub struct State {
    /// The state as observed [default: as last entered that day]
    #[arg(long, value_parser = word::<Medication>())]
    medication: Option<Medication>,
    /// Stimulation of the left hemisphere, which acts on the right hand
    #[arg(long, value_parser = word::<Stimulation>())]
    left_lead: Option<Stimulation>,
    /// Stimulation of the right hemisphere
    #[arg(long, value_parser = word::<Stimulation>())]
    right_lead: Option<Stimulation>,
}

impl State {
    pub fn is_given(&self) -> bool {
        self.to_update() != TreatmentUpdate::default()
    }

    pub fn to_update(&self) -> TreatmentUpdate {
        TreatmentUpdate { medication: self.medication, left_lead: self.left_lead, right_lead: self.right_lead }
    }
}

/// Who, when, and under what treatment.
#[derive(Args)]
pub struct Visit {
    /// The patient's record number
    #[arg(long, value_name = "ID")]
    pub patient: String,
    /// When, such as 2024-03-27 or "2024-03-27 14:30" [default: now]
    #[arg(long, value_name = "TIME")]
    at: Option<String>,
    #[command(flatten)]
    dates: Dates,
    #[command(flatten)]
    state: State,
}

impl Visit {
    fn parse_time(&self, clinic: &Clinic) -> Result<Option<Moment>> {
        let order = clinic.resolve_date_order(self.dates.date_order)?;
        Ok(self.at.as_ref().map(|text| parse_moment(text, order)).transpose()?)
    }

    /// The time and the treatment. What is not given is taken from `old`, or else is now and that day's treatment.
    pub fn resolve(&self, clinic: &Clinic, old: Option<(Moment, Treatment)>) -> Result<(Moment, Treatment)> {
        let at = self.parse_time(clinic)?.or(old.map(|(at, _)| at)).unwrap_or_else(now);
        let treatment = match old {
            Some((_, treatment)) => treatment,
            None => clinic.treatment_on(clinic.patient(&self.patient)?.id, at.date_naive())?,
        };
        Ok((at, self.state.to_update().apply_to(treatment)))
    }
}

#[derive(Args)]
pub struct Attempt {
    #[command(flatten)]
    pub visit: Visit,
    #[arg(long, value_parser = word::<Task>())]
    task: Task,
    /// Of the body. It may be left out where a file or its name says so
    #[arg(long, value_parser = word::<Side>())]
    pub side: Option<Side>,
    /// The kind of tablet, where the clinic has several. A model scores only the kinds that it learnt from
    #[arg(long, value_name = "NAME")]
    device: Option<String>,
}

impl Attempt {
    pub fn to_context(&self, clinic: &Clinic, side: Side) -> Result<Context> {
        let (at, treatment) = self.visit.resolve(clinic, None)?;
        let device = self.device.clone().unwrap_or_default();
        Ok(Context { at, task: self.task, side, treatment, device, protocol: None })
    }

    pub fn to_import_request(&self, clinic: &Clinic, paths: Vec<PathBuf>, hints: Hints) -> Result<ImportRequest> {
        Ok(ImportRequest {
            patient: clinic.patient(&self.visit.patient)?.id,
            paths,
            hints,
            task: self.task,
            side: self.side,
            at: self.visit.parse_time(clinic)?,
            treatment: self.visit.state.to_update(),
            device: self.device.clone().unwrap_or_default(),
        })
    }
}
