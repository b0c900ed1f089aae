//! The skills tools.
