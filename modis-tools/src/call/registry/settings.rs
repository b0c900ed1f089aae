//! How a registry runs calls: its limits, order and hooks.

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use super::{CheckedCall, Decision, Next, Order, ToolRegistry};
use crate::call::arguments::Limits;
use crate::{Answer, Request, ToolResult};

pub(super) type Callback<I, O> =
    Arc<dyn Fn(I) -> Pin<Box<dyn Future<Output = O> + Send>> + Send + Sync>;

#[derive(Clone)]
pub(super) struct Settings {
    pub(super) timeout: Duration,
    pub(super) order: Order,
    pub(super) max_concurrency: usize,
    pub(super) max_content_bytes: usize,
    pub(super) arguments: Limits,
    pub(super) before: Vec<Callback<CheckedCall, Decision>>,
    pub(super) around: Vec<Callback<(CheckedCall, Next), ToolResult>>,
    pub(super) after: Vec<Callback<ToolResult, ToolResult>>,
    pub(super) wait_for: Option<Callback<Request, Answer>>,
    /// Whether there is any of the four above.
    pub(super) has_callbacks: bool,
    pub(super) traces_content: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(120),
            order: Order::default(),
            max_concurrency: 16,
            max_content_bytes: 128 << 10,
            arguments: Limits::DEFAULT,
            before: Vec::new(),
            around: Vec::new(),
            after: Vec::new(),
            wait_for: None,
            has_callbacks: false,
            traces_content: false,
        }
    }
}

