//! Bodies of bounded size.

use reqwest::Response;

use super::describe;

#[derive(Debug, thiserror::Error)]
pub(crate) enum BodyError {
    #[error("the response is larger than the limit of {0} bytes")]
    TooLarge(usize),
    #[error("the response timed out")]
    TimedOut,
    #[error("the response broke off: {0}")]
    Broken(String),
}

/// Reads a body, giving up as soon as it is known to exceed `max_bytes` once decompressed.
pub(crate) async fn read_body(
    mut response: Response,
    max_bytes: usize,
) -> Result<Vec<u8>, BodyError> {
    let broken = |error: reqwest::Error| match error.is_timeout() {
        true => BodyError::TimedOut,
        false => BodyError::Broken(describe(error)),
    };
    if response.content_length().is_some_and(|length| length > max_bytes as u64) {
        return Err(BodyError::TooLarge(max_bytes));
    }
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(broken)? {
        if chunk.len() > max_bytes - body.len() {
            return Err(BodyError::TooLarge(max_bytes));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}
