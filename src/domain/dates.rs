//! Dates and times as people type them.

use chrono::{DateTime, Datelike, Days, FixedOffset, Local, Month, NaiveDate, NaiveTime, TimeZone};

use super::{Moment, now, words};

const TIME_FORMATS: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M %p", "%I:%M:%S %p"];

words! {
    /// Which comes first in a date such as 01/02/2024.
    pub enum DateOrder { DayFirst, MonthFirst }
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum DateError {
    #[error("\"{0}\" is not a date; write it as 1958-03-27")]
    Invalid(String),
    #[error("\"{0}\" could be day first or month first; write it as 1958-03-27, or have an admin set the date order")]
    Ambiguous(String),
    #[error("\"{0}\" is not a time of day in this time zone; write it as 2024-03-27 14:30")]
    Time(String),
    #[error("\"{0}\" is not a time; write it as 07:30, or as 2024-03-27 22:00")]
    Clock(String),
}

/// Parses a date. A two-digit year lies within 50 years of today.
pub fn parse_date(text: &str, order: Option<DateOrder>) -> Result<NaiveDate, DateError> {
    parse_date_until(text, order, now().date_naive() + chrono::Months::new(50 * 12))
}

/// Parses a date of birth. A two-digit year is the latest one that is not in the future.
pub fn parse_birth_date(text: &str, order: Option<DateOrder>) -> Result<NaiveDate, DateError> {
    parse_date_until(text, order, now().date_naive())
}

/// A two-digit year takes the last century that puts the date on or before `latest`.
fn parse_date_until(text: &str, order: Option<DateOrder>, latest: NaiveDate) -> Result<NaiveDate, DateError> {
    let (date, _) = split_time(text);
    let day_first = parse_in_order(date, DateOrder::DayFirst, latest);
    let month_first = parse_in_order(date, DateOrder::MonthFirst, latest);
    // Dots are the convention of day-first countries, so only a stated order overrides them.
    let has_dots = date.contains('.');
    let parsed = match order {
        Some(DateOrder::MonthFirst) if has_dots => month_first.or(day_first),
        Some(DateOrder::MonthFirst) => month_first,
        Some(DateOrder::DayFirst) => day_first,
        None if has_dots => day_first,
        None if day_first.zip(month_first).is_some_and(|(first, second)| first != second) => {
            return Err(DateError::Ambiguous(text.into()));
        }
        None => day_first.or(month_first),
    };
    parsed.ok_or_else(|| DateError::Invalid(text.into()))
}

/// The order of a column of dates, if one of them is valid in one order only.
pub fn detect_date_order<'a>(column: impl IntoIterator<Item = &'a str>) -> Option<DateOrder> {
    let today = now().date_naive();
    column.into_iter().find_map(|text| {
        let is_valid = |order| parse_in_order(split_time(text).0, order, today).is_some();
        match (is_valid(DateOrder::DayFirst), is_valid(DateOrder::MonthFirst)) {
            (true, false) => Some(DateOrder::DayFirst),
            (false, true) => Some(DateOrder::MonthFirst),
            _ => None,
        }
    })
}

/// Parses a date and a time, which is local unless it has a UTC offset. A date with no time means noon.
pub fn parse_moment(text: &str, order: Option<DateOrder>) -> Result<Moment, DateError> {
    if let Ok(moment) = DateTime::parse_from_rfc3339(text.trim()) {
        return Ok(moment);
    }
    let date = parse_date(text, order)?;
    combine_date_and_time(date, split_time(text).1.unwrap_or("12:00")).ok_or_else(|| DateError::Time(text.into()))
}

/// Parses a moment, or a time of `day`. A time that is still to come means the day before.
pub fn parse_past_time(text: &str, day: NaiveDate, order: Option<DateOrder>) -> Result<Moment, DateError> {
    match combine_date_and_time(day, text.trim()) {
        Some(at) if at > now() => Ok(at - Days::new(1)),
        Some(at) => Ok(at),
        None => parse_moment(text, order).map_err(|error| match error {
            DateError::Invalid(text) => DateError::Clock(text),
            other => other,
        }),
    }
}

/// A moment to the minute, as forms and tables show it.
pub fn format_moment(at: Moment) -> String {
    at.format("%Y-%m-%d %H:%M").to_string()
}

/// `original`, if `text` still shows it. Parsing that text again would lose its seconds and its UTC offset.
pub fn get_unedited_moment(text: &str, original: Option<Moment>) -> Option<Moment> {
    original.filter(|original| format_moment(*original) == text.trim())
}

