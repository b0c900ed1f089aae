//! The coding tools and file search, called as a model would call them.

mod confinement;
mod edit;
mod encodings;
mod file_search;
mod group;
mod limits;
mod lookalikes;
mod patch;
mod project;
mod properties;
mod read;
mod recovery;
mod search;
mod writing;
