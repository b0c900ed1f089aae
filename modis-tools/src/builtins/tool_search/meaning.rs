//! How near each tool is to a query in meaning, as far as an embedder will tell.

use std::collections::HashMap;
use std::pin::Pin;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::Instant;

use super::words::Splitter;
use crate::ToolDefinition;
use crate::io::lock;
use crate::io::runtime::{handle, sleep, until};

/// Small models take 512 tokens, and some servers refuse more.
const MAX_TEXT_BYTES: usize = 800;
const BATCH: usize = 32;
const BATCH_TIMEOUT: Duration = Duration::from_secs(120);
const QUERY_TIMEOUT: Duration = Duration::from_secs(10);
/// How long searches wait for a catalogue's vectors, from when those were first asked for.
const PATIENCE: Duration = Duration::from_secs(30);
/// How long an embedder is left alone after it has failed.
const REST: Duration = Duration::from_secs(30);

/// Why an [`Embedder`] gave no vectors. It is logged, and the model does not see it.
pub type EmbedError = Box<dyn std::error::Error + Send + Sync>;

/// Turns texts into vectors that point the same way if the texts mean the same.
///
/// A text has at most 800 bytes. A registry's tools are embedded in the background when it is first
/// searched, and searches wait for that during its first 30 seconds. After a failure, which is
/// logged as an error, the embedder is left alone for 30 seconds.
pub trait Embedder: Send + Sync + 'static {
    /// A vector for each of up to 32 texts about tools, in their order. It has two minutes.
    fn embed(
        &self,
        texts: &[String],
    ) -> impl Future<Output = Result<Vec<Vec<f32>>, EmbedError>> + Send;

    /// The vector of a query, for a model that treats those differently. It has ten seconds.
    fn embed_query(
        &self,
        query: &str,
    ) -> impl Future<Output = Result<Vec<f32>, EmbedError>> + Send {
        async move { Ok(self.embed(&[query.to_owned()]).await?.pop().unwrap_or_default()) }
    }
}

type Embedding<'a, T> = Pin<Box<dyn Future<Output = Result<T, EmbedError>> + Send + 'a>>;

trait AnyEmbedder: Send + Sync {
    fn tools<'a>(&'a self, texts: &'a [String]) -> Embedding<'a, Vec<Vec<f32>>>;
    fn query<'a>(&'a self, query: &'a str) -> Embedding<'a, Vec<f32>>;
}

impl<E: Embedder> AnyEmbedder for E {
    fn tools<'a>(&'a self, texts: &'a [String]) -> Embedding<'a, Vec<Vec<f32>>> {
        Box::pin(self.embed(texts))
    }

    fn query<'a>(&'a self, query: &'a str) -> Embedding<'a, Vec<f32>> {
        Box::pin(self.embed_query(query))
    }
}

/// Of length 1.
type Vector = Arc<[f32]>;

/// A catalogue's vectors, once they have been asked for.
#[derive(Default)]
pub(super) struct Vectors(Mutex<Option<Job>>);

#[derive(Clone)]
struct Job {
    vectors: watch::Receiver<Option<Arc<[Vector]>>>,
    started: Instant,
}

impl Job {
    fn has_failed(&self) -> bool {
        self.vectors.has_changed().is_err() && self.vectors.borrow().is_none()
    }
}

pub(super) struct Meanings {
    embedder: Box<dyn AnyEmbedder>,
    /// The vectors that some catalogue holds, by their texts.
    known: Mutex<HashMap<String, Weak<[f32]>>>,
    failed: Mutex<Option<Instant>>,
}

impl Meanings {
    pub(super) fn new(embedder: impl Embedder) -> Self {
        Self { embedder: Box::new(embedder), known: Mutex::default(), failed: Mutex::default() }
    }

