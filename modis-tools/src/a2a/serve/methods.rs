//! The protocol's methods: their parameters checked, and their results.

use std::sync::Arc;

use a2a::{A2AError, JsonRpcRequest, ListTasksRequest, ListTasksResponse, Message, Part};
use a2a::{PartContent, Role, SendMessageRequest, error_code, methods};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::stream::Events;
use crate::a2a::work::{Replica, Task, is_usable_id, state_from_wire, store_failed};
use crate::io::encoding;
use crate::store::backend::{TaskPage, TaskQuery};

const DEFAULT_PAGE_SIZE: i32 = 50;
const MAX_PAGE_SIZE: i32 = 100;

pub(super) enum Reply {
    Whole(Box<Outcome>),
    Stream(Box<Events>),
}

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Outcome {
    Sent { task: a2a::Task },
    Task(a2a::Task),
    Page(ListTasksResponse),
}

pub(super) async fn call(
    replica: &Arc<Replica>,
    owner: &str,
    request: JsonRpcRequest,
) -> Result<Reply, A2AError> {
    let params = request.params.unwrap_or_else(|| json!({}));
    let result = match request.method.as_str() {
        methods::SEND_MESSAGE => return send(replica, owner, parse(params)?, false).await,
        methods::SEND_STREAMING_MESSAGE => return send(replica, owner, parse(params)?, true).await,
        methods::SUBSCRIBE_TO_TASK => return subscribe(replica, owner, parse(params)?).await,
        methods::GET_TASK => {
            let a2a::GetTaskRequest { id, history_length, .. } = parse(params)?;
            let history_length = length(history_length)?;
            Outcome::Task(replica.task(owner, &id).await?.to_wire(history_length))
        }
        methods::CANCEL_TASK => {
            let a2a::CancelTaskRequest { id, .. } = parse(params)?;
            Outcome::Task(replica.cancel(owner, &id).await?.to_wire(None))
        }
        methods::LIST_TASKS => Outcome::Page(list(replica, owner, parse(params)?).await?),
        methods::GET_EXTENDED_AGENT_CARD => {
            return Err(A2AError::unsupported_operation("this agent has no extended card"));
        }
        // What is left of the protocol's methods configures push notifications.
        other if methods::is_valid(other) => {
            return Err(A2AError::push_notification_not_supported());
        }
        other => return Err(A2AError::method_not_found(other)),
    };
    Ok(Reply::Whole(Box::new(result)))
}

async fn send(
    replica: &Arc<Replica>,
    owner: &str,
    request: SendMessageRequest,
    is_streamed: bool,
) -> Result<Reply, A2AError> {
    let configuration = request.configuration.as_ref();
    if configuration.is_some_and(|it| it.task_push_notification_config.is_some()) {
        return Err(A2AError::push_notification_not_supported());
    }
    let history_length = length(configuration.and_then(|it| it.history_length))?;
    let is_awaited = configuration.and_then(|it| it.return_immediately) != Some(true);

    let mut follower = replica.receive(owner, checked(request.message)?, is_streamed).await?;
    if is_streamed {
        return Ok(Reply::Stream(Events::of_message(follower, history_length)));
    }
    if is_awaited {
        follower.settled().await;
    }
    Ok(Reply::Whole(Box::new(Outcome::Sent { task: follower.task().to_wire(history_length) })))
}

async fn subscribe(
    replica: &Arc<Replica>,
    owner: &str,
    request: a2a::SubscribeToTaskRequest,
) -> Result<Reply, A2AError> {
    let follower = replica.follow(owner, &request.id, true).await?;
    match follower.task().record.state {
        state if state.is_final() => Err(A2AError::unsupported_operation(format!(
            "the task is {state}: read it with GetTask"
        ))),
        _ => Ok(Reply::Stream(Events::of_subscription(follower))),
    }
}

