//! Server-sent events, from bytes that may be split anywhere.

/// Gives the data of each event. Every provider repeats an event's name in its data.
#[derive(Default)]
pub(super) struct EventParser {
    line: Vec<u8>,
    data: Vec<u8>,
    /// Lines that are no field of an event. Gemini writes an error that way.
    stray: Vec<u8>,
    follows_return: bool,
    has_seen_field: bool,
}

impl EventParser {
    /// Takes the next bytes, and gives the data of the events that they complete.
    pub(super) fn feed(&mut self, bytes: &[u8]) -> Vec<Vec<u8>> {
        let mut events = Vec::new();
        for piece in bytes.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')) {
            let follows_return =
                std::mem::replace(&mut self.follows_return, piece.ends_with(b"\r"));
            match piece {
                b"\n" if follows_return => {}
                [text @ .., b'\n' | b'\r'] => {
                    self.line.extend(text);
                    events.extend(self.end_line());
                }
                unfinished => self.line.extend(unfinished),
            }
        }
        events
    }

    /// The whole body without its line breaks, if it has text and no line of it belongs to an event.
    pub(super) fn other_text(&self) -> Option<Vec<u8>> {
        let is_other = !self.has_seen_field && !self.line.starts_with(b"data:");
        let text = is_other.then(|| [&self.stray[..], &self.line].concat())?;
        (!text.is_empty()).then_some(text)
    }

    /// What the stream held after its last whole event.
    pub(super) fn finish(mut self) -> Vec<u8> {
        let last = self.end_line().unwrap_or(self.data);
        if last.is_empty() { self.stray } else { last }
    }

    fn end_line(&mut self) -> Option<Vec<u8>> {
        let line = self.line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.line);
        if line.is_empty() {
            return Some(std::mem::take(&mut self.data))
                .filter(|data| !data.trim_ascii().is_empty());
        }
        let colon = line.iter().position(|byte| *byte == b':').unwrap_or(line.len());
        let value = line.get(colon + 1..).unwrap_or_default();
        let strays = self.stray.len();
        match &line[..colon] {
            b"data" => self.data.extend(value.iter().chain(b"\n")),
            // Older builds of llama.cpp have a field of their own for errors.
            b"error" => self.data.extend([br#"{"error":"#, value, b"}"].concat()),
            b"" | b"event" | b"id" | b"retry" => {}
            _ => self.stray.extend(line),
        }
        self.has_seen_field |= self.stray.len() == strays;
        self.line.clear();
        None
    }
}
