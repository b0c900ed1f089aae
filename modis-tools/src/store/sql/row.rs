//! Values on their way to and from a database.

use crate::store::StoreError;
use crate::store::backend::{Piece, TaskRecord};

/// A record's columns, in the order that [`Row::task`] reads them, but for the last: `packed_run`.
pub(super) const COLUMNS: &str =
    "id, owner, context_id, message_id, state, status_time, revision, holder, takeovers, content";

/// No column is nullable, so these are all the values there are.
pub(super) enum Cell {
    Integer(i64),
    Text(String),
}

impl Cell {
    /// A piece's position, id, parent and body.
    pub(super) fn of(piece: &Piece) -> [Self; 4] {
        let Piece { id, parent, position, body } = piece;
        [(*position).into(), id.as_str().into(), parent.as_str().into(), body.as_str().into()]
    }
}

impl From<i64> for Cell {
    fn from(number: i64) -> Self {
        Self::Integer(number)
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

/// A row of a result, which is read from left to right.
pub(super) struct Row(std::vec::IntoIter<Cell>);

impl FromIterator<Cell> for Row {
    fn from_iter<I: IntoIterator<Item = Cell>>(cells: I) -> Self {
        Self(Vec::from_iter(cells).into_iter())
    }
}

impl Row {
    pub(super) fn integer(&mut self) -> Result<i64, StoreError> {
        match self.0.next() {
            Some(Cell::Integer(number)) => Ok(number),
            _ => Err(StoreError::failed("a column that should hold an integer does not")),
        }
    }

    pub(super) fn text(&mut self) -> Result<String, StoreError> {
        match self.0.next() {
            Some(Cell::Text(text)) => Ok(text),
            _ => Err(StoreError::failed("a column that should hold text does not")),
        }
    }

    pub(super) fn piece(mut self) -> Result<Piece, StoreError> {
        Ok(Piece {
            position: self.integer()?,
            id: self.text()?,
            parent: self.text()?,
            body: self.text()?,
        })
    }

    pub(super) fn task(mut self) -> Result<TaskRecord, StoreError> {
        Ok(TaskRecord {
            id: self.text()?,
            owner: self.text()?,
            context_id: self.text()?,
            message_id: self.text()?,
            state: serde_json::from_value(self.text()?.into()).map_err(StoreError::failed)?,
            status_time: self.integer()?,
            revision: self.integer()?,
            holder: self.text()?,
            takeovers: self.integer()?,
            content: self.text()?,
            run: self.text()?,
        })
    }
}