    /// A score for each tool, with 0 for the farthest.
    pub(super) async fn nearness(
        self: &Arc<Self>,
        vectors: &Vectors,
        tools: &Arc<[ToolDefinition]>,
        query: &str,
    ) -> Option<Vec<f32>> {
        if lock(&self.failed).is_some_and(|at| at.elapsed() < REST) {
            return None;
        }
        let mut job = {
            let mut job = lock(&vectors.0);
            job.take_if(|job| job.has_failed());
            job.get_or_insert_with(|| self.start(tools.clone())).clone()
        };
        let patience = sleep(PATIENCE.saturating_sub(job.started.elapsed()));
        let ready = async { job.vectors.wait_for(Option::is_some).await.ok()?.clone() };
        let late =
            |_: &()| tracing::warn!("the tools are still being embedded, so words alone count");
        let vectors = until(ready, patience).await.inspect_err(late).ok()??;
        let scores = async {
            let query = unit(within(QUERY_TIMEOUT, self.embedder.query(cut(query))).await?)?;
            let cosine = |tool: &Vector| match tool.len() == query.len() {
                true => Ok(tool.iter().zip(&*query).map(|(a, b)| a * b).sum()),
                false => Err(EmbedError::from("the vectors differ in length")),
            };
            vectors.iter().map(cosine).collect::<Result<Vec<f32>, _>>()
        };
        let scores = self.noting(scores.await)?;
        let least = scores.iter().copied().fold(f32::MAX, f32::min);
        Some(scores.into_iter().map(|score| score - least).collect())
    }

    fn start(self: &Arc<Self>, tools: Arc<[ToolDefinition]>) -> Job {
        let ((sender, vectors), this) = (watch::channel(None), self.clone());
        handle().spawn(async move {
            // Once the catalogue is gone, nobody needs them.
            if let Ok(outcome) = until(this.embed_all(&tools), sender.closed()).await {
                sender.send_replace(this.noting(outcome));
            }
        });
        Job { vectors, started: Instant::now() }
    }

    async fn embed_all(&self, tools: &[ToolDefinition]) -> Result<Arc<[Vector]>, EmbedError> {
        let texts: Vec<_> = tools.iter().map(text_of).collect();
        let mut vectors: Vec<_> = {
            let mut known = lock(&self.known);
            known.retain(|_, vector| vector.strong_count() > 0);
            texts.iter().map(|text| known.get(text)?.upgrade()).collect()
        };
        let missing: Vec<_> = (0..texts.len()).filter(|at| vectors[*at].is_none()).collect();
        for places in missing.chunks(BATCH) {
            let batch: Vec<_> = places.iter().map(|at| texts[*at].clone()).collect();
            let fresh = within(BATCH_TIMEOUT, self.embedder.tools(&batch)).await?;
            if fresh.len() != batch.len() {
                return Err(
                    format!("{} vectors came for {} texts", fresh.len(), batch.len()).into()
                );
            }
            for ((at, text), vector) in places.iter().zip(batch).zip(fresh) {
                let vector = vectors[*at].insert(unit(vector)?);
                lock(&self.known).insert(text, Arc::downgrade(vector));
            }
        }
        Ok(vectors.into_iter().flatten().collect())
    }

    fn noting<T>(&self, outcome: Result<T, EmbedError>) -> Option<T> {
        let note = |error: EmbedError| {
            tracing::error!(%error, "the embedder failed, so tools are found by words alone");
            *lock(&self.failed) = Some(Instant::now());
        };
        outcome.map_err(note).ok()
    }
}

async fn within<T>(limit: Duration, work: Embedding<'_, T>) -> Result<T, EmbedError> {
    until(work, sleep(limit)).await.map_err(|()| format!("no answer within {limit:?}"))?
}

/// Its name as words, and its description.
fn text_of(tool: &ToolDefinition) -> String {
    let mut words = Vec::new();
    Splitter::default().split(tool.name(), |word| words.push(word.to_owned()));
    cut(&format!("{}: {}", words.join(" "), tool.description())).to_owned()
}

fn cut(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_TEXT_BYTES)]
}

pub(super) fn unit(vector: Vec<f32>) -> Result<Vector, EmbedError> {
    match vector.iter().map(|part| part * part).sum::<f32>().sqrt() {
        length if length.is_normal() => Ok(vector.iter().map(|part| part / length).collect()),
        _ => Err("a vector is empty, zero or not a number".into()),
    }
}
