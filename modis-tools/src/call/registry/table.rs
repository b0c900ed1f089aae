//! Tools in their order, found by either of their names.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use super::RegistryError;
use super::live::Following;
use crate::io::names::{matches, suggestion};
use crate::{AnyTool, DefinitionError, Tool};

#[derive(Clone, Default)]
pub(super) struct Table {
    tools: Vec<AnyTool>,
    positions: HashMap<Box<str>, Place, BuildHasherDefault<NameHasher>>,
    pub(super) following: Following,
}

#[derive(Clone, Copy)]
struct Place {
    at: usize,
    is_alias: bool,
}

impl Table {
    #[inline]
    pub(super) fn tools(&self) -> &[AnyTool] {
        &self.tools
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.tools.iter().map(|tool| tool.definition().name())
    }

    #[inline]
    pub(super) fn position(&self, name: &str) -> Option<usize> {
        self.positions.get(name).map(|place| place.at)
    }

    /// The tool, and whether `name` is only its portable name.
    #[inline]
    pub(super) fn find(&self, name: &str) -> Option<(&AnyTool, bool)> {
        self.positions.get(name).map(|place| (&self.tools[place.at], place.is_alias))
    }

    pub(super) fn push(&mut self, tool: AnyTool) -> Result<(), RegistryError> {
        self.admit(&tool, self.tools.len())?;
        self.tools.push(tool);
        self.index(self.tools.len() - 1);
        Ok(())
    }

    pub(super) fn set(&mut self, at: usize, tool: AnyTool) -> Result<(), RegistryError> {
        self.admit(&tool, at)?;
        self.tools[at] = tool;
        self.reindex();
        Ok(())
    }

    pub(super) fn remove(&mut self, at: usize) -> AnyTool {
        let tool = self.tools.remove(at);
        self.reindex();
        tool
    }

    pub(super) fn truncate(&mut self, count: usize) {
        self.tools.truncate(count);
        self.reindex();
    }

    pub(super) fn subset(
        &self,
        patterns: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self, RegistryError> {
        let mut wanted = vec![false; self.tools.len()];
        for pattern in patterns {
            let pattern = pattern.as_ref();
            let mut matching =
                self.positions.iter().filter(|(name, _)| matches(pattern, name)).peekable();
            matching.peek().ok_or_else(|| self.unknown(pattern))?;
            matching.for_each(|(_, place)| wanted[place.at] = true);
        }
        let tools = self.tools.iter().zip(wanted).filter(|(_, wanted)| *wanted);
        let mut subset =
            Self { tools: tools.map(|(tool, _)| tool.clone()).collect(), ..Self::default() };
        subset.reindex();
        Ok(subset)
    }

    pub(super) fn unknown(&self, name: &str) -> RegistryError {
        RegistryError::Unknown { name: name.to_owned(), suggestion: suggestion(name, self.names()) }
    }

    /// Checks that a tool may stand at this position.
    fn admit(&self, tool: &AnyTool, at: usize) -> Result<(), RegistryError> {
        let definition = tool.definition();
        definition.check()?;
        let (name, portable_name) = (definition.name().to_owned(), definition.portable_name());
        if let Some(taken) = self.position(portable_name).filter(|taken| *taken != at) {
            return Err(match self.tools[taken].definition().name().to_owned() {
                other if other == name => RegistryError::Duplicate { name },
                other => {
                    RegistryError::Clash { name, other, portable_name: portable_name.to_owned() }
                }
            });
        }
        if let Some(reason) = definition.rules().external.why_unenforced() {
            if !definition.is_imported() {
                return Err(DefinitionError { tool: name, reason: reason.to_owned() }.into());
            }
            tracing::debug!(tool = name, reason, "part of a schema is left to its server");
        }
        Ok(())
    }

    fn index(&mut self, at: usize) {
        let definition = self.tools[at].definition();
        self.positions.insert(definition.portable_name().into(), Place { at, is_alias: true });
        self.positions.insert(definition.name().into(), Place { at, is_alias: false });
    }

    fn reindex(&mut self) {
        self.positions.clear();
        (0..self.tools.len()).for_each(|at| self.index(at));
    }
}

/// A multiply for each eight bytes. Only the host inserts, so there are no collisions to resist,
/// and the default hasher would slow a small call.
#[derive(Default)]
struct NameHasher(u64);

impl NameHasher {
    #[inline]
    fn mix(&mut self, word: u64) {
        let product = u128::from(self.0 ^ word) * 0x9e37_79b9_7f4a_7c15;
        self.0 = product as u64 ^ (product >> 64) as u64;
    }
}

impl Hasher for NameHasher {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks();
        words.iter().for_each(|word| self.mix(u64::from_le_bytes(*word)));
        self.mix(match bytes.last_chunk() {
            Some(last) => u64::from_le_bytes(*last),
            None => rest.iter().fold(0, |word, byte| word << 8 | u64::from(*byte)),
        });
    }

    /// The end mark of a string, which adds nothing when there is only one.
    #[inline]
    fn write_u8(&mut self, _: u8) {}

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}
