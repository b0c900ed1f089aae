//! Images, video, speech and transcripts, from services that are described in JSON.
//!
//! A [`MediaStyle`] describes one service. A [`Media`] holds several, and gives each verb to the
//! first that declares it. Await a [`MediaCall`] for its [`MediaResult`], or hand
//! [`Media::tools`] to a registry.
//!
//! ```no_run
//! use modis_tools::media::{Media, load_media_style};
//!
//! # async fn draw() -> Result<(), Box<dyn std::error::Error>> {
//! let media = Media::new([load_media_style("openai")?])?.with_output_dir("pictures");
//! let result = media.image("A lighthouse at dusk").with_size(1024, 1024).await?;
//! println!("{:?}", result.files()[0].path());
//! # Ok(())
//! # }
//! ```
//!
//! Inside, `engine` holds each `style` and the host's settings, and `call` and `tools` are the two
//! faces of the `verbs`. `request` writes the request that starts a job, with the files that `input`
//! reads. `job` sends it and polls, through `exchange` and its `transport`. `output` makes a `result`
//! of the last reply and saves it to `disk`, or else an `error` that has the reply's `outline`.
//! `dotted`, `template`, `multipart` and `mime` each read or write one small format.

mod call;
mod disk;
mod dotted;
mod engine;
mod error;
mod exchange;
mod input;
mod job;
mod mime;
mod multipart;
mod outline;
mod output;
mod request;
mod result;
mod style;
mod template;
mod tools;
mod transport;
mod verbs;

pub use self::call::MediaCall;
pub use self::engine::Media;
pub use self::error::{MediaError, MediaErrorKind, MediaStyleError};
pub use self::result::{JobProgress, MediaFile, MediaResult};
pub use self::style::{MediaStyle, load_media_style};
pub use self::transport::{TransportRequest, TransportResponse};
