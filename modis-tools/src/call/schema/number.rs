//! Numbers and their limits, exact for integers of any size that Rust has.

use std::cmp::Ordering;
use std::fmt;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Number {
    Integer(i128),
    Float(f64),
}

impl Number {
    pub(crate) fn of(value: &serde_json::Value) -> Option<Self> {
        let number = value.as_number()?;
        number.as_i128().map(Self::Integer).or_else(|| number.as_f64().map(Self::Float))
    }

    /// Reads a JSON number. `None` if it is too large even for a float.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let float = || text.parse().ok().filter(|float: &f64| float.is_finite()).map(Self::Float);
        text.parse().ok().map(Self::Integer).or_else(float)
    }

    #[inline]
    pub(crate) fn as_f64(self) -> f64 {
        match self {
            Self::Integer(integer) => integer as f64,
            Self::Float(float) => float,
        }
    }

    fn is_multiple_of(self, step: Self) -> bool {
        if let (Self::Integer(value), Self::Integer(step)) = (self, step) {
            return value.checked_rem(step) == Some(0);
        }
        // 0.3 is a multiple of 0.1, though their floats miss it by a rounding error.
        let quotient = self.as_f64() / step.as_f64();
        (quotient - quotient.round()).abs() <= quotient.abs() * 4.0 * f64::EPSILON
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Number {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (*self, *other) {
            (Self::Integer(a), Self::Integer(b)) => Some(a.cmp(&b)),
            (a, b) => a.as_f64().partial_cmp(&b.as_f64()),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(integer) => write!(f, "{integer}"),
            Self::Float(float) if float.abs() >= 1e16 => write!(f, "{float:e}"),
            Self::Float(float) => write!(f, "{float}"),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limit {
    value: Number,
    exclusive: bool,
}

/// The numbers that a schema allows.
#[derive(Clone, Debug, Default)]
pub(crate) struct Range {
    min: Option<Limit>,
    max: Option<Limit>,
    pub(super) steps: Vec<Number>,
}

impl Range {
    pub(super) fn raise_min(&mut self, value: Number, exclusive: bool) {
        if self.min.is_none_or(|min| value > min.value || (value == min.value && exclusive)) {
            self.min = Some(Limit { value, exclusive });
        }
    }

    pub(super) fn lower_max(&mut self, value: Number, exclusive: bool) {
        if self.max.is_none_or(|max| value < max.value || (value == max.value && exclusive)) {
            self.max = Some(Limit { value, exclusive });
        }
    }

    /// Narrows the range to what the Rust type behind a `format` can hold.
    pub(super) fn fit_format(&mut self, format: &str) {
        let integers = |min: i128, max: i128| (Number::Integer(min), Number::Integer(max));
        let (min, max) = match format {
            "int32" => integers(i32::MIN.into(), i32::MAX.into()),
            "int64" | "int" => integers(i64::MIN.into(), i64::MAX.into()),
            "uint32" => integers(0, u32::MAX.into()),
            "uint64" | "uint" => integers(0, u64::MAX.into()),
            // `f32::MAX` as it is printed, which is a little above its exact value.
            "float" => (Number::Float(-3.4028235e38), Number::Float(3.4028235e38)),
            _ => return,
        };
        self.raise_min(min, false);
        self.lower_max(max, false);
    }

    /// The range as floats, without its upper end. Empty if its limits do not say it all.
    pub(super) fn as_floats(&self) -> (f64, f64) {
        let edge = |limit: Limit, is_past: bool| match limit.value.as_f64() {
            value if is_past => value.next_up(),
            value => value,
        };
        let min = self.min.map_or(f64::MIN, |min| edge(min, min.exclusive));
        let max = self.max.map_or(f64::MAX, |max| edge(max, !max.exclusive));
        if self.steps.is_empty() { (min, max) } else { (0.0, 0.0) }
    }

    pub(crate) fn contains(&self, number: Number) -> bool {
        let holds = |limit: &Option<Limit>, side| match limit {
            None => true,
            Some(limit) => match number.partial_cmp(&limit.value) {
                Some(Ordering::Equal) => !limit.exclusive,
                order => order == Some(side),
            },
        };
        holds(&self.min, Ordering::Greater)
            && holds(&self.max, Ordering::Less)
            && self.steps.iter().all(|step| number.is_multiple_of(*step))
    }
}

/// Continues "expected a number".
impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut demands = Vec::new();
        if let (Some(min), Some(max)) = (self.min, self.max)
            && !(min.exclusive || max.exclusive)
        {
            demands.push(format!("from {} to {}", min.value, max.value));
        } else {
            let sides = [(self.min, "above", "of at least"), (self.max, "below", "of at most")];
            for (limit, exclusive, inclusive) in sides {
                let Some(limit) = limit else { continue };
                let words = if limit.exclusive { exclusive } else { inclusive };
                demands.push(format!("{words} {}", limit.value));
            }
        }
        demands.extend(self.steps.iter().map(|step| format!("in steps of {step}")));
        f.write_str(&demands.join(" and "))
    }
}
