//! `${NAME}` and `${NAME:-default}` in what the host configured. Never for a model's text.

#[derive(Clone, Debug, thiserror::Error)]
#[error("the variable `{0}` is not set")]
pub(crate) struct UnsetVariable(String);

/// Replaces each variable by what `lookup` gives. Values are not expanded in turn.
pub(crate) fn expand(
    mut text: &str,
    mut lookup: impl FnMut(&str) -> Option<String>,
) -> Result<String, UnsetVariable> {
    let mut expanded = String::new();
    while let Some((before, rest)) = text.split_once("${")
        && let Some((inside, after)) = rest.split_once('}')
    {
        let value = match inside.split_once(":-") {
            Some((name, default)) => {
                lookup(name).filter(|value| !value.is_empty()).unwrap_or(default.into())
            }
            None => lookup(inside).ok_or_else(|| UnsetVariable(inside.to_owned()))?,
        };
        expanded.extend([before, &value]);
        text = after;
    }
    Ok(expanded + text)
}

/// The values that the host has given, ahead of the environment's.
#[derive(Clone, Default)]
pub(crate) struct Variables(std::collections::HashMap<String, String>);

impl Variables {
    pub(crate) fn set(&mut self, name: String, value: String) {
        self.0.insert(name, value);
    }

    /// Expands `text`, and shows `used` the name and value of each variable that it finds set.
    pub(crate) fn expand(
        &self,
        text: &str,
        mut used: impl FnMut(&str, &str),
    ) -> Result<String, UnsetVariable> {
        expand(text, |name| {
            let given = self.0.get(name.strip_prefix("env:").unwrap_or(name)).cloned();
            // A value read from a file often ends in a line break.
            let value = given.or_else(|| super::from_environment(name))?.trim().to_owned();
            used(name, &value);
            Some(value)
        })
    }
}
