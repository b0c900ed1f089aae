//! Visits the files under a folder in parallel, and keeps the first results in path order.
//!
//! The `ignore` crate's own walker opens everything by path, so a folder swapped for a link
//! would lead it out of the root. This one goes from handle to handle. Its threads always take
//! the job with the smallest path, which lets the walk end soon after the limit is reached and
//! still give the same answer every time.

use std::collections::BTreeMap;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use cap_fs_ext::DirExt;
use cap_std::fs::{Dir, FileType};

use super::gaps::Seen;
use super::ignore_rules::IgnoreRules;
use super::{FileError, IsCancelled, Root};
use crate::io::lock;

const MAX_THREADS: usize = 12;
/// Files are handed out in runs, so that threads share a large folder but seldom meet at the lock.
const FILES_PER_JOB: usize = 16;

pub(super) struct Walk<'a> {
    pub(super) root: &'a Root,
    /// The folder's absolute path.
    pub(super) start: PathBuf,
    /// How many levels of folders below the start are entered.
    pub(super) max_depth: usize,
    pub(super) skips_hidden: bool,
    /// Whether to visit the file at this path, which is relative to the start.
    pub(super) wants: &'a (dyn Fn(&Path) -> bool + Sync),
    pub(super) seen: &'a Seen,
    pub(super) limit: usize,
    pub(super) is_cancelled: IsCancelled<'a>,
}

/// The first results of a search, in path order.
pub(crate) struct Found<T> {
    pub(crate) items: Vec<T>,
    /// Whether there are more than the limit let through.
    pub(crate) is_cut: bool,
    /// The files and folders that could not be read, each with the reason.
    pub(crate) unread: Vec<String>,
    /// If there are no items, sentences on why there may be some all the same.
    pub(crate) remarks: Vec<String>,
}

impl<T> Found<T> {
    pub(super) fn first(limit: usize, items: impl IntoIterator<Item = T>) -> Self {
        let mut rest = items.into_iter();
        let items = rest.by_ref().take(limit).collect();
        Self { items, is_cut: rest.next().is_some(), unread: Vec::new(), remarks: Vec::new() }
    }
}

enum Job {
    Folder { parent: Arc<Dir>, rules: IgnoreRules, depth: usize },
    Files { dir: Arc<Dir>, paths: Vec<PathBuf> },
}

/// Jobs and results are filed under their first absolute path.
struct State<T> {
    jobs: BTreeMap<PathBuf, Job>,
    busy_threads: usize,
    idle_threads: usize,
    results: BTreeMap<PathBuf, Vec<T>>,
    result_count: usize,
    unread: Vec<(PathBuf, io::Error)>,
}

/// What one job came to.
struct Outcome<T> {
    jobs: Vec<(PathBuf, Job)>,
    results: Vec<T>,
    unread: Vec<(PathBuf, io::Error)>,
}