fn boxed<I, F>(callback: impl Fn(I) -> F + Send + Sync + 'static) -> Callback<I, F::Output>
where
    F: Future + Send + 'static,
{
    Arc::new(move |input| Box::pin(callback(input)))
}

impl ToolRegistry {
    fn configure(&mut self, change: impl FnOnce(&mut Settings)) -> &mut Self {
        let settings = Arc::make_mut(&mut self.settings);
        change(settings);
        settings.has_callbacks = settings.wait_for.is_some()
            || settings.before.len() + settings.around.len() + settings.after.len() > 0;
        self
    }

    /// Sets the time limit of tools that have none of their own; past it, a call is interrupted.
    /// The default is two minutes, and [`Duration::MAX`] means none.
    pub fn set_timeout(&mut self, timeout: Duration) -> &mut Self {
        self.configure(|settings| settings.timeout = timeout)
    }

    /// Sets which calls of a batch may overlap. The default is [`Order::Safe`].
    pub fn set_order(&mut self, order: Order) -> &mut Self {
        self.configure(|settings| settings.order = order)
    }

    /// Sets how many calls of a batch run at once; the others wait. The default is 16, the least 1.
    pub fn set_max_concurrency(&mut self, calls: usize) -> &mut Self {
        self.configure(|settings| settings.max_concurrency = calls.max(1))
    }

    /// Sets the most bytes of text in a result. Longer text loses its middle, and says how much.
    /// The default is 128 KiB, the least 64 bytes.
    pub fn set_max_content_bytes(&mut self, bytes: usize) -> &mut Self {
        self.configure(|settings| settings.max_content_bytes = bytes.max(64))
    }

    /// Sets the most bytes of argument text; a call with more is refused. The default is 4 MiB.
    pub fn set_max_argument_bytes(&mut self, bytes: usize) -> &mut Self {
        self.configure(|settings| settings.arguments.max_bytes = bytes)
    }

    /// Sets how deeply arguments may nest; a deeper call is refused. The default is 64 levels, and
    /// the value is kept within 1 to 128.
    pub fn set_max_argument_depth(&mut self, levels: usize) -> &mut Self {
        self.configure(|settings| settings.arguments.max_depth = levels.clamp(1, 128))
    }

    /// Sets whether a slip with one possible meaning, such as `"5"` for `5`, is accepted. On by default.
    pub fn set_repair(&mut self, repair: bool) -> &mut Self {
        self.configure(|settings| settings.arguments.repair = repair)
    }

    /// Sets whether spans hold content: a call's arguments and result, and an agent's messages.
    /// Off by default, since content may be private.
    pub fn set_trace_content(&mut self, is_traced: bool) -> &mut Self {
        self.configure(|settings| settings.traces_content = is_traced)
    }

    #[allow(dead_code, reason = "only some features have spans of their own")]
    pub(crate) fn traces_content(&self) -> bool {
        self.settings.traces_content
    }

    #[allow(dead_code, reason = "only some features schedule calls")]
    pub(crate) fn max_concurrency(&self) -> usize {
        self.settings.max_concurrency
    }

    /// Adds a hook that decides on each call, after its arguments are checked and before it runs.
    ///
    /// Hooks run in the order of their adding, within the call's time limit. If one panics, the
    /// tool does not run.
    ///
    /// ```
    /// use modis_tools::{Decision, Request, ToolRegistry};
    ///
    /// ToolRegistry::new().before_call(|call| async move {
    ///     match call.arguments()["amount"].as_u64() {
    ///         Some(10_000..) => Decision::Deny("That is over the daily limit.".into()),
    ///         Some(amount @ 100..) => Decision::Ask(Request::approval(format!("Pay {amount}?"))),
    ///         _ => Decision::Allow,
    ///     }
    /// });
    /// ```
    pub fn before_call<F>(
        &mut self,
        hook: impl Fn(CheckedCall) -> F + Send + Sync + 'static,
    ) -> &mut Self
    where
        F: Future<Output = Decision> + Send + 'static,
    {
        self.configure(|settings| settings.before.push(boxed(hook)))
    }

    /// Adds a wrapper around each run of a tool, for a retry, a cache, a rate limit or a log.
    ///
    /// It gets a call that has passed its checks, hooks and approval, so a cache cannot get around
    /// them and a retry does not ask again. It may [run](Next::run) the call never, once or several
    /// times. What it returns becomes this call's result, unless the tool was suspended.
    ///
    /// The first wrapper added is the outermost. Between runs of the tool, the wrappers may wait
    /// for as long as the registry's time limit.
    ///
    /// ```
    /// use modis_tools::{CallStatus, ToolRegistry};
    ///
    /// ToolRegistry::new().around_call(|call, next| async move {
    ///     let result = next.run(call.clone()).await;
    ///     let may_retry = result.status() == CallStatus::Failed && call.definition().is_idempotent();
    ///     if may_retry { next.run(call).await } else { result }
    /// });
    /// ```
    pub fn around_call<F>(
        &mut self,
        wrapper: impl Fn(CheckedCall, Next) -> F + Send + Sync + 'static,
    ) -> &mut Self
    where
        F: Future<Output = ToolResult> + Send + 'static,
    {
        let wrapper = boxed(move |(call, next)| wrapper(call, next));
        self.configure(|settings| settings.around.push(wrapper))
    }

    /// Adds a hook that sees, and may change, every result before its text is shortened.
    ///
    /// If one panics or takes longer than the registry's time limit, the result is withheld.
    pub fn after_call<F>(
        &mut self,
        hook: impl Fn(ToolResult) -> F + Send + Sync + 'static,
    ) -> &mut Self
    where
        F: Future<Output = ToolResult> + Send + 'static,
    {
        self.configure(|settings| settings.after.push(boxed(hook)))
    }

    /// Sets the function that answers requests, so that calls go on instead of being suspended.
    ///
    /// The wait is not part of a call's time limit: it ends when the request expires or the
    /// session is cancelled. One call may ask 32 times.
    pub fn wait_for<F>(
        &mut self,
        handler: impl Fn(Request) -> F + Send + Sync + 'static,
    ) -> &mut Self
    where
        F: Future<Output = Answer> + Send + 'static,
    {
        self.configure(|settings| settings.wait_for = Some(boxed(handler)))
    }
}
