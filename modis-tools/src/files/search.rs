//! Finding files by name and lines by content.

use std::io;
use std::path::Path;

use cap_std::fs::{Dir, File};
use globset::{GlobBuilder, GlobSet};
use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{Searcher, SearcherBuilder, sinks};
use memchr::memmem::Finder;

use super::excerpt::excerpt;
use super::gaps::{Seen, glob_advice};
use super::pattern::{required_text, with_decomposed_letters};
use super::root::Location;
use super::stream::{Buffers, Opened, TextStream};
use super::walk::{Found, Walk};
use super::{FileError, IsCancelled, Root};
use crate::io::confined::open_regular;
use crate::io::encoding::NotText;

const MAX_PATTERN_BYTES: usize = 10_000;
const MAX_COMPILED_BYTES: usize = 16 << 20;
const MAX_LINE_BYTES: usize = 64 << 20;
const NO_FILE_SELECTED: &str = "No file was selected, so no text was searched.";

/// Which files to look at, and how many results to return.
pub(crate) struct Search<'a> {
    pub(crate) root: &'a Root,
    /// A folder or a file.
    pub(crate) start: Location,
    pub(crate) glob: Option<Glob>,
    /// Lower case, with the dot. Empty allows every file.
    pub(crate) extensions: &'a [String],
    /// How many levels of folders below the start are entered.
    pub(crate) max_depth: usize,
    pub(crate) skips_hidden: bool,
    pub(crate) limit: usize,
    pub(crate) is_cancelled: IsCancelled<'a>,
}

/// A pattern for paths below a search's start. One without a slash is about the name alone.
pub(crate) struct Glob {
    given: String,
    matcher: GlobSet,
    is_for_name: bool,
    is_negated: bool,
}

/// Which lines to look for, and how many of them to take from one file.
pub(crate) struct Query<'a> {
    pub(crate) pattern: &'a str,
    /// Plain text in any case, or else a regular expression.
    pub(crate) is_plain: bool,
    pub(crate) max_per_file: usize,
    pub(crate) max_file_bytes: u64,
    /// A longer line is shortened to the part around the match.
    pub(crate) shown_bytes: usize,
}

pub(crate) struct MatchedLine {
    pub(crate) location: Location,
    pub(crate) number: u64,
    pub(crate) text: String,
}

impl<'a> Search<'a> {
    /// A search of every file under `path` that `glob` matches.
    pub(crate) fn new(
        root: &'a Root,
        path: Option<&str>,
        glob: Option<&str>,
        limit: usize,
        is_cancelled: IsCancelled<'a>,
    ) -> Result<Self, FileError> {
        let start = root.locate_existing(path.unwrap_or("."))?;
        let glob = glob.filter(|glob| !glob.is_empty());
        let glob = glob.map(|glob| Glob::new(glob, &root.absolute(&start))).transpose()?;
        let (extensions, max_depth, skips_hidden) = (&[], usize::MAX, false);
        Ok(Self { root, start, glob, extensions, max_depth, skips_hidden, limit, is_cancelled })
    }

    pub(crate) fn files(&self) -> Result<Found<Location>, FileError> {
        if self.start_file()?.is_some() {
            let is_wanted = self.wants(Path::new(self.start.name()));
            return Ok(Found::first(self.limit, is_wanted.then(|| self.start.clone())));
        }
        self.walk(None, || {
            |_: &Dir, path: &Path, found: &mut Vec<_>| {
                found.push(self.root.location_of(path));
                Ok(())
            }
        })
    }

    pub(crate) fn lines(&self, query: &Query) -> Result<Found<MatchedLine>, FileError> {
        let compiled = query.compile()?;
        if let Some(file) = self.start_file()? {
            return self.lines_of_start(file, Scanner::new(self, query, compiled));
        }
        self.walk(Some(NO_FILE_SELECTED), || {
            let mut scanner = Scanner::new(self, query, compiled.clone());
            move |dir: &Dir, path: &Path, found: &mut Vec<_>| {
                let (file, metadata) = open_regular(dir, path.file_name().unwrap_or_default())?;
                if metadata.len() > query.max_file_bytes {
                    return Err(io::Error::other(format!("over {} bytes", query.max_file_bytes)));
                }
                scanner.scan(file, path, found).map(drop)
            }
        })
    }

