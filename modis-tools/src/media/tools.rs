//! The verbs as tools. Their schemas depend on the styles, so they are made at run time.

use std::time::Duration;

use serde_json::{Map, Value, json};

use super::style::{Argument, Operation};
use super::verbs::{Kind, Parameter, VERBS, Verb};
use super::{JobProgress, Media, MediaError, MediaErrorKind, MediaFile, MediaResult};
use crate::{AnyTool, DynamicTool, ErrorKind, Progress, ToolContext, ToolDefinition};
use crate::{ToolError, ToolOutput};

impl Media {
    /// A tool for each of the six verbs that a style declares, for
    /// [`ToolRegistry::include`](crate::ToolRegistry::include).
    ///
    /// A tool takes the arguments that its style maps, and never provider options. It reports
    /// [progress](crate::Session::on_progress) after every poll. The style's time limit applies in
    /// place of the registry's.
    pub fn tools(&self) -> Vec<AnyTool> {
        VERBS.iter().filter_map(|verb| Some(self.tool(verb, self.find(verb.name)?.1))).collect()
    }

    fn tool(&self, verb: &'static Verb, operation: &Operation) -> AnyTool {
        let definition =
            ToolDefinition::new(verb.tool, verb.description, self.schema(verb, operation))
                .expect("the name and the schema are well formed")
                .with_timeout(Duration::MAX);
        let (media, kind) = (self.clone(), operation.kind);
        AnyTool::new(DynamicTool::from_definition(definition, move |arguments, context| {
            run(media.clone(), verb.name, kind, arguments, context)
        }))
    }

    fn schema(&self, verb: &Verb, operation: &Operation) -> Value {
        let (mut properties, mut required) = (Map::new(), Vec::new());
        for parameter in verb.parameters {
            let Some(argument) = operation.arguments.get(parameter.name) else { continue };
            properties.insert(parameter.name.into(), self.property(parameter, argument, operation));
            if parameter.is_required && argument.default.is_none() {
                required.push(parameter.name);
            }
        }
        json!({
            "type": "object",
            "properties": properties,
            "required": required,
            "additionalProperties": false,
        })
    }

    fn property(&self, parameter: &Parameter, argument: &Argument, operation: &Operation) -> Value {
        let takes_links = !operation.start.is_multipart
            || argument.url_name.is_some()
            || !self.settings.input_origins.is_empty();
        let forms = match (takes_links, self.settings.root.is_some()) {
            _ if !parameter.takes.is_file() => "",
            (true, true) => " Give a URL, or the path of a local file.",
            (true, false) => " Give a URL.",
            (false, true) => " Give the path of a local file.",
            (false, false) => " Give a data: URL.",
        };
        let mut schema = parameter.takes.schema();
        schema["description"] = format!("{}{forms}", parameter.description).into();
        if !argument.values.is_empty() {
            schema["enum"] = argument.values.clone().into();
        }
        schema
    }
}

async fn run(
    media: Media,
    verb: &'static str,
    kind: Kind,
    arguments: Value,
    context: ToolContext,
) -> Result<ToolOutput, ToolError> {
    let reporter = context.clone();
    let media = media.on_progress(move |poll| reporter.progress(progress(poll)));
    match media.generate(verb, arguments).run_until(context.cancelled()).await {
        Ok(result) => Ok(output(kind, &result)),
        Err(error) => Err(failure(error)),
    }
}

/// Services do not say how much is left, so what rises is the time in seconds.
fn progress(poll: &JobProgress) -> Progress {
    let state = poll.error().unwrap_or(poll.status());
    let state = if state.is_empty() { "no status" } else { state };
    Progress::new(poll.elapsed().as_secs_f64())
        .with_message(format!("job {}: {state}", poll.job_id()))
}

fn output(kind: Kind, result: &MediaResult) -> ToolOutput {
    let mut text = match result.text() {
        Some(text) if text.trim().is_empty() => "The result is empty.".to_owned(),
        Some(text) => text.to_owned(),
        None => {
            let places: Vec<_> = result.files().iter().map(place).collect();
            format!("{} ready: {}", kind.noun(), places.join(", "))
        }
    };
    for warning in result.warnings() {
        text += &format!("\nA file was {warning}");
    }
    let mut output = ToolOutput::text(text).with_metadata("status", result.status());
    if let Some(id) = result.job_id() {
        output = output.with_metadata("jobId", id);
    }
    result.files().iter().fold(output, |output, file| output.with_part(file.part().clone()))
}

/// Where a model can find a file. Its bytes are never text.
fn place(file: &MediaFile) -> String {
    match (file.path(), file.part().base64()) {
        (Some(path), _) => path.display().to_string(),
        (None, Some(_)) => format!("{} (attached)", file.mime_type()),
        (None, None) => file.url().into_owned(),
    }
}

fn failure(error: MediaError) -> ToolError {
    let job_id = error.job_id().map(String::from);
    let kind = match error.kind() {
        MediaErrorKind::InvalidArgument => ErrorKind::InvalidArguments,
        MediaErrorKind::Denied => ErrorKind::PolicyDenied,
        MediaErrorKind::Timeout => ErrorKind::Timeout,
        MediaErrorKind::Interrupted if job_id.is_none() => ErrorKind::Cancelled,
        // The executor still reports a cancelled call as cancelled, and adds the fate of the job.
        _ => ErrorKind::custom("media_error"),
    };
    let failure = ToolError::from(error).with_kind(kind);
    match job_id {
        Some(id) => failure.with_metadata("jobId", id),
        None => failure,
    }
}
