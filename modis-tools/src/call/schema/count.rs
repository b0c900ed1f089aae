//! Limits on a number of characters, items or keys.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Count {
    pub(crate) min: usize,
    pub(crate) max: usize,
}

impl Count {
    const ANY: Self = Self { min: 0, max: usize::MAX };

    #[inline]
    pub(crate) fn holds(self, count: usize) -> bool {
        (self.min..=self.max).contains(&count)
    }

    #[inline]
    pub(super) fn holds_characters_of(self, text: &str) -> bool {
        self == Self::ANY || self.holds(text.chars().count())
    }
}

impl Default for Count {
    fn default() -> Self {
        Self::ANY
    }
}

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.min, self.max) {
            (min, max) if min == max => write!(f, "exactly {min}"),
            (0, max) => write!(f, "at most {max}"),
            (min, usize::MAX) => write!(f, "at least {min}"),
            (min, max) => write!(f, "{min} to {max}"),
        }
    }
}