    /// A file that is asked for by name gets an error where a walk would pass over it.
    fn lines_of_start(
        &self,
        file: File,
        mut scanner: Scanner,
    ) -> Result<Found<MatchedLine>, FileError> {
        let mut found = Vec::new();
        if !self.wants(Path::new(self.start.name())) {
            return Ok(Found { remarks: vec![NO_FILE_SELECTED.into()], ..Found::first(0, found) });
        }
        let scanned = scanner.scan(file, &self.root.absolute(&self.start), &mut found);
        if let Some(what) = scanned.map_err(|error| FileError::io(&self.start, error))? {
            return Err(FileError::not_text(&self.start, what));
        }
        Ok(Found::first(self.limit, found))
    }

    /// The start, unless it is a folder.
    fn start_file(&self) -> Result<Option<File>, FileError> {
        match self.root.metadata(&self.start)? {
            Some(metadata) if metadata.is_dir() => Ok(None),
            _ => Ok(Some(self.root.open_file(&self.start)?.0)),
        }
    }

    fn wants(&self, path: &Path) -> bool {
        self.glob.as_ref().is_none_or(|glob| glob.matches(path))
            && has_allowed_extension(path, self.extensions)
    }

    /// `if_no_file` is the remark for a walk that visits none.
    fn walk<T: Send, V>(
        &self,
        if_no_file: Option<&str>,
        new_visitor: impl Fn() -> V + Sync,
    ) -> Result<Found<T>, FileError>
    where
        V: FnMut(&Dir, &Path, &mut Vec<T>) -> io::Result<()>,
    {
        let seen = Seen::default();
        let walk = Walk {
            root: self.root,
            start: self.root.absolute(&self.start),
            max_depth: self.max_depth,
            skips_hidden: self.skips_hidden,
            wants: &|path| self.wants(path),
            seen: &seen,
            limit: self.limit,
            is_cancelled: self.is_cancelled,
        };
        let mut found = walk.run(new_visitor)?;
        if !seen.selected.is_set() {
            let starts_at_root = self.start == Location::default();
            let advice =
                self.glob.as_ref().and_then(|glob| glob_advice(&glob.given, starts_at_root));
            found.remarks.extend(if_no_file.into_iter().chain(advice).map(String::from));
        }
        if found.items.is_empty() {
            found.remarks.extend(seen.skipped());
        }
        Ok(found)
    }
}

/// `extensions` are in lower case and have their dot. None at all allows everything.
pub(crate) fn has_allowed_extension(path: &Path, extensions: &[String]) -> bool {
    extensions.is_empty() || {
        let name = path.to_string_lossy().to_lowercase();
        extensions.iter().any(|extension| name.ends_with(extension))
    }
}

impl Glob {
    fn new(given: &str, start: &Path) -> Result<Self, FileError> {
        check_length(given)?;
        let (is_negated, pattern) =
            given.strip_prefix('!').map_or((false, given), |rest| (true, rest));
        let is_for_name = !pattern.contains('/');
        let below_start = Path::new(pattern).strip_prefix(start).ok().and_then(Path::to_str);
        let pattern = below_start.unwrap_or(pattern).trim_start_matches("./");
        if Path::new(pattern).has_root() || pattern.split('/').any(|part| part == "..") {
            return Err(FileError::Invalid(format!(
                "the glob {given} leaves the folder that is searched; give that folder as the path"
            )));
        }
        // A pattern that names a folder means the files in it.
        let pattern = if pattern.ends_with('/') { &format!("{pattern}**") } else { pattern };
        let glob = GlobBuilder::new(pattern).literal_separator(true).empty_alternates(true).build();
        let glob = glob.map_err(|error| FileError::Invalid(error.to_string()))?;
        // `Glob::compile_matcher` would panic on a pattern that is too complex; a set says so.
        let matcher =
            GlobSet::new([glob]).map_err(|error| FileError::Invalid(error.to_string()))?;
        Ok(Self { given: given.into(), matcher, is_for_name, is_negated })
    }

