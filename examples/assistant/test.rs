//! Runs the assistant, a new process for each command, against a scripted model on loopback.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};
use tempfile::TempDir;

const DONE: i32 = 0;
const FAILED: i32 = 1;
const PENDING: i32 = 3;

struct Assistant {
    dir: TempDir,
    base_url: String,
    requests: Receiver<Value>,
}

impl Assistant {
    /// Starts a model that gives these replies in turn.
    fn new<const N: usize>(replies: [Value; N]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let base_url = format!("http://{}", listener.local_addr().unwrap());
        let (sender, requests) = mpsc::channel();
        std::thread::spawn(move || {
            for reply in replies {
                let (mut stream, _) = listener.accept().unwrap();
                sender.send(read_request(&stream)).unwrap();
                let head =
                    "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close";
                write!(stream, "{head}\r\n\r\ndata: {reply}\n\ndata: [DONE]\n\n").unwrap();
            }
        });
        Self { dir: TempDir::new().unwrap(), base_url, requests }
    }

    /// Runs one command, checks its exit code, and gives its stderr followed by its stdout.
    #[track_caller]
    fn run(&self, args: &[&str], code: i32) -> String {
        let output = Command::new(env!("CARGO_BIN_EXE_assistant"))
            .env("OPENAI_BASE_URL", &self.base_url)
            .env("ASSISTANT_DIR", self.dir.path())
            .env_remove("OPENAI_API_KEY")
            .args(args)
            .output()
            .unwrap();
        let text = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
        assert_eq!(output.status.code(), Some(code), "{text}");
        text
    }

    /// Asks for something that needs approval, and gives the request's id.
    #[track_caller]
    fn ask_until_pending(&self, prompt: &str) -> String {
        self.run(&["ask", prompt], PENDING).split_whitespace().last().unwrap().to_owned()
    }

    /// The tool results in the model's latest request.
    fn results(&self) -> Vec<String> {
        let request = self.requests.try_iter().last().unwrap();
        let messages = request["messages"].as_array().unwrap();
        let results = messages.iter().filter(|message| message["role"] == "tool");
        results.map(|message| message["content"].as_str().unwrap().to_owned()).collect()
    }
}

fn read_request(stream: &TcpStream) -> Value {
    let mut reader = BufReader::new(stream);
    let mut length = 0;
    for line in reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()) {
        if let Some(value) = line.to_lowercase().strip_prefix("content-length: ") {
            length = value.parse().unwrap();
        }
    }
    serde_json::from_reader(reader.take(length)).unwrap()
}

fn calls(name: &str, arguments: Value) -> Value {
    let function = json!({"name": name, "arguments": arguments.to_string()});
    let call = json!({"index": 0, "id": name, "type": "function", "function": function});
    json!({"choices": [{"index": 0, "delta": {"tool_calls": [call]}, "finish_reason": "tool_calls"}]})
}

fn says(text: &str) -> Value {
    json!({"choices": [{"index": 0, "delta": {"content": text}, "finish_reason": "stop"}]})
}

#[test]
fn a_later_process_approves_once_and_has_every_tool() {
    let assistant = Assistant::new([
        calls("notes_add", json!({"text": "The release is out."})),
        calls("write", json!({"path": "log.txt", "content": "one\n"})),
        calls("bash", json!({"command": "echo two >> log.txt"})),
        calls("skills_read", json!({"name": "standup"})),
        calls("notes_list", json!({})),
        calls("text_count_words", json!({"text": "The release is out."})),
        says("Done: the release."),
    ]);
    let log = || fs::read_to_string(assistant.dir.path().join("workspace/log.txt")).unwrap();

    let id = assistant.ask_until_pending("Log the release and write my stand-up.");
    assert!(assistant.run(&["resume"], PENDING).contains("echo two >> log.txt"));
    assert_eq!(log(), "one\n");

    assert!(assistant.run(&["approve", &id], DONE).contains("Done: the release."));
    let results = assistant.results();
    assert!(results[3].contains("Done, Next and Blocked"), "{results:?}");
    assert_eq!(results[4..], [r#"["The release is out."]"#, "4"]);

    assistant.run(&["approve", &id], FAILED);
    assert_eq!(log(), "one\ntwo\n");
}

#[test]
fn a_declined_call_does_not_run_and_the_conversation_goes_on() {
    let assistant = Assistant::new([
        calls("notes_add", json!({"text": "Buy milk."})),
        calls("notes_clear", json!({})),
        says("I kept them."),
        calls("notes_list", json!({})),
        says("Milk."),
    ]);
    let id = assistant.ask_until_pending("Note the milk, then clear my notes.");
    assistant.run(&["decline", &id, "I still need them."], DONE);
    assistant.run(&["ask", "What is left?"], DONE);

    let results = assistant.results();
    assert!(results[1].contains("I still need them."), "{results:?}");
    assert_eq!(results[2], r#"["Buy milk."]"#);
}

#[test]
fn a_prompt_outlives_a_failed_request() {
    let assistant = Assistant::new([says("Hello.")]);
    assistant.run(&["--base-url", "nonsense", "ask", "Greet me."], FAILED);
    assistant.run(&["ask", " "], FAILED);
    assert!(assistant.run(&["resume"], DONE).contains("Hello."));
}

#[test]
fn state_that_is_missing_corrupt_or_in_use_is_an_error() {
    let assistant = Assistant::new([]);
    assert!(assistant.run(&["approve", "1"], FAILED).contains("no conversation"));

    let state = assistant.dir.path().join("state.json");
    fs::write(&state, r#"{"version": ["#).unwrap();
    assert!(assistant.run(&["ask", "Hello."], FAILED).contains("state.json"));
    assert_eq!(fs::read_to_string(&state).unwrap(), r#"{"version": ["#);

    let lock = File::open(assistant.dir.path().join("lock")).unwrap();
    lock.lock().unwrap();
    assert!(assistant.run(&["resume"], FAILED).contains("another assistant"));
}
