//! A conversation's runs, stored without repeating one another.
//!
//! A run is a JSON object whose lists, such as its messages, mostly repeat those of the run before.
//! The lists are kept in a chain of [`Piece`]s that never change, each with only the items that its
//! parent lacks. A task's row has the rest of the run, and the items that no piece has yet. Nothing
//! here knows a run's fields, and a whole run is a valid row too. Large objects that seldom change,
//! such as one with a summary, are kept in the pieces as well.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::StoreError;
use super::backend::{Backend, Piece, TaskRecord};

/// The field that says what an object's lists leave out. It stands beside them, so that a stored
/// message lies no deeper than it does in its run.
const LINK: &str = "$continues";

/// More than this is not left in a row, where each step would write it again.
pub(crate) const MAX_LOOSE_BYTES: usize = 8 << 10;

/// A smaller object is not worth sharing.
const MIN_SHARED_BYTES: usize = 256;

type Object = Map<String, Value>;
type Fields<'a> = BTreeMap<&'a str, &'a Value>;

/// A conversation's lists as they are at one piece. The default is the start of every chain.
#[derive(Default)]
pub(crate) struct History {
    piece: String,
    position: i64,
    lists: BTreeMap<String, Vec<Value>>,
    objects: Object,
    bytes: usize,
}

#[derive(Default, Serialize, Deserialize)]
struct Link {
    piece: String,
    position: i64,
    lists: BTreeMap<String, Shared>,
    /// The objects that are as that piece has them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    same: Vec<String>,
}

/// What a list shares with the one of its name in the piece before.
#[derive(Serialize, Deserialize)]
struct Shared {
    /// It has this many of that list's first items.
    kept: usize,
    /// Where its own items stand among those, as in a sorted list. Its others follow them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    among: Vec<usize>,
}

/// A run as it is stored.
pub(crate) struct Packed {
    /// For [`TaskRecord::run`].
    pub(crate) row: String,
    pub(crate) cut: Option<Cut>,
}

/// A piece to store with a row, and then to [add](History::add) to the history.
pub(crate) struct Cut {
    pub(crate) piece: Piece,
    /// Its body as it was written. Reading that back could change a number's last digit.
    read: (Object, Link),
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum ReadError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("a part of its conversation is missing")]
    Incomplete,
    #[error(transparent)]
    Malformed(#[from] serde_json::Error),
}