    fn matches(&self, path: &Path) -> bool {
        let name = path.file_name().filter(|_| self.is_for_name);
        self.matcher.is_match(name.map_or(path, Path::new)) != self.is_negated
    }
}

fn check_length(pattern: &str) -> Result<(), FileError> {
    if pattern.len() > MAX_PATTERN_BYTES {
        return Err(FileError::Invalid(format!("a pattern has at most {MAX_PATTERN_BYTES} bytes")));
    }
    Ok(())
}

#[derive(Clone)]
struct Compiled {
    matcher: RegexMatcher,
    required: Option<Finder<'static>>,
}

impl Query<'_> {
    fn compile(&self) -> Result<Compiled, FileError> {
        check_length(self.pattern)?;
        let regex = if self.is_plain { &regex_syntax::escape(self.pattern) } else { self.pattern };
        let regex = with_decomposed_letters(regex);
        let matcher = RegexMatcherBuilder::new()
            .case_insensitive(self.is_plain)
            .multi_line(true)
            .line_terminator(Some(b'\n'))
            .size_limit(MAX_COMPILED_BYTES)
            .build(&regex)
            .map_err(|error| FileError::Invalid(format!("the pattern is not usable: {error}")))?;
        // A plain query ignores case, so none of its text is required as it is written.
        let required = if self.is_plain { None } else { required_text(&regex) };
        Ok(Compiled { matcher, required })
    }
}

/// One thread's means of searching a file.
struct Scanner<'a> {
    search: &'a Search<'a>,
    query: &'a Query<'a>,
    compiled: Compiled,
    searcher: Searcher,
    buffers: Buffers,
}

impl<'a> Scanner<'a> {
    fn new(search: &'a Search, query: &'a Query, compiled: Compiled) -> Self {
        let mut builder = SearcherBuilder::new();
        let searcher = builder.bom_sniffing(false).heap_limit(Some(MAX_LINE_BYTES)).build();
        Self { search, query, compiled, searcher, buffers: Buffers::default() }
    }

    /// Adds the file's matches to `found`. If it is not text, returns what it is instead.
    fn scan(
        &mut self,
        file: File,
        path: &Path,
        found: &mut Vec<MatchedLine>,
    ) -> io::Result<Option<String>> {
        let mut stream =
            match TextStream::open(file, None, &mut self.buffers, self.search.is_cancelled)? {
                Opened::Text(stream) => stream,
                Opened::Media(media_type, _) => return Ok(Some(media_type.to_owned())),
                Opened::Binary => return Ok(Some(NotText::Binary.to_string())),
            };
        if !self.query.pattern.is_ascii() {
            stream.watch_validity();
        }
        let before = found.len();
        let Compiled { matcher, required } = &self.compiled;
        // One more than the limit shows that the list was cut.
        let enough = found.len() + self.query.max_per_file.min(self.search.limit + 1);
        let sink = sinks::Bytes(|number, line| {
            let line = line.strip_suffix(b"\n").unwrap_or(line);
            let focus = matcher.find(line).ok().flatten().map_or(0, |span| span.start());
            let text = excerpt(line, focus, self.query.shown_bytes);
            found.push(MatchedLine { location: self.search.root.location_of(path), number, text });
            Ok(found.len() < enough)
        });
        match stream.whole_text() {
            Some(text) if required.as_ref().is_some_and(|part| part.find(text).is_none()) => {}
            Some(text) => self.searcher.search_slice(matcher, text, sink)?,
            None => self.searcher.search_reader(matcher, &mut stream, sink)?,
        }
        if found.len() == before && stream.has_invalid_bytes() {
            return Err(io::Error::other(
                "not UTF-8, so only a pattern in ASCII can be searched for",
            ));
        }
        Ok(None)
    }
}
