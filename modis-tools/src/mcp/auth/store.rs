//! Where tokens are kept between runs.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;

use crate::io::{private, read, state};

const MAX_ENTRY_BYTES: usize = 1 << 20;
/// Longer than the requests of one refresh can take.
const LOCK_WAIT: Duration = Duration::from_secs(180);
const LOCK_PAUSE: Duration = Duration::from_millis(20);

/// Keeps what signing in to servers gave. The default is [`TokenFolder::default`].
///
/// A key stands for one server's tokens, or for its sign-in that has begun, and has only ASCII
/// letters, digits and `-`. An entry is a text of a few kilobytes, and a secret.
/// Whoever shares a store shares its sign-ins, so give each user their own.
pub trait TokenStore: Send + Sync + 'static {
    /// The entry under a key, if there is one.
    fn load(&self, key: &str) -> impl Future<Output = io::Result<Option<String>>> + Send;

    /// Sets the entry under a key, all at once.
    fn save(&self, key: &str, entry: &str) -> impl Future<Output = io::Result<()>> + Send;

    /// Removes the entry under a key, if there is one.
    fn remove(&self, key: &str) -> impl Future<Output = io::Result<()>> + Send;

    /// Keeps others from locking this key until the guard is dropped. A refresh token may work only
    /// once, so a store that several connections share needs this. The default locks nothing.
    fn lock(&self, key: &str) -> impl Future<Output = io::Result<Box<dyn Send>>> + Send {
        _ = key;
        async { Ok(Box::new(()) as Box<dyn Send>) }
    }
}

type Work<'a, T> = BoxFuture<'a, io::Result<T>>;

/// Any [`TokenStore`].
pub(in crate::mcp) trait Store: Send + Sync {
    fn load<'a>(&'a self, key: &'a str) -> Work<'a, Option<String>>;
    fn save<'a>(&'a self, key: &'a str, entry: &'a str) -> Work<'a, ()>;
    fn remove<'a>(&'a self, key: &'a str) -> Work<'a, ()>;
    fn lock<'a>(&'a self, key: &'a str) -> Work<'a, Box<dyn Send>>;
}

impl<S: TokenStore> Store for S {
    fn load<'a>(&'a self, key: &'a str) -> Work<'a, Option<String>> {
        Box::pin(TokenStore::load(self, key))
    }

    fn save<'a>(&'a self, key: &'a str, entry: &'a str) -> Work<'a, ()> {
        Box::pin(TokenStore::save(self, key, entry))
    }

    fn remove<'a>(&'a self, key: &'a str) -> Work<'a, ()> {
        Box::pin(TokenStore::remove(self, key))
    }

    fn lock<'a>(&'a self, key: &'a str) -> Work<'a, Box<dyn Send>> {
        Box::pin(TokenStore::lock(self, key))
    }
}

/// A folder with a file of tokens for each server, which several processes may share. Only its
/// owner can read the files, and the model's file tools and sandboxed commands cannot.
#[derive(Clone, Debug)]
pub struct TokenFolder(Option<PathBuf>);

impl TokenFolder {
    /// The folder at `path`, which is made when somebody first signs in.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        private::keep(&path);
        Self(Some(path))
    }

    async fn with_file<T: Send + 'static>(
        &self,
        name: String,
        work: impl FnOnce(&Path, &Path) -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        let homeless = io::Error::new(io::ErrorKind::NotFound, "there is no home folder");
        let folder = self.0.clone().ok_or(homeless)?;
        let working = tokio::task::spawn_blocking(move || {
            let in_folder = |error: io::Error| {
                io::Error::new(error.kind(), format!("{}: {error}", folder.display()))
            };
            work(&folder, &folder.join(name)).map_err(in_folder)
        });
        working.await?
    }
}

/// `modis/mcp-tokens` in the user's state folder, which is where `modis login` puts them.
impl Default for TokenFolder {
    fn default() -> Self {
        state::folder().map_or(Self(None), |folder| Self::new(folder.join("mcp-tokens")))
    }
}

fn unless_absent<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}

impl TokenStore for TokenFolder {
    async fn load(&self, key: &str) -> io::Result<Option<String>> {
        let reading = |_: &Path, file: &Path| read::whole(File::open(file)?, MAX_ENTRY_BYTES);
        let bytes = unless_absent(self.with_file(format!("{key}.json"), reading).await)?;
        Ok(bytes.map(|bytes| String::from_utf8_lossy(&bytes).into()))
    }

    async fn save(&self, key: &str, entry: &str) -> io::Result<()> {
        let entry = entry.to_owned();
        let writing = move |folder: &Path, file: &Path| {
            state::create_private_folder(folder)?;
            // A temporary file is its owner's alone.
            let mut draft = tempfile::NamedTempFile::new_in(folder)?;
            draft.write_all(entry.as_bytes())?;
            draft.as_file().sync_all()?;
            draft.persist(file)?;
            Ok(())
        };
        self.with_file(format!("{key}.json"), writing).await
    }

    async fn remove(&self, key: &str) -> io::Result<()> {
        let removing = self.with_file(format!("{key}.json"), |_, file| fs::remove_file(file));
        unless_absent(removing.await).map(drop)
    }

    async fn lock(&self, key: &str) -> io::Result<Box<dyn Send>> {
        let opening = |folder: &Path, file: &Path| {
            state::create_private_folder(folder)?;
            let mut options = File::options();
            #[cfg(unix)]
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
            options.create(true).write(true).truncate(false).open(file)
        };
        let (file, since) = (self.with_file(format!("{key}.lock"), opening).await?, Instant::now());
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Box::new(file)),
                Err(TryLockError::WouldBlock) if since.elapsed() < LOCK_WAIT => {
                    tokio::time::sleep(LOCK_PAUSE).await;
                }
                Err(error) => return Err(error.into()),
            }
        }
    }
}
