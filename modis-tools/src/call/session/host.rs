//! What the host has put in a session, and what a suspended call remembers of that.

use std::any::{Any, TypeId, type_name};
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// Whom a conversation is for, and the values that its tools are given.
#[derive(Clone, Default)]
pub(super) struct Host {
    pub(super) owner: Option<String>,
    /// Whether this is a registry's default session, which is nobody's in particular.
    pub(super) is_default: bool,
    values: HashMap<TypeId, HostValue>,
}

#[derive(Clone)]
struct HostValue {
    value: Arc<dyn Any + Send + Sync>,
    type_name: &'static str,
    /// Whether it was inserted in a default session. A fork's copy still was.
    is_default: bool,
}

/// What a session must have to resume a call. Values cannot be stored, so this names their types.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Needs {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) owner: Option<String>,
    /// Those of the conversation's own, for which a registry's are no substitute.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    values: BTreeSet<String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    defaults: BTreeSet<String>,
}

impl Needs {
    pub(super) fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl Host {
    pub(super) fn insert<T: Send + Sync + 'static>(
        &mut self,
        value: T,
    ) -> Option<impl Sized + use<T>> {
        let (value, is_default) = (Arc::new(value), self.is_default);
        self.values
            .insert(TypeId::of::<T>(), HostValue { value, type_name: type_name::<T>(), is_default })
    }

    pub(super) fn get<T: Send + Sync + 'static>(&self) -> Option<Arc<T>> {
        self.values.get(&TypeId::of::<T>())?.value.clone().downcast().ok()
    }

    pub(super) fn forked(&self) -> Self {
        Self { is_default: false, ..self.clone() }
    }

    pub(super) fn needs(&self) -> Needs {
        let names = |is_default| {
            let values = self.values.values().filter(|value| value.is_default == is_default);
            values.map(|value| without_paths(value.type_name)).collect()
        };
        Needs { owner: self.owner.clone(), values: names(false), defaults: names(true) }
    }

    /// Why a call with these needs must not go on here. It names no owner: a model may read it.
    pub(super) fn lacks(&self, needs: &Needs) -> Option<String> {
        let has = self.needs();
        if needs.owner.is_some() && needs.owner != has.owner {
            return Some("it was suspended for another owner than this session has".to_owned());
        }
        let mut defaults = needs.defaults.difference(&has.defaults);
        let missing = (needs.values.difference(&has.values).next())
            .or_else(|| defaults.find(|name| !has.values.contains(*name)))?;
        Some(format!(
            "it was suspended in a session with a `{missing}`, and the host gave this session none"
        ))
    }
}

/// `Arc<User>` for `alloc::sync::Arc<shop::User>`, so that moving a type leaves stored calls usable.
pub(crate) fn without_paths(type_name: &str) -> String {
    let words = type_name.split_inclusive(|c: char| "<>,;&()[] ".contains(c));
    words.filter_map(|word| word.rsplit("::").next()).collect()
}