fn combine_date_and_time(date: NaiveDate, text: &str) -> Option<Moment> {
    let (time, suffix) = TIME_FORMATS
        .iter()
        .filter_map(|format| NaiveTime::parse_and_remainder(text, format).ok())
        .min_by_key(|(_, suffix)| suffix.len())?;
    let date_time = date.and_time(time);
    let offset: FixedOffset = match suffix.trim().to_uppercase().as_str() {
        "" => return Some(Local.from_local_datetime(&date_time).earliest()?.fixed_offset()),
        "Z" | "UTC" => FixedOffset::east_opt(0)?,
        hours if hours.len() == 3 => format!("{hours}:00").parse().ok()?,
        offset if offset.len() <= 6 => offset.parse().ok()?,
        _ => return None,
    };
    offset.from_local_datetime(&date_time).single()
}

fn split_time(text: &str) -> (&str, Option<&str>) {
    let text = text.trim();
    match text.find(':').and_then(|colon| text[..colon].rfind([' ', 'T'])) {
        Some(index) => (&text[..index], Some(&text[index + 1..])),
        None => (text, None),
    }
}

fn parse_in_order(text: &str, order: DateOrder, latest: NaiveDate) -> Option<NaiveDate> {
    // Otherwise the time 10:11:12 would pass for a date.
    if text.contains(':') {
        return None;
    }
    let parts: Vec<&str> = text.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty()).collect();
    let is_month_name = |part: &str| part.parse::<Month>().is_ok();
    let (year, month, day) = match parts[..] {
        [packed] if packed.len() == 8 && packed.is_ascii() => (&packed[..4], &packed[4..6], &packed[6..]),
        [year, month, day] if year.len() == 4 && !is_month_name(year) => (year, month, day),
        [month, day, year] if is_month_name(month) => (year, month, day),
        [day, month, year] if is_month_name(month) || order == DateOrder::DayFirst => (year, month, day),
        [month, day, year] => (year, month, day),
        _ => return None,
    };
    let month = month.parse::<Month>().map(|name| name.number_from_month()).ok().or_else(|| month.parse().ok())?;
    let day = day.trim_end_matches(char::is_alphabetic).parse().ok()?;
    match (year.len(), year.parse::<i32>().ok()?) {
        (4, year) => NaiveDate::from_ymd_opt(year, month, day),
        (2, year) => [0, 100]
            .iter()
            .filter_map(|years_back| NaiveDate::from_ymd_opt(latest.year() / 100 * 100 + year - years_back, month, day))
            .find(|date| *date <= latest),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_spellings_give_one_date() {
        let spellings = "1958-03-27|1958/3/27|19580327|27.03.1958|27/03/1958|3/27/58|27-Mar-1958|March 27th, 1958";
        for text in spellings.split('|').chain(["1958-03-27 00:00:00", " 27 march 1958 "]) {
            assert_eq!(parse_birth_date(text, None).ok(), NaiveDate::from_ymd_opt(1958, 3, 27), "{text}");
        }
    }

    #[test]
    fn only_a_birth_date_prefers_the_past() {
        let next_year = now().year() + 1;
        let text = format!("15.01.{:02}", next_year % 100);
        assert_eq!(parse_date(&text, None).unwrap().year(), next_year);
        assert_eq!(parse_birth_date(&text, None).unwrap().year(), next_year - 100);
        assert_eq!(parse_date("15.01.99", None).unwrap().year(), 1999);
    }

    #[test]
    fn an_ambiguous_date_is_never_guessed() {
        assert_eq!(parse_date("01/02/1960", None), Err(DateError::Ambiguous("01/02/1960".into())));
        let order = detect_date_order(["01/02/1960", "12/25/1950"]);
        assert_eq!(parse_date("01/02/1960", order).ok(), NaiveDate::from_ymd_opt(1960, 1, 2));
        assert_eq!(parse_date("01.02.1960", order).ok(), NaiveDate::from_ymd_opt(1960, 1, 2));
        assert_eq!(parse_date("01.02.1960", None).ok(), NaiveDate::from_ymd_opt(1960, 2, 1));
        assert!(parse_date("25/12/1950", order).is_err());
        assert!(parse_date("31/02/2026", None).is_err());
        assert!(parse_moment("10:11:12", Some(DateOrder::DayFirst)).is_err());
    }

    #[test]
    fn an_offset_needs_no_seconds() {
        let expected = DateTime::parse_from_rfc3339("2024-03-27T13:30:00Z").unwrap();
        for time in ["T14:30+01:00", " 14:30 +0100", " 14:30+01", "T13:30Z", " 13:30 UTC", " 8:30 AM -05:00"] {
            assert_eq!(parse_moment(&format!("2024-03-27{time}"), None), Ok(expected), "{time}");
        }
        assert!(parse_moment("2024-03-27 14:30 later", None).is_err());
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded_cases(512))]
        #[test]
        fn any_text_gives_a_moment_or_quotes_the_text(text in "[0-9T:./é +-]{0,24}") {
            if let Err(error) = parse_moment(&text, None) {
                assert!(error.to_string().contains(&text));
            }
        }
    }
}
