//! The verbs as functions, and the call that each of them returns.

use std::fmt;
use std::future::pending;
use std::pin::Pin;

use serde_json::{Map, Value, json};
use tokio::sync::watch;

use super::{Media, MediaError, MediaErrorKind, MediaResult, job};
use crate::io::runtime::{handle, until};

/// An input file is a URL, or a path under the [root](Self::with_root).
impl Media {
    /// Makes an image.
    pub fn image(&self, prompt: impl Into<String>) -> MediaCall {
        self.generate("image", json!({ "prompt": prompt.into() }))
    }

    /// Makes a video.
    pub fn video(&self, prompt: impl Into<String>) -> MediaCall {
        self.generate("video", json!({ "prompt": prompt.into() }))
    }

    /// Speaks text.
    pub fn speech(&self, text: impl Into<String>) -> MediaCall {
        self.generate("speech", json!({ "text": text.into() }))
    }

    /// Writes down a recording. The result is [text](MediaResult::text).
    pub fn transcribe(&self, audio: impl Into<String>) -> MediaCall {
        self.generate("transcribe", json!({ "audio": audio.into() }))
    }

    /// Makes a voice from recordings. The result's [text](MediaResult::text) is its id.
    pub fn clone_voice(
        &self,
        name: impl Into<String>,
        samples: impl IntoIterator<Item = impl Into<String>>,
    ) -> MediaCall {
        let samples: Vec<String> = samples.into_iter().map(Into::into).collect();
        self.generate("cloneVoice", json!({ "name": name.into(), "samples": samples }))
    }

    /// Makes a video in which a portrait speaks a recording.
    pub fn talking(&self, image: impl Into<String>, audio: impl Into<String>) -> MediaCall {
        self.generate("talking", json!({ "image": image.into(), "audio": audio.into() }))
    }

    /// Calls any verb with an object of arguments, both named as in a style: `cloneVoice`,
    /// `aspectRatio`. An argument that is null is left out.
    pub fn generate(&self, verb: impl Into<String>, arguments: Value) -> MediaCall {
        MediaCall { media: self.clone(), verb: verb.into(), arguments, options: Map::new() }
    }
}

/// A job that starts when it is awaited.
///
/// An argument that the style does not map is an error, and nothing is sent. To cancel the job,
/// drop the future: the service is told, if its style says how.
#[derive(Clone)]
#[must_use = "a call does nothing until it is awaited"]
pub struct MediaCall {
    pub(super) media: Media,
    pub(super) verb: String,
    pub(super) arguments: Value,
    pub(super) options: Map<String, Value>,
}

impl MediaCall {
    /// Sets an image's width and height, in pixels.
    pub fn with_size(self, width: u32, height: u32) -> Self {
        self.with("width", width).with("height", height)
    }

    /// Sets the shape of an image or a video, such as `16:9`.
    pub fn with_aspect_ratio(self, ratio: impl Into<String>) -> Self {
        self.with("aspectRatio", ratio.into())
    }

    /// Sets an image's seed.
    pub fn with_seed(self, seed: u64) -> Self {
        self.with("seed", seed)
    }

    /// Sets a video's first frame: a URL, or a path under the root.
    pub fn with_image(self, image: impl Into<String>) -> Self {
        self.with("image", image.into())
    }

    /// Sets a video's length.
    pub fn with_seconds(self, seconds: u32) -> Self {
        self.with("seconds", seconds)
    }

    /// Sets the voice of speech.
    pub fn with_voice(self, voice: impl Into<String>) -> Self {
        self.with("voice", voice.into())
    }

    /// Sets a top-level key of the request's body, over the style's defaults and the arguments.
    /// If the style's `start.query` has the key, it is set there instead.
    pub fn with_provider_option(mut self, key: impl Into<String>, value: impl Into<Value>) -> Self {
        self.options.insert(key.into(), value.into());
        self
    }

    fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        if self.arguments.is_object() || self.arguments.is_null() {
            self.arguments[name] = value.into();
        }
        self
    }

    /// Runs the job. If `stop` comes first, cancels it and waits for that to be done.
    ///
    /// The job is a task of its own so that it outlives a dropped caller: it may have to hear the
    /// reply to its start request before it knows what to cancel.
    pub(super) async fn run_until(
        self,
        stop: impl Future<Output = ()>,
    ) -> Result<MediaResult, MediaError> {
        let (interest, watcher) = watch::channel(());
        let mut task = handle().spawn(job::run(self, watcher));
        let joined = match until(&mut task, stop).await {
            Ok(joined) => joined,
            Err(()) => {
                drop(interest);
                task.await
            }
        };
        joined.unwrap_or_else(|error| match error.try_into_panic() {
            Ok(panic) => std::panic::resume_unwind(panic),
            Err(_) => Err(MediaError::new(MediaErrorKind::Interrupted, "the runtime shut down")),
        })
    }
}

impl IntoFuture for MediaCall {
    type Output = Result<MediaResult, MediaError>;
    type IntoFuture = Pin<Box<dyn Future<Output = Self::Output> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.run_until(pending()))
    }
}

impl fmt::Debug for MediaCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MediaCall").field("verb", &self.verb).finish_non_exhaustive()
    }
}
