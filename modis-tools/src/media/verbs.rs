//! The six verbs: the tool that offers each, and its parameters.

use serde_json::{Value, json};

pub(super) struct Verb {
    pub(super) name: &'static str,
    pub(super) tool: &'static str,
    pub(super) description: &'static str,
    /// What it makes, unless a style says otherwise.
    pub(super) kind: Kind,
    pub(super) parameters: &'static [Parameter],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Image,
    Video,
    Audio,
    Text,
}

pub(super) struct Parameter {
    pub(super) name: &'static str,
    pub(super) takes: Takes,
    pub(super) description: &'static str,
    pub(super) is_required: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Takes {
    Text,
    Count,
    Integer,
    File,
    Files,
}

const fn required(name: &'static str, takes: Takes, description: &'static str) -> Parameter {
    Parameter { name, takes, description, is_required: true }
}

const fn optional(name: &'static str, takes: Takes, description: &'static str) -> Parameter {
    Parameter { name, takes, description, is_required: false }
}

const ASPECT_RATIO: Parameter =
    optional("aspectRatio", Takes::Text, "Width to height, such as 16:9.");

pub(super) const VERBS: &[Verb] = &[
    Verb {
        name: "image",
        tool: "generate_image",
        description: "Make an image from a description.",
        kind: Kind::Image,
        parameters: &[
            required("prompt", Takes::Text, "What the image shows."),
            optional("width", Takes::Count, "The width, in pixels."),
            optional("height", Takes::Count, "The height, in pixels."),
            ASPECT_RATIO,
            optional("seed", Takes::Integer, "The same seed and prompt give the same image."),
        ],
    },
    Verb {
        name: "video",
        tool: "generate_video",
        description: "Make a short video from a description. This may take several minutes.",
        kind: Kind::Video,
        parameters: &[
            required("prompt", Takes::Text, "What the video shows."),
            optional("image", Takes::File, "The first frame."),
            optional("seconds", Takes::Count, "How long the video lasts."),
            ASPECT_RATIO,
        ],
    },
    Verb {
        name: "speech",
        tool: "generate_speech",
        description: "Turn text into spoken audio.",
        kind: Kind::Audio,
        parameters: &[
            required("text", Takes::Text, "The words to say."),
            optional("voice", Takes::Text, "The id of the voice that says them."),
        ],
    },
    Verb {
        name: "transcribe",
        tool: "transcribe_audio",
        description: "Write down what is said in a recording.",
        kind: Kind::Text,
        parameters: &[required("audio", Takes::File, "The recording.")],
    },
    Verb {
        name: "cloneVoice",
        tool: "clone_voice",
        description: "Make a new voice from recordings of a speaker. Gives the voice's id.",
        kind: Kind::Text,
        parameters: &[
            required("name", Takes::Text, "What to call the voice."),
            required("samples", Takes::Files, "Recordings of the speaker."),
        ],
    },
    Verb {
        name: "talking",
        tool: "talking_video",
        description: "Make a video in which a portrait speaks a recording, with matching lips.",
        kind: Kind::Video,
        parameters: &[
            required("image", Takes::File, "The portrait."),
            required("audio", Takes::File, "The recording."),
        ],
    },
];

/// The most files in one argument.
const MAX_FILES: usize = 25;

pub(super) fn find(name: &str) -> Option<&'static Verb> {
    VERBS.iter().find(|verb| verb.name == name)
}

/// A style may declare verbs and arguments of its own, which have no entry here.
pub(super) fn parameter(verb: &str, name: &str) -> Option<&'static Parameter> {
    find(verb)?.parameters.iter().find(|parameter| parameter.name == name)
}

impl Takes {
    pub(super) fn is_file(self) -> bool {
        matches!(self, Self::File | Self::Files)
    }

    pub(super) fn schema(self) -> Value {
        match self {
            Self::Text | Self::File => json!({"type": "string"}),
            Self::Count => json!({"type": "integer", "minimum": 1}),
            Self::Integer => json!({"type": "integer"}),
            Self::Files => json!({
                "type": "array", "items": {"type": "string"}, "minItems": 1, "maxItems": MAX_FILES,
            }),
        }
    }

    /// The error finishes "the argument ...".
    pub(super) fn check(self, value: &Value) -> Result<(), String> {
        let is_text = |value: &Value| value.as_str().is_some_and(|text| !text.trim().is_empty());
        let is_list = |items: &Vec<Value>| {
            (1..=MAX_FILES).contains(&items.len()) && items.iter().all(is_text)
        };
        match self {
            Self::Text | Self::File if !is_text(value) => Err("must be text, and not empty".into()),
            Self::Count if value.as_u64().is_none_or(|count| count == 0) => {
                Err("must be a whole number above 0".into())
            }
            Self::Integer if !value.is_i64() && !value.is_u64() => {
                Err("must be a whole number".into())
            }
            Self::Files if !value.as_array().is_some_and(is_list) => {
                Err(format!("must be a list of 1 to {MAX_FILES} URLs or paths"))
            }
            _ => Ok(()),
        }
    }
}

impl Kind {
    pub(super) fn noun(self) -> &'static str {
        match self {
            Self::Image => "image",
            Self::Video => "video",
            Self::Audio => "audio",
            Self::Text => "text",
        }
    }
}
