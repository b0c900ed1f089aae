//! Places in a response. Unlike `Value::pointer`, these allocate nothing.

use serde_json::Value;

/// Keys, and `0` for a list's first item.
pub(super) type Path = &'static [&'static str];

pub(super) fn at(value: &Value, path: Path) -> Option<&Value> {
    path.iter().try_fold(value, |it, &key| if key == "0" { it.get(0) } else { it.get(key) })
}

#[cfg(feature = "agent")]
pub(super) fn at_mut(value: &mut Value, path: Path) -> Option<&mut Value> {
    path.iter().try_fold(value, |it, &key| if key == "0" { it.get_mut(0) } else { it.get_mut(key) })
}
