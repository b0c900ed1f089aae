//! The tools that our server offers in the tests.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

use modis_tools::server::Caller;
use modis_tools::{
    ContentPart, Progress, Request, ToolContext, ToolError, ToolOutput, ToolRegistry, tool,
    tool_group,
};
use serde_json::{Value, json};

#[derive(serde::Serialize, schemars::JsonSchema)]
struct Sum {
    sum: i64,
}

#[derive(Default)]
struct Notes(Mutex<Vec<String>>);

#[derive(Default)]
struct Sample {
    paid: AtomicU32,
    waiting: AtomicU32,
    cancelled: AtomicU32,
}

pub(crate) fn registry() -> ToolRegistry {
    let mut registry = ToolRegistry::new();
    registry.include(Sample::default()).unwrap();
    registry
}

#[tool_group]
impl Sample {
    /// Add two numbers.
    #[tool(name = "math.add", read_only, idempotent)]
    async fn add(&self, a: i64, b: i64) -> Sum {
        Sum { sum: a + b }
    }

    /// Draw a chart.
    #[tool]
    async fn chart(&self) -> ToolOutput {
        ToolOutput::text("A chart.")
            .with_part(ContentPart::from_bytes("image/png", b"png"))
            .with_part(ContentPart::from_bytes("application/pdf", b"pdf").with_name("chart.pdf"))
    }

    /// Count, with progress that goes back once.
    #[tool]
    async fn count(&self, context: &ToolContext) -> &'static str {
        for done in [1, 2, 1, 3] {
            context.progress(Progress::new(done).with_total(3).with_message(format!("at {done}")));
        }
        "counted"
    }

    /// Pay, once a person approves.
    #[tool(requires_approval, destructive)]
    async fn pay(&self, amount: u32) -> u32 {
        self.paid.fetch_add(amount, Ordering::SeqCst) + amount
    }

    /// Ask for a name, and then for an age.
    #[tool]
    async fn interview(&self, context: &ToolContext) -> Result<String, ToolError> {
        let name = context.ask(Request::new("input", "Name?"))?;
        let schema = json!({
            "type": "object",
            "properties": {"age": {"type": "integer"}},
            "required": ["age"],
        });
        let age =
            context.ask(Request::new("input", "Age?").with_data(json!({"schema": schema})))?;
        Ok(format!("{} is {}", name.data().unwrap(), age.data().unwrap()["age"]))
    }

    /// Ask as the `question` tool does.
    #[tool]
    async fn survey(&self, context: &ToolContext) -> Result<Value, ToolError> {
        let questions = json!({"questions": [
            {"question": "Why?"},
            {"question": "Which?", "options": ["a", "b"], "multiple": true},
        ]});
        let answer = context.ask(Request::new("question", "Two things.").with_data(questions))?;
        Ok(answer.data().cloned().unwrap())
    }

    /// Have the person sign in.
    #[tool]
    async fn sign_in(&self, context: &ToolContext) -> Result<&'static str, ToolError> {
        context.ask(Request::authorization("https://login.invalid/start", "Sign in."))?;
        Ok("signed in")
    }

    /// Keep a note in the conversation, and list all of its notes.
    #[tool]
    async fn note(&self, context: &ToolContext, text: String) -> String {
        let notes = context.state::<Notes>();
        let mut notes = notes.0.lock().unwrap();
        notes.push(text);
        notes.join(",")
    }

    /// Say who is calling.
    #[tool]
    async fn whoami(&self, context: &ToolContext) -> String {
        let caller = context.value::<Caller>();
        caller.as_deref().and_then(Caller::name).unwrap_or("nobody").to_owned()
    }

    /// Wait to be cancelled.
    #[tool]
    async fn wait(&self, context: &ToolContext) {
        self.waiting.fetch_add(1, Ordering::SeqCst);
        context.cancelled().await;
        self.cancelled.fetch_add(1, Ordering::SeqCst);
    }

    /// Say how many waits have begun, and how many were cancelled.
    #[tool]
    async fn waits(&self) -> [u32; 2] {
        [&self.waiting, &self.cancelled].map(|count| count.load(Ordering::SeqCst))
    }

    /// Use stdout and stdin, as careless code does.
    #[tool]
    fn chatter(&self) -> String {
        println!("a stray line");
        print!("half a stray line");
        format!("read {} bytes", std::io::read_to_string(std::io::stdin()).unwrap().len())
    }

    /// Panic.
    #[tool]
    async fn crash(&self) -> String {
        panic!("on purpose")
    }
}
