//! A client of OpenAI's `/embeddings`, which keeps the vectors of tools in a `cache` on disk.

mod cache;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use etcetera::BaseStrategy;
use serde::Deserialize;
use serde_json::json;
use tokio::sync::OnceCell;
use url::Url;

use self::cache::Cache;
use super::{EmbedError, Embedder};
use crate::io::net::{self, Secrets};
use crate::io::runtime::handle;

const MAX_REPLY_BYTES: usize = 32 << 20;
/// Its vector shows whether a server still has the model that filled a cache.
const SAMPLE: &str = "Send a message to a colleague.";

/// An [`Embedder`] at any server with OpenAI's `/embeddings`, such as llama.cpp, Ollama or vLLM.
///
/// The vectors of tools are cached on disk, and those of queries are not. A cache starts afresh if
/// the server's model has changed, or it has over 100,000 vectors.
pub struct OpenAiEmbedder {
    url: Url,
    model: String,
    key: Option<String>,
    client: reqwest::Client,
    folder: Option<PathBuf>,
    cache: OnceCell<Arc<Cache>>,
}

#[derive(Deserialize)]
struct Reply {
    data: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

impl OpenAiEmbedder {
    /// The model of this name, at a base URL such as `http://127.0.0.1:8080/v1`.
    ///
    /// The key is `EMBEDDINGS_API_KEY`, or at OpenAI's own host `OPENAI_API_KEY`, if that is set.
    ///
    /// # Errors
    /// The URL is not one of http or https.
    pub fn new(base_url: &str, model: impl Into<String>) -> Result<Self, EmbedError> {
        let url = Url::parse(base_url.trim()).ok().filter(net::is_web);
        let mut url = url.ok_or("the embeddings URL must start with http:// or https://")?;
        let path = match url.path().trim_end_matches('/') {
            "" => "/v1/embeddings".to_owned(),
            base => format!("{}/embeddings", base.trim_end_matches("/embeddings")),
        };
        url.set_path(&path);
        let is_openai = url.scheme() == "https" && url.host_str() == Some("api.openai.com");
        let key = net::from_environment("EMBEDDINGS_API_KEY")
            .or_else(|| net::from_environment("OPENAI_API_KEY").filter(|_| is_openai));
        let folders = etcetera::base_strategy::choose_native_strategy().ok();
        let folder = folders.map(|folders| folders.cache_dir().join("modis").join("embeddings"));
        Ok(Self {
            url,
            model: model.into(),
            key,
            client: net::client()?,
            folder,
            cache: OnceCell::new(),
        })
    }

    /// Sets the key; an empty one means none.
    #[must_use]
    pub fn with_api_key(self, key: impl Into<String>) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    /// Sets where vectors are cached. The default is `modis/embeddings` in the user's cache folder.
    #[must_use]
    pub fn with_cache_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: Some(folder.into()), ..self }
    }

    async fn request(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, EmbedError> {
        let body = json!({ "model": self.model, "input": texts, "encoding_format": "float" });
        let key = self.key.as_deref().map(str::trim).filter(|key| !key.is_empty());
        let request = self.client.post(self.url.clone()).json(&body);
        let request = key.into_iter().fold(request, |request, key| request.bearer_auth(key));
        let response = request.send().await.map_err(net::describe)?;
        let status = response.status();
        let body = net::read_body(response, MAX_REPLY_BYTES).await?;
        match serde_json::from_slice(&body) {
            Ok(Reply { mut data }) if status.is_success() && data.len() == texts.len() => {
                data.sort_by_key(|entry| entry.index);
                Ok(data.into_iter().map(|entry| entry.embedding).collect())
            }
            _ => {
                let mut secrets = Secrets::default();
                secrets.add(key.unwrap_or_default());
                secrets.add_url(self.url.as_str());
                let words = secrets.quote(&String::from_utf8_lossy(&body), 200);
                Err(format!("HTTP {status} without the vectors asked for: {words}").into())
            }
        }
    }

    async fn open(&self) -> Result<Arc<Cache>, EmbedError> {
        let sample = self.embed_query(SAMPLE).await?;
        let server = format!(
            "{} {}",
            &self.url[url::Position::BeforeHost..url::Position::AfterPath],
            self.model
        );
        let folder = self.folder.clone();
        Ok(Arc::new(handle().spawn_blocking(move || Cache::open(folder, &server, sample)).await??))
    }
}

impl Embedder for OpenAiEmbedder {
    async fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>, EmbedError> {
        let cache = self.cache.get_or_try_init(|| self.open()).await?;
        let (reader, wanted) = (cache.clone(), texts.to_vec());
        let read = move || wanted.iter().map(|text| reader.get(text)).collect::<Vec<_>>();
        let cached = handle().spawn_blocking(read).await?;

        let missing = texts.iter().zip(&cached).filter(|(_, vector)| vector.is_none());
        let missing: Vec<_> = missing.map(|(text, _)| text.as_str()).collect();
        let fresh = if missing.is_empty() { Vec::new() } else { self.request(&missing).await? };
        let writer = cache.clone();
        let entries: Vec<_> = missing.into_iter().map(String::from).zip(fresh.clone()).collect();
        let write = move || entries.iter().for_each(|(text, vector)| writer.put(text, vector));
        handle().spawn_blocking(write).await?;

        let mut fresh = fresh.into_iter();
        Ok(cached.into_iter().filter_map(|vector| vector.or_else(|| fresh.next())).collect())
    }

    async fn embed_query(&self, query: &str) -> Result<Vec<f32>, EmbedError> {
        Ok(self.request(&[query]).await?.remove(0))
    }
}

/// Leaves out the key and the URL, which may be secret.
impl fmt::Debug for OpenAiEmbedder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OpenAiEmbedder").field("model", &self.model).finish_non_exhaustive()
    }
}
