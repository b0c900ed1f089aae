//! Gets a document from text, a file or a URL.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use serde_json::Value;
use url::Url;

use super::document::Document;
use super::syntax::parse;
use crate::http::template::UrlTemplate;
use crate::http::transport::Transport;
use crate::http::{HttpConfigError, HttpOptions};
use crate::io::confined::Folder;
use crate::io::net;
use crate::io::{encoding, read};

/// The most bytes of a document, with all the files that it refers to.
const MAX_BYTES: usize = 64 << 20;

pub(super) fn from_text(text: &str) -> Result<Document, String> {
    if text.len() > MAX_BYTES {
        return Err(too_large());
    }
    Document::new(parse(text)?)
}

fn too_large() -> String {
    format!("the document is over {} MiB", MAX_BYTES >> 20)
}

fn parse_bytes(bytes: &[u8]) -> Result<Value, String> {
    parse(&encoding::decode(bytes).map_err(|what| format!("it is {what}"))?)
}

/// The document at `url` or what is wrong with it, and where it was found after any redirects.
pub(super) async fn fetch(
    url: &str,
    options: &HttpOptions,
) -> Result<(Result<Document, String>, Url), HttpConfigError> {
    let mut transport = Transport::new(options)?;
    let url = transport.expand_url(url)?;
    let url = UrlTemplate::parse(&url).and_then(|_| Url::parse(&url).map_err(|e| e.to_string()));
    let url = url.map_err(|reason| HttpConfigError::new(format!("the document's URL {reason}")))?;

    let origin = url.origin().ascii_serialization();
    let fail = |reason: String| HttpConfigError::document(&origin, transport.secrets.hide(&reason));
    let request = transport.client.get(url).headers(transport.headers.clone());
    let response = request.timeout(options.timeout).send().await;
    let response = response.map_err(|error| fail(net::describe(error)))?;
    if !response.status().is_success() {
        return Err(fail(format!("the server answered {}", response.status())));
    }
    let url = response.url().clone();
    let bytes = net::read_body(response, MAX_BYTES).await.map_err(|e| fail(e.to_string()))?;
    Ok((parse_bytes(&bytes).and_then(Document::new), url))
}

pub(super) fn from_file(path: &Path) -> Result<Document, String> {
    // A pipe, such as `/dev/stdin`, can be read but has no canonical path.
    let main = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let folder = Folder::open(main.parent().unwrap_or(&main)).ok();
    let mut files = Files { main: &main, folder, waiting: Vec::new(), room: MAX_BYTES };
    let mut document = Document::new(files.read(File::open(&main), &main)?)?;
    let mut others = HashMap::new();
    while let Some((key, path)) = files.waiting.pop() {
        others.entry(key).or_insert_with(|| files.read(files.open(&path), &path));
    }
    document.files = others;
    Ok(document)
}

/// Reads the files of a document that is split into several.
struct Files<'a> {
    main: &'a Path,
    folder: Option<Folder>,
    /// The key of each file that was referred to, and its path.
    waiting: Vec<(String, PathBuf)>,
    room: usize,
}

impl Files<'_> {
    /// A document is someone else's text, and what it refers to is shown to a model.
    fn open(&self, path: &Path) -> io::Result<impl Read + use<>> {
        let inside = self.folder.as_ref().and_then(|folder| Some((folder, folder.locate(path)?)));
        let refusal = || io::Error::other("it is not a file in or below the document's directory");
        inside.ok_or_else(refusal).and_then(|(folder, located)| folder.open_file(&located))
    }

    fn read(&mut self, file: io::Result<impl Read>, path: &Path) -> Result<Value, String> {
        let (bytes, is_cut) = file
            .and_then(|file| read::up_to(file, self.room))
            .map_err(|error| error.to_string())?;
        if is_cut {
            return Err(too_large());
        }
        self.room -= bytes.len();
        let mut value = parse_bytes(&bytes)?;
        self.rewrite_references(&mut value, path);
        Ok(value)
    }

    /// Makes each reference name its file by one key, whichever file it stands in.
    fn rewrite_references(&mut self, value: &mut Value, file: &Path) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|v| self.rewrite_references(v, file)),
            Value::Object(fields) => {
                for (name, field) in fields {
                    match field {
                        Value::String(reference) if name == "$ref" => self.rewrite(reference, file),
                        _ => self.rewrite_references(field, file),
                    }
                }
            }
            _ => {}
        }
    }

    fn rewrite(&mut self, reference: &mut String, file: &Path) {
        let (address, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        if address.contains("://") || (address.is_empty() && file == self.main) {
            return;
        }
        let path = match address {
            "" => file.to_owned(),
            _ => file.with_file_name(&*percent_decode_str(address).decode_utf8_lossy()),
        };
        let path = crate::io::paths::resolve(&path);
        let inside = self.main.parent().and_then(|folder| path.strip_prefix(folder).ok());
        let key = inside.unwrap_or(&path).to_string_lossy().replace('#', "%23");
        if path == self.main {
            *reference = format!("#{fragment}");
            return;
        }
        *reference = format!("{key}#{fragment}");
        self.waiting.push((key, path));
    }
}
