//! Calendar days, as queries bound them and as search services write them.

use std::fmt;
use std::time::{SystemTime, UNIX_EPOCH};

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const SECONDS_PER_DAY: u64 = 86_400;

/// A day in UTC. Displays as `YYYY-MM-DD`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Date {
    year: u64,
    month: u64,
    day: u64,
}

impl Date {
    fn new(year: u64, month: u64, day: u64) -> Option<Self> {
        let exists = (1..=12).contains(&month) && (1..=days_in(year, month)).contains(&day);
        exists.then_some(Self { year, month, day })
    }

    /// Reads exactly `YYYY-MM-DD`.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let mut numbers = text.split('-').map(|number| number.parse().ok());
        let date = Self::new(numbers.next()??, numbers.next()??, numbers.next()??)?;
        (text.len() == 10 && date.to_string() == text).then_some(date)
    }

    /// Reads a timestamp, `Mar 5, 2026`, `Thu, 05 Mar 2026 10:00:00 GMT` or `3 days ago`.
    pub(super) fn recognise(text: &str) -> Option<Self> {
        let text = text.trim().to_ascii_lowercase();
        let words: Vec<_> = text.split([' ', ',', '.']).filter(|word| !word.is_empty()).collect();
        if let [count, unit, "ago"] = words[..] {
            return Self::ago(count.parse().ok()?, unit);
        }
        text.get(..10).and_then(Self::parse).or_else(|| {
            let month_of = |word: &&str| MONTHS.iter().position(|month| word.starts_with(month));
            let month = words.iter().find_map(month_of)? as u64 + 1;
            let numbers = || words.iter().filter_map(|word| word.parse::<u64>().ok());
            Self::new(numbers().find(|&n| n > 999)?, month, numbers().find(|&n| n <= 31)?)
        })
    }

    fn ago(count: u16, unit: &str) -> Option<Self> {
        let count = u64::from(count);
        Some(Self::days_ago(match unit.trim_end_matches('s') {
            "second" | "min" | "minute" => 0,
            "hour" => count / 24,
            "day" => count,
            "week" => count * 7,
            "month" => count * 30,
            "year" => count * 365,
            _ => return None,
        }))
    }

    pub(super) fn days_ago(days: u64) -> Self {
        Self::from_days((seconds(SystemTime::now()) / SECONDS_PER_DAY).saturating_sub(days))
    }

    /// The day that lies `days` after 1970-01-01.
    fn from_days(mut days: u64) -> Self {
        let (mut year, mut month) = (1970, 1);
        while days >= days_in(year, month) {
            days -= days_in(year, month);
            (year, month) = if month == 12 { (year + 1, 1) } else { (year, month + 1) };
        }
        Self { year, month, day: days + 1 }
    }
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:04}-{:02}-{:02}", self.year, self.month, self.day)
    }
}

fn days_in(year: u64, month: u64) -> u64 {
    let is_leap = year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
    match month {
        2 => 28 + u64::from(is_leap),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

fn seconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}

/// `time` in RFC 3339, to the second.
#[cfg(feature = "research")]
pub(super) fn timestamp(time: SystemTime) -> String {
    let (days, rest) = (seconds(time) / SECONDS_PER_DAY, seconds(time) % SECONDS_PER_DAY);
    format!("{}T{:02}:{:02}:{:02}Z", Date::from_days(days), rest / 3600, rest / 60 % 60, rest % 60)
}
