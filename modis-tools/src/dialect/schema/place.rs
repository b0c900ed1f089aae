//! Where in a schema the rewriting is, for errors and for the depth limit.

/// The deepest nesting of subschemas that is rewritten.
const MAX_DEPTH: usize = 64;

/// A part of a schema that a provider cannot be given.
#[derive(Debug)]
pub(crate) struct Unfit {
    pub(crate) path: String,
    pub(crate) reason: String,
}

/// A path as a model would see it, such as `lines[].quantity`. The default is the root.
#[derive(Clone, Default)]
pub(super) struct Place {
    path: String,
    depth: usize,
}

impl Place {
    /// The top of a named definition.
    pub(super) fn definition(name: &str) -> Self {
        Self { path: format!("$defs.{name}"), depth: 1 }
    }

    /// The place of a subschema held by `keyword`, under `name` if the keyword names its subschemas.
    pub(super) fn child(&self, keyword: &str, name: &str) -> Result<Self, Unfit> {
        if self.depth >= MAX_DEPTH {
            return Err(self.unfit(format!("the schema is nested more than {MAX_DEPTH} deep")));
        }
        let dot = if self.path.is_empty() { "" } else { "." };
        let path = match keyword {
            "properties" => format!("{}{dot}{name}", self.path),
            "additionalProperties" | "patternProperties" => format!("{}{dot}*", self.path),
            "items" | "prefixItems" => format!("{}[]", self.path),
            _ => self.path.clone(),
        };
        Ok(Self { path, depth: self.depth + 1 })
    }

    pub(super) fn is_root(&self) -> bool {
        self.depth == 0
    }

    pub(super) fn unfit(&self, reason: impl Into<String>) -> Unfit {
        Unfit { path: self.path.clone(), reason: reason.into() }
    }
}
