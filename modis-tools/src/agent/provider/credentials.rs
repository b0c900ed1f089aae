//! The host's hook that supplies or signs the credentials of each request.

use std::fmt;
use std::sync::Arc;

use reqwest::Request;

use super::retry::Fault;
use crate::agent::{BoxError, BoxFuture, ModelErrorKind};
use crate::io::net::{self, Secrets};
use crate::io::text::message_with_causes;

type Headers = Vec<(String, String)>;

pub(super) type Hook =
    Arc<dyn Fn(UnsignedRequest) -> BoxFuture<'static, Result<Headers, BoxError>> + Send + Sync>;

/// A `POST` that is about to be sent, exactly as the server will get it. See
/// [`Provider::with_credentials`](super::Provider::with_credentials).
pub struct UnsignedRequest(Request);

impl UnsignedRequest {
    /// The whole URL.
    pub fn url(&self) -> &str {
        self.0.url().as_str()
    }

    /// The headers so far, with their names in lower case.
    pub fn headers(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0
            .headers()
            .iter()
            .filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)))
    }

    /// The body, which is JSON.
    pub fn body(&self) -> &[u8] {
        self.0.body().and_then(reqwest::Body::as_bytes).unwrap_or_default()
    }
}

/// Shows nothing, since any part may be secret.
impl fmt::Debug for UnsignedRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UnsignedRequest").finish_non_exhaustive()
    }
}

/// Adds the hook's headers to a request, and their values to the secrets.
pub(super) async fn sign(
    hook: &Hook,
    mut request: Request,
    secrets: &mut Secrets,
) -> Result<Request, Fault> {
    let fault = |why: String| {
        Fault::lasting(
            ModelErrorKind::Configuration,
            format!("the request got no credentials: {why}"),
        )
    };
    let copy = request.try_clone().expect("the body is in memory");
    let headers =
        hook(UnsignedRequest(copy)).await.map_err(|error| fault(message_with_causes(&*error)))?;
    for (name, value) in headers {
        secrets.add_sent(&name, &value);
        let (name, value) = net::secret_header(&name, &value).map_err(fault)?;
        request.headers_mut().insert(name, value);
    }
    Ok(request)
}