impl Walk<'_> {
    /// Each thread gets a visitor from `new_visitor`. It is given a file's folder and absolute
    /// path, and adds its results to the list.
    pub(super) fn run<T: Send, V>(
        &self,
        new_visitor: impl Fn() -> V + Sync,
    ) -> Result<Found<T>, FileError>
    where
        V: FnMut(&Dir, &Path, &mut Vec<T>) -> io::Result<()>,
    {
        let start = self.root.location_of(&self.start);
        let rules = IgnoreRules::above(&self.start, self.root.path());
        let jobs = (self.root.open_folder(start.as_path()))
            .and_then(|dir| self.list(dir, &self.start, rules, 0))
            .map_err(|error| FileError::io(start, error))?;
        let (state, changed) = (Mutex::new(State::new(jobs)), Condvar::new());
        let work = || self.work(&state, &changed, new_visitor());
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
        std::thread::scope(|scope| {
            for _ in 1..threads {
                // Where no thread can be had, this one does all the work.
                let _ = std::thread::Builder::new().spawn_scoped(scope, work);
            }
            work();
        });
        if (self.is_cancelled)() {
            return Err(FileError::Cancelled);
        }
        Ok(self.finish(state.into_inner().unwrap_or_else(PoisonError::into_inner)))
    }

    fn work<T>(
        &self,
        shared: &Mutex<State<T>>,
        changed: &Condvar,
        mut visit: impl FnMut(&Dir, &Path, &mut Vec<T>) -> io::Result<()>,
    ) {
        let mut state = lock(shared);
        loop {
            let Some((path, job)) = state.jobs.pop_first() else {
                if state.busy_threads == 0 {
                    return;
                }
                state.idle_threads += 1;
                state = changed.wait(state).unwrap_or_else(PoisonError::into_inner);
                state.idle_threads -= 1;
                continue;
            };
            if state.is_beyond(&path, self.limit) || (self.is_cancelled)() {
                state.jobs.clear();
                continue;
            }
            state.busy_threads += 1;
            drop(state);
            // The other threads would wait for ever on one that panicked while counted as busy.
            let outcome = catch_unwind(AssertUnwindSafe(|| self.perform(&path, job, &mut visit)));
            state = lock(shared);
            state.busy_threads -= 1;
            if state.idle_threads > 0 {
                changed.notify_all();
            }
            state.record(path, outcome.unwrap_or_else(|panic| resume_unwind(panic)), self.limit);
        }
    }

    fn perform<T>(
        &self,
        path: &Path,
        job: Job,
        visit: &mut impl FnMut(&Dir, &Path, &mut Vec<T>) -> io::Result<()>,
    ) -> Outcome<T> {
        let mut outcome = Outcome { jobs: Vec::new(), results: Vec::new(), unread: Vec::new() };
        match job {
            Job::Folder { parent, rules, depth } => {
                let dir = parent.open_dir_nofollow(path.file_name().unwrap_or_default());
                match dir.and_then(|dir| self.list(dir, path, rules, depth)) {
                    Ok(jobs) => outcome.jobs = jobs,
                    Err(error) => outcome.unread.push((path.to_owned(), error)),
                }
            }
            Job::Files { dir, paths } => {
                for path in paths {
                    if outcome.results.len() > self.limit {
                        break;
                    } else if let Err(error) = visit(&dir, &path, &mut outcome.results) {
                        outcome.unread.push((path, error));
                    }
                }
            }
        }
        outcome
    }

    /// The jobs that a folder holds. Links, pipes and devices make none.
    fn list(
        &self,
        dir: Dir,
        folder: &Path,
        rules: IgnoreRules,
        depth: usize,
    ) -> io::Result<Vec<(PathBuf, Job)>> {
        let mut entries = Vec::new();
        for entry in dir.entries()? {
            let entry = entry?;
            let kind = match entry.file_type()? {
                // Some file systems leave the type out of their listings.
                kind if kind == FileType::unknown() => entry.metadata()?.file_type(),
                kind => kind,
            };
            entries.push((entry.file_name(), kind));
        }
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let rules = rules.within(&dir, folder, |name| entries.iter().any(|entry| entry.0 == name));
        let below_start = folder.strip_prefix(&self.start).unwrap_or(folder);
        let dir = Arc::new(dir);
        let mut jobs = Vec::new();
        for (name, kind) in entries {
            let is_wanted =
                kind.is_dir() || (kind.is_file() && (self.wants)(&below_start.join(&name)));
            if !is_wanted || name == ".git" {
                continue;
            }
            let path = folder.join(name);
            if !self.admits(&path, kind.is_dir(), &rules, depth) {
                continue;
            } else if kind.is_file() {
                self.seen.selected.set();
            }
            match jobs.last_mut() {
                _ if kind.is_dir() => {
                    let (parent, rules) = (dir.clone(), rules.clone());
                    jobs.push((path, Job::Folder { parent, rules, depth: depth + 1 }));
                }
                Some((_, Job::Files { paths, .. })) if paths.len() < FILES_PER_JOB => {
                    paths.push(path);
                }
                _ => jobs.push((path.clone(), Job::Files { dir: dir.clone(), paths: vec![path] })),
            }
        }
        Ok(jobs)
    }

    /// Whether to visit or enter what is at `path`. If not, the reason is noted.
    fn admits(&self, path: &Path, is_folder: bool, rules: &IgnoreRules, depth: usize) -> bool {
        let name = path.file_name().unwrap_or_default();
        let reason = if name == "node_modules" || rules.ignores(path, is_folder) {
            &self.seen.ignored
        } else if self.skips_hidden && name.as_encoded_bytes().starts_with(b".") {
            &self.seen.hidden
        } else if is_folder && depth >= self.max_depth {
            &self.seen.too_deep
        } else {
            return self.root.may_read(path);
        };
        reason.set();
        false
    }

    fn finish<T>(&self, mut state: State<T>) -> Found<T> {
        // Whether a job beyond the limit was reached is a matter of timing.
        let mut unread = std::mem::take(&mut state.unread);
        unread.retain(|(path, _)| !state.is_beyond(path, self.limit));
        unread.sort_by(|a, b| a.0.cmp(&b.0));
        let describe =
            |(path, error): (PathBuf, _)| format!("{} ({error})", self.root.location_of(&path));
        let unread = unread.into_iter().map(describe).collect();
        Found { unread, ..Found::first(self.limit, state.results.into_values().flatten()) }
    }
}

impl<T> State<T> {
    fn new(jobs: Vec<(PathBuf, Job)>) -> Self {
        Self {
            jobs: jobs.into_iter().collect(),
            busy_threads: 0,
            idle_threads: 0,
            results: BTreeMap::new(),
            result_count: 0,
            unread: Vec::new(),
        }
    }

    /// Whether more than `limit` results come before `path`.
    fn is_beyond(&self, path: &Path, limit: usize) -> bool {
        self.result_count > limit && self.results.keys().next_back().is_some_and(|last| last < path)
    }

    fn record(&mut self, path: PathBuf, outcome: Outcome<T>, limit: usize) {
        self.jobs.extend(outcome.jobs);
        self.unread.extend(outcome.unread);
        if !outcome.results.is_empty() {
            self.result_count += outcome.results.len();
            self.results.insert(path, outcome.results);
        }
        while let Some(last) = self.results.last_entry()
            && self.result_count - last.get().len() > limit
        {
            self.result_count -= last.remove().len();
        }
    }
}