async fn list(
    replica: &Replica,
    owner: &str,
    request: ListTasksRequest,
) -> Result<ListTasksResponse, A2AError> {
    let page_size = request.page_size.unwrap_or(DEFAULT_PAGE_SIZE);
    if !(1..=MAX_PAGE_SIZE).contains(&page_size) {
        return Err(A2AError::invalid_params(format!(
            "pageSize must be from 1 to {MAX_PAGE_SIZE}"
        )));
    }
    let (size, history_length) = (page_size as usize, length(request.history_length)?);
    let state = request.status.filter(|state| *state != a2a::TaskState::Unspecified);
    let query = TaskQuery {
        owner: owner.to_owned(),
        context_id: optional_id("contextId", request.context_id)?,
        state: state.as_ref().and_then(state_from_wire),
        since: request.status_timestamp_after.map(|time| time.timestamp_millis()),
        after: request
            .page_token
            .filter(|token| !token.is_empty())
            .as_deref()
            .map(position)
            .transpose()?,
        // One more shows whether there is another page.
        limit: size + 1,
    };
    let page = match state.is_some() && query.state.is_none() {
        true => TaskPage::default(),
        false => replica.store.list(&query).await.map_err(store_failed)?,
    };
    let last = page.tasks.get(size).and(page.tasks.get(size - 1));
    let next_page_token =
        last.map(|task| format!("{}_{}", task.status_time, task.id)).unwrap_or_default();
    // A damaged task is logged, and does not hide the others.
    let show = |record| {
        let mut task = Task::read(record).ok()?.to_wire(history_length);
        task.artifacts.take_if(|_| request.include_artifacts != Some(true));
        Some(task)
    };
    Ok(ListTasksResponse {
        tasks: page.tasks.into_iter().take(size).filter_map(show).collect(),
        next_page_token,
        page_size,
        total_size: page.total.try_into().unwrap_or(i32::MAX),
    })
}

fn position(page_token: &str) -> Result<(i64, String), A2AError> {
    let parts = page_token.split_once('_').filter(|(_, id)| is_usable_id(id));
    let position = parts.and_then(|(time, id)| Some((time.parse().ok()?, id.to_owned())));
    position.ok_or_else(|| A2AError::invalid_params("pageToken is not one that this agent gave"))
}

fn parse<T: DeserializeOwned>(params: Value) -> Result<T, A2AError> {
    serde_path_to_error::deserialize(&params)
        .map_err(|error| A2AError::invalid_params(format!("the params are malformed: {error}")))
}

fn length(history_length: Option<i32>) -> Result<Option<usize>, A2AError> {
    let length = history_length.map(usize::try_from).transpose();
    length.map_err(|_| A2AError::invalid_params("historyLength must not be negative"))
}

/// As in Protobuf, an empty id is none.
fn optional_id(field: &str, id: Option<String>) -> Result<Option<String>, A2AError> {
    match id.filter(|id| !id.is_empty()) {
        Some(id) if !is_usable_id(&id) => Err(A2AError::invalid_params(format!(
            "{field} must be at most 256 bytes, without control characters"
        ))),
        id => Ok(id),
    }
}

fn checked(message: Message) -> Result<Message, A2AError> {
    if message.role != Role::User {
        return Err(A2AError::invalid_params("the message's role must be ROLE_USER"));
    }
    let message_id = optional_id("messageId", Some(message.message_id))?;
    Ok(Message {
        message_id: message_id
            .ok_or_else(|| A2AError::invalid_params("messageId must not be empty"))?,
        context_id: optional_id("contextId", message.context_id)?,
        task_id: optional_id("taskId", message.task_id)?,
        parts: message.parts.into_iter().map(readable).collect::<Result<_, _>>()?,
        ..message
    })
}

/// A file of text becomes that text. The model is given no other kind, and no URL is fetched.
fn readable(part: Part) -> Result<Part, A2AError> {
    let kind = part.media_type.as_deref().unwrap_or_default().to_ascii_lowercase();
    // Senders label text as all sorts of things, such as a CSV file as Excel's, so its bytes decide.
    let may_be_text =
        !["image/", "audio/", "video/", "application/pdf"].iter().any(|it| kind.starts_with(it));
    let content = match part.content {
        PartContent::Raw(bytes) if may_be_text => {
            let text = encoding::decode_stated(&bytes, encoding::charset(&kind));
            text.ok().map(|text| PartContent::Text(text.into_owned()))
        }
        PartContent::Raw(_) | PartContent::Url(_) => None,
        content => Some(content),
    };
    let refusal = "this agent takes text, data, and inline files of text or JSON, in UTF-8 or the mediaType's charset";
    let content =
        content.ok_or_else(|| A2AError::new(error_code::CONTENT_TYPE_NOT_SUPPORTED, refusal))?;
    Ok(Part { content, ..part })
}
