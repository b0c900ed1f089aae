//! The record of which rules a skill breaks.

/// What was odd about one skill.
#[derive(Clone, Debug, Default)]
pub(super) struct Findings {
    /// What its author should hear of in any mode.
    pub(super) warnings: Vec<String>,
    /// What strict mode skips it for.
    pub(super) breaches: Vec<String>,
}

impl Findings {
    /// Allowed by the specification, but probably not what was meant.
    pub(super) fn warn(&mut self, message: impl Into<String>) {
        self.warnings.push(message.into());
    }

    pub(super) fn breach(&mut self, message: impl Into<String>) {
        let message = message.into();
        self.breaches.push(message.clone());
        self.warn(message);
    }

    /// A breach that leaves no doubt about the skill's meaning, such as a byte order mark.
    pub(super) fn quiet_breach(&mut self, message: impl Into<String>) {
        self.breaches.push(message.into());
    }
}