impl History {
    /// The size of the JSON that it was made from.
    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    /// Leaves out of a run what this history has. Its new items become a piece if they are large, or
    /// if `is_cut` asks for it. A long list may be given `apart` from the run, to spare a copy.
    pub(crate) fn pack<'a>(
        &self,
        run: &'a Object,
        apart: Option<(&'a str, &'a [Value])>,
        is_cut: bool,
    ) -> Packed {
        let (mut lists, mut rest) = (BTreeMap::from_iter(apart), Fields::new());
        let mut link =
            Link { piece: self.piece.clone(), position: self.position, ..Link::default() };
        for (name, value) in run {
            match value {
                Value::Array(items) => drop(lists.insert(name, items)),
                same if self.objects.get(name) == Some(same) => link.same.push(name.clone()),
                other => drop(rest.insert(name, other)),
            }
        }
        let mut added = BTreeMap::new();
        for (&name, items) in &lists {
            let (shared, own) = compare(self.lists.get(name).map_or(&[], Vec::as_slice), items);
            link.lists.extend((shared.kept > 0).then(|| (name.to_owned(), shared)));
            added.insert(name, own);
        }
        let with =
            |rest| Written { lists: &added, rest, link: (self.position > 0).then_some(&link) };
        let nothing = Fields::new();
        if added.values().all(Vec::is_empty)
            || !is_cut && text(&with(&nothing)).len() <= MAX_LOOSE_BYTES
        {
            return Packed { row: text(&with(&rest)), cut: None };
        }
        // Not in the middle of a run, where they are still changing.
        let is_shared =
            |value: &Value| is_cut && value.is_object() && text(value).len() >= MIN_SHARED_BYTES;
        let (objects, rest): (Fields<'_>, Fields<'_>) =
            rest.iter().partition(|(_, value)| is_shared(value));
        let (id, parent, position) = (a2a::new_task_id(), self.piece.clone(), self.position + 1);
        let piece = Piece { id, parent, position, body: text(&with(&objects)) };

        let filled = lists.iter().filter(|(_, items)| !items.is_empty());
        let whole = |items: &[Value]| Shared { kept: items.len(), among: Vec::new() };
        let next = Link {
            piece: piece.id.clone(),
            position,
            lists: filled.map(|(name, items)| (name.to_string(), whole(items))).collect(),
            same: link
                .same
                .iter()
                .cloned()
                .chain(objects.keys().map(|it| it.to_string()))
                .collect(),
        };
        let emptied = lists.keys().map(|name| (*name, Vec::new())).collect();
        let row = text(&Written { lists: &emptied, rest: &rest, link: Some(&next) });
        let lists = added.into_iter().map(|(name, own)| (name, own.into_iter().cloned().collect()));
        let objects = objects.into_iter().map(|(name, object)| (name, object.clone()));
        let fields = lists.chain(objects).map(|(name, value)| (name.to_owned(), value)).collect();
        Packed { row, cut: Some(Cut { piece, read: (fields, link) }) }
    }

    /// Moves on to a piece that follows this history's. One that does not fit leaves it empty.
    pub(crate) fn add(&mut self, cut: Cut) -> Result<(), ReadError> {
        let Cut { piece, read: (mut fields, link) } = cut;
        let Self { mut lists, objects, bytes, .. } = std::mem::take(self);
        complete(&mut fields, link, |name| lists.remove(name), &objects)?;
        for (name, value) in fields {
            match value {
                Value::Array(items) => drop(self.lists.insert(name, items)),
                object => drop(self.objects.insert(name, object)),
            }
        }
        (self.piece, self.position) = (piece.id, piece.position);
        self.bytes = bytes + piece.body.len();
        Ok(())
    }

    /// The whole run of a task. This history moves to the piece that the task's row continues, and
    /// reads only the pieces that it lacks.
    pub(crate) async fn read(
        &mut self,
        store: &dyn Backend,
        task: &TaskRecord,
    ) -> Result<Value, ReadError> {
        let (mut run, link) = parse(&task.run)?;
        if !self.move_to(&link, store, task).await? {
            // It was on another branch, or further on.
            *self = Self::default();
            if !self.move_to(&link, store, task).await? {
                return Err(ReadError::Incomplete);
            }
        }
        complete(&mut run, link, |name| self.lists.get(name).cloned(), &self.objects)?;
        Ok(run.into())
    }

    /// Says whether the piece descends from this history's.
    async fn move_to(
        &mut self,
        link: &Link,
        store: &dyn Backend,
        task: &TaskRecord,
    ) -> Result<bool, ReadError> {
        if link.position <= self.position {
            return Ok(link.piece == self.piece);
        }
        let pieces = store.pieces(task, self.position + 1..=link.position).await?;
        let mut pieces: HashMap<_, _> = pieces.into_iter().map(|it| (it.id.clone(), it)).collect();
        let first = pieces.remove(&link.piece);
        let chain: Vec<_> = std::iter::successors(first, |it| pieces.remove(&it.parent)).collect();
        if chain.last().is_none_or(|oldest| oldest.parent != self.piece) {
            return Ok(false);
        }
        for piece in chain.into_iter().rev() {
            self.add(Cut { read: parse(&piece.body)?, piece })?;
        }
        Ok(true)
    }
}

/// A row or a piece, as it is written.
#[derive(Serialize)]
struct Written<'a> {
    #[serde(flatten)]
    lists: &'a BTreeMap<&'a str, Vec<&'a Value>>,
    #[serde(flatten)]
    rest: &'a Fields<'a>,
    #[serde(rename = "$continues", skip_serializing_if = "Option::is_none")]
    link: Option<&'a Link>,
}

fn text(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("it is made of JSON")
}

fn parse(text: &str) -> serde_json::Result<(Object, Link)> {
    let mut fields: Object = serde_json::from_str(text)?;
    let link = fields.remove(LINK).map(serde_json::from_value).transpose()?;
    Ok((fields, link.unwrap_or_default()))
}

/// What `new` shares with `old`, and its own items. After an item that was changed or removed,
/// nothing is shared.
fn compare<'a>(old: &[Value], new: &'a [Value]) -> (Shared, Vec<&'a Value>) {
    let (mut kept, mut end, mut places) = (0, 0, Vec::new());
    for (at, item) in new.iter().enumerate() {
        match old.get(kept) == Some(item) {
            true => (kept, end) = (kept + 1, at),
            false => places.push(at),
        }
    }
    let own = places.iter().map(|at| &new[*at]).collect();
    places.retain(|at| *at < end);
    (Shared { kept, among: places }, own)
}

/// Puts back what [`compare`] left out of each list, and the objects that have not changed.
fn complete(
    fields: &mut Object,
    link: Link,
    mut old: impl FnMut(&str) -> Option<Vec<Value>>,
    objects: &Object,
) -> Result<(), ReadError> {
    for name in link.same {
        let object = objects.get(&name).ok_or(ReadError::Incomplete)?;
        fields.insert(name, object.clone());
    }
    for (name, Shared { kept, among }) in link.lists {
        let items = old(&name).filter(|items| items.len() >= kept);
        let (Some(mut items), Some(Value::Array(list))) = (items, fields.get_mut(&name)) else {
            return Err(ReadError::Incomplete);
        };
        items.truncate(kept);
        let mut own = std::mem::take(list).into_iter();
        for at in among {
            let item = own.next().filter(|_| at <= items.len());
            items.insert(at, item.ok_or(ReadError::Incomplete)?);
        }
        items.extend(own);
        *list = items;
    }
    Ok(())
}
