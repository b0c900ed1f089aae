//! Calendar days, as queries bound them and as search services write them.

use std::time::SystemTime;

use chrono::{DateTime, Days, Month, NaiveDate, Utc};

/// Reads exactly `YYYY-MM-DD`, which is also how a day displays.
pub(super) fn parse(text: &str) -> Option<NaiveDate> {
    text.parse().ok().filter(|date: &NaiveDate| text.len() == 10 && date.to_string() == text)
}

/// Reads a timestamp, `Mar 5, 2026`, `Thu, 05 Mar 2026 10:00:00 GMT` or `3 days ago`.
pub(super) fn recognise(text: &str) -> Option<NaiveDate> {
    let text = text.trim().to_ascii_lowercase();
    let words: Vec<_> = text.split([' ', ',', '.']).filter(|word| !word.is_empty()).collect();
    if let [count, unit, "ago"] = words[..] {
        return ago(count.parse().ok()?, unit);
    }
    text.get(..10).and_then(parse).or_else(|| {
        let month = words.iter().find_map(|word| word.get(..3)?.parse::<Month>().ok())?;
        let numbers = || words.iter().filter_map(|word| word.parse::<u16>().ok());
        let (year, day) = (numbers().find(|&n| n > 999)?, numbers().find(|&n| n <= 31)?);
        NaiveDate::from_ymd_opt(year.into(), month.number_from_month(), day.into())
    })
}

fn ago(count: u16, unit: &str) -> Option<NaiveDate> {
    let count = u64::from(count);
    Some(days_ago(match unit.trim_end_matches('s') {
        "second" | "min" | "minute" => 0,
        "hour" => count / 24,
        "day" => count,
        "week" => count * 7,
        "month" => count * 30,
        "year" => count * 365,
        _ => return None,
    }))
}

/// In UTC.
pub(super) fn days_ago(days: u64) -> NaiveDate {
    DateTime::<Utc>::from(SystemTime::now()).date_naive() - Days::new(days)
}

/// `time` in RFC 3339, to the second.
#[cfg(feature = "research")]
pub(super) fn timestamp(time: SystemTime) -> String {
    DateTime::<Utc>::from(time).to_rfc3339_opts(chrono::SecondsFormat::Secs, true)
}
