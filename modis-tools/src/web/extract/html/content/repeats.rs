//! Finds the copies that a page holds for other screen sizes, and for carousels that loop.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use super::weight::{Weights, ends_a_line};
use crate::web::extract::html::tree::Node;

/// A shorter block may well be true of two things, such as a feature of two price plans.
const MIN_DISTANT: usize = 150;
/// A shorter block may be a value that the next one happens to share.
const MIN_ADJACENT: usize = 10;
/// What comes more often is meant to, as in a log or a refrain.
const MAX_COPIES: usize = 3;

/// The blocks whose text is that of an earlier one. `shown` is in document order.
pub(super) fn find<'a>(shown: &[Node<'a>], weights: &Weights, slots: usize) -> Vec<Node<'a>> {
    let (hasher, mut hashes) = (RandomState::new(), vec![0_u64; slots]);
    for &node in shown.iter().rev().filter(|&&node| weights[node].total() > 0) {
        let own =
            node.text().map_or(hashes[node.index()], |text| hasher.hash_one(text.trim_ascii()));
        hashes[node.index()] = own;
        if let Some(parent) = node.parent() {
            let sum = &mut hashes[parent.index()];
            *sum = sum.rotate_left(7).wrapping_add(own);
        }
    }
    // For each hash, where in the text its last block ends and how many there are.
    let (mut known, mut position, mut copies) = (HashMap::new(), 0, Vec::new());
    for &node in shown {
        let (weight, length) = (weights[node], weights[node].total());
        if node.text().is_some() {
            position += length;
        } else if length >= MIN_ADJACENT && ends_a_line(node) && !weight.has_table {
            let (end, count) = known.entry(hashes[node.index()]).or_insert((position + length, 1));
            // One that ends later is this block, or a wrapper of it.
            if *end <= position {
                let is_copy = (*end == position || length >= MIN_DISTANT) && !is_a_value(node);
                copies.extend(is_copy.then_some(node));
                (*end, *count) = (position + length, *count + 1);
            }
        }
    }
    copies.retain(|node| known[&hashes[node.index()]].1 <= MAX_COPIES);
    copies
}

/// Whether `node` has a meaning by its place, as a cell has, even if it says what another does.
fn is_a_value(node: Node) -> bool {
    let is_cell = |node: Node| {
        matches!(node.name(), "dd" | "tr") || matches!(node.attribute("role"), Some("row" | "cell"))
    };
    is_cell(node) || node.ancestors().any(is_cell)
}
