//! A prompt with its files, as a message.

use serde_json::Value;

use super::pictures;
use crate::ContentPart;
use crate::dialect::api::Api;
use crate::io::encoding;

/// The error says which file no model of the dialect can read.
pub(in crate::agent) fn message(
    api: &dyn Api,
    text: &str,
    files: &[ContentPart],
) -> Result<Value, String> {
    if files.is_empty() {
        return Ok(api.text_message("user", text.to_owned()));
    }
    let (mut texts, mut parts) = (Vec::new(), Vec::new());
    for file in files {
        let name = file.name().unwrap_or("attached file");
        let unfit = |why: &str| format!("`{name}` ({}) cannot be sent: {why}", file.mime_type());
        let smaller = pictures::fit(file).map_err(|why| unfit(&why))?;
        match api.file_part(smaller.as_ref().map_or(file, |(smaller, _)| smaller)) {
            Some(part) => parts.push(part),
            None => {
                let content = text_of(file).ok_or_else(|| {
                    unfit("it is neither UTF-8 text nor a kind of file that this dialect takes")
                })?;
                texts.push(format!("<file name={name:?}>\n{content}\n</file>"));
            }
        }
        texts.extend(smaller.map(|(_, note)| note));
    }
    texts.extend(Some(text.to_owned()).filter(|text| !text.trim().is_empty()));
    let text = texts.join("\n\n");
    if parts.is_empty() {
        return Ok(api.text_message("user", text));
    }
    parts.extend((!text.is_empty()).then(|| api.text_part(&text)));
    Ok(api.prompt_of(parts))
}

fn text_of(file: &ContentPart) -> Option<String> {
    let text = encoding::decode(&file.bytes()?).ok()?.into_owned();
    (!encoding::is_binary(text.as_bytes())).then_some(text)
}
