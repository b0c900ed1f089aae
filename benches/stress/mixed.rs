//! A seeded generator of mixed calls, which knows what each must give.
//!
//! Many conversations run at once. Each plays rounds: a few calls, alone or as a batch, on a registry
//! of one [`Setup`]. After each round, its ledger must show the effects of exactly the calls that
//! succeeded. A broken promise is a panic. `tests/core/stress.rs` runs this file too.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use modis_tools::{Answer, CallStatus, Decision, ErrorKind, Order, Session};
use modis_tools::{ToolCall, ToolRegistry, ToolResult};

use super::tools::{self, Ledger};

const CONVERSATIONS: u64 = 64;

/// A round that takes this long has lost a result.
const PATIENCE: Duration = Duration::from_secs(60);

/// The hook denies the calls whose number has this bit.
const FORBIDDEN: u64 = 1 << 40;

/// SplitMix64, so that a seed means the same calls everywhere.
pub(crate) struct Dice(pub(crate) u64);

impl Dice {
    pub(crate) fn below(&mut self, bound: u64) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ (mixed >> 31)) % bound
    }

    pub(crate) fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u64) as usize]
    }
}

/// How a call ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fate {
    Clean,
    Repaired,
    Refused,
    UnknownTool,
    Failed,
    Panicked,
    TimedOut,
    Cancelled,
    NotStarted,
    Denied,
    Suspended,
    Declined,
    /// The host dropped its future, so it has no result.
    Dropped,
}

impl Fate {
    fn outcome(self) -> (CallStatus, Option<ErrorKind>) {
        let (status, kind) = match self {
            Self::Clean | Self::Repaired => return (CallStatus::Succeeded, None),
            Self::Refused => (CallStatus::NotStarted, ErrorKind::InvalidArguments),
            Self::UnknownTool => (CallStatus::NotStarted, ErrorKind::UnknownTool),
            Self::Failed => (CallStatus::Failed, ErrorKind::Internal),
            Self::Panicked => (CallStatus::Interrupted, ErrorKind::Panic),
            Self::TimedOut => (CallStatus::Interrupted, ErrorKind::Timeout),
            Self::Cancelled => (CallStatus::Interrupted, ErrorKind::Cancelled),
            Self::NotStarted => (CallStatus::NotStarted, ErrorKind::NotStarted),
            Self::Denied => (CallStatus::Denied, ErrorKind::PolicyDenied),
            Self::Suspended => (CallStatus::Suspended, ErrorKind::Suspended),
            Self::Declined => (CallStatus::Denied, ErrorKind::Declined),
            Self::Dropped => unreachable!("a dropped call has no outcome"),
        };
        (status, Some(kind))
    }

    fn says_its_number(self) -> bool {
        use Fate::*;
        matches!(self, Clean | Repaired | Failed | Panicked | Denied | Suspended | Declined)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Setup {
    /// The defaults, so clean arguments take the fast path.
    Plain,
    /// Hooks before and after each call.
    Hooked,
    Sequential,
    /// All calls at once, with requests answered in place.
    Concurrent,
}

impl Setup {
    const ALL: [Self; 4] = [Self::Plain, Self::Hooked, Self::Sequential, Self::Concurrent];

    fn registry(self) -> ToolRegistry {
        let mut registry = tools::registry();
        match self {
            Self::Plain => &mut registry,
            Self::Hooked => registry.after_call(async |result| result).before_call(async |call| {
                match call.arguments()["n"].as_u64() {
                    Some(n) if n & FORBIDDEN != 0 => Decision::Deny(format!("Not <{n}>.")),
                    _ => Decision::Allow,
                }
            }),
            Self::Sequential => registry.set_order(Order::Sequential),
            Self::Concurrent => {
                registry.set_order(Order::Concurrent).wait_for(async |_| Answer::accept())
            }
        };
        registry
    }
}

/// A call, and how it ends if nothing before it stops its batch.
struct Step {
    call: ToolCall,
    n: u64,
    fate: Fate,
}

impl Step {
    fn effect(&self) -> u64 {
        let writes = matches!(self.call.name(), "record" | "confirm");
        if writes && matches!(self.fate, Fate::Clean | Fate::Repaired) { self.n } else { 0 }
    }
}

/// Conversations, which go on from one [`run`](Self::run) to the next.
pub(crate) struct Mix(Vec<Conversation>);

impl Mix {
    pub(crate) fn new(seed: u64) -> Self {
        let (registries, root) = (Arc::new(Setup::ALL.map(Setup::registry)), Session::new());
        let conversation = |number: u64| Conversation {
            registries: registries.clone(),
            session: root.fork(),
            root: root.clone(),
            is_lasting: number.is_multiple_of(2),
            dice: Dice(seed * CONVERSATIONS + number),
            last_n: number,
            sum: 0,
            tally: BTreeMap::new(),
        };
        Self((0..CONVERSATIONS).map(conversation).collect())
    }

    /// Makes at least this many more calls.
    pub(crate) async fn run(&mut self, calls: u64) {
        let playing = self.0.drain(..).map(|conversation| conversation.play(calls));
        self.0 = playing.collect::<tokio::task::JoinSet<_>>().join_all().await;
    }

    /// How many calls have ended in each way.
    pub(crate) fn tally(&self) -> BTreeMap<Fate, u64> {
        let mut total = BTreeMap::new();
        for (fate, count) in self.0.iter().flat_map(|conversation| &conversation.tally) {
            *total.entry(*fate).or_default() += count;
        }
        total
    }
}

struct Conversation {
    registries: Arc<[ToolRegistry; 4]>,
    root: Session,
    session: Session,
    /// Keeps one session throughout, which shows what a session fails to let go of.
    is_lasting: bool,
    dice: Dice,
    last_n: u64,
    /// What the session's ledger must hold.
    sum: u64,
    tally: BTreeMap<Fate, u64>,
}

impl Conversation {
    fn calls(&self) -> u64 {
        self.tally.values().sum()
    }

    /// Makes its share of `calls`.
    async fn play(mut self, calls: u64) -> Self {
        let end = self.calls() + calls.div_ceil(CONVERSATIONS);
        while self.calls() < end {
            tokio::time::timeout(PATIENCE, self.round()).await.expect("a call got no result");
        }
        self
    }

    async fn round(&mut self) {
        if !self.is_lasting && self.dice.below(10) == 0 {
            (self.session, self.sum) = (self.root.fork(), 0);
        }
        let setup = self.dice.pick(&Setup::ALL);
        let length = self.dice.pick(&[1, 1, 1, 1, 2, 3, 5, 8, 24]);
        let steps: Vec<_> = (0..length).map(|_| self.any_step(setup)).collect();
        match self.dice.below(16) {
            0 => self.interrupt(setup, steps, Fate::Cancelled).await,
            1 => self.interrupt(setup, steps, Fate::Dropped).await,
            _ => self.complete(setup, steps).await,
        }
        let sum = self.session.state::<Ledger>().sum.load(SeqCst);
        assert_eq!(sum, self.sum, "{setup:?}: an effect was lost, repeated, or not allowed");
    }

    fn any_step(&mut self, setup: Setup) -> Step {
        const WORKING: &[&str] = &["echo", "echo", "echo_later", "echo_plain", "record", "record"];
        let (names, fate): (&[&str], _) = match self.dice.below(100) {
            0..15 => (WORKING, Fate::Repaired),
            15..25 => (WORKING, Fate::Refused),
            25..28 => (&["recrod", "launch", ""], Fate::UnknownTool),
            28..34 => (&["fail", "fail_plain"], Fate::Failed),
            34..39 => (&["explode", "explode_plain"], Fate::Panicked),
            39..42 => (&["overrun", "overrun", "overrun_plain"], Fate::TimedOut),
            42..46 if setup == Setup::Concurrent => (&["confirm"], Fate::Clean),
            42..46 => (&["confirm"], Fate::Suspended),
            46..58 if setup == Setup::Hooked => (WORKING, Fate::Denied),
            _ => (WORKING, Fate::Clean),
        };
        self.step(names, fate)
    }

    fn step(&mut self, names: &[&str], fate: Fate) -> Step {
        self.last_n += CONVERSATIONS;
        let n = self.last_n | if fate == Fate::Denied { FORBIDDEN } else { 0 };
        let arguments = self.dice.pick(match fate {
            Fate::Repaired => &[
                r#"{"n": "@"}"#,
                r#"{"n": @.0,}"#,
                "{'N': @}",
                "```json\n{\"n\": @}\n```",
                r#"{"arguments": "{\"n\": @}"}"#,
            ][..],
            Fate::Refused => &[
                r#"{"n": @"#,
                r#"{"n": @.5}"#,
                r#"{"n": -@}"#,
                r#"{"n": @, "m": 1}"#,
                r#"{"n": @, "n": 0}"#,
                "{}",
            ],
            _ => &[r#"{"n": @}"#],
        });
        let arguments = arguments.replace('@', &n.to_string());
        let call = ToolCall::new(format!("call_{n}"), self.dice.pick(names), arguments);
        Step { call, n, fate }
    }

    /// Runs the steps to their end, answering most suspensions and going on from there.
    async fn complete(&mut self, setup: Setup, mut steps: Vec<Step>) {
        // Whether such a thread still runs is a race, and decides whether later calls start.
        let racing = steps.iter().position(|step| step.call.name() == "overrun_plain");
        steps.truncate(racing.map_or(steps.len(), |at| at + 1));
        loop {
            let results = execute(&self.registries[setup as usize], &steps, &self.session).await;
            let Some(at) = self.check(setup, &steps, &results) else { return };
            let (answer, fate) = match self.dice.below(5) {
                0 => return,
                1 => (Answer::decline(), Fate::Declined),
                _ => (Answer::accept(), Fate::Clean),
            };
            self.session.answer(results[at].pending().expect("it is suspended"), answer);
            steps.drain(..at);
            steps[0].fate = fate;
        }
    }

    /// Puts a call that waits among the steps, and cancels or drops the round once that has begun.
    async fn interrupt(&mut self, setup: Setup, mut steps: Vec<Step>, how: Fate) {
        // Only where calls keep their order is it certain which of them have run by then.
        steps.retain(|step| {
            setup != Setup::Concurrent && !matches!(step.call.name(), "confirm" | "overrun_plain")
        });
        let at = self.dice.below(steps.len() as u64 + 1) as usize;
        steps.insert(at, self.step(&["wait", "wait", "wait_plain"], how));
        let (registry, session) = (&self.registries[setup as usize], self.session.child());
        let ledger = session.state::<Ledger>();
        if how == Fate::Dropped {
            tokio::select! {
                results = execute(registry, &steps, &session) => panic!("did not wait: {results:?}"),
                () = ledger.waiting.notified() => {}
            }
            self.sum += steps[..at].iter().map(Step::effect).sum::<u64>();
            *self.tally.entry(how).or_default() += steps.len() as u64;
            return;
        }
        let cancelled = session.clone();
        let cancel = async move {
            ledger.waiting.notified().await;
            cancelled.cancel();
        };
        let (results, _) = tokio::join!(execute(registry, &steps, &session), tokio::spawn(cancel));
        self.check(setup, &steps, &results);
    }

    /// Holds each result to its step. Gives the place of the step that stopped the batch, if any.
    fn check(&mut self, setup: Setup, steps: &[Step], results: &[ToolResult]) -> Option<usize> {
        assert_eq!(results.len(), steps.len(), "{setup:?}: not one result for each call");
        let stop =
            steps.iter().position(|step| matches!(step.fate, Fate::Suspended | Fate::Cancelled));
        for (at, (step, result)) in steps.iter().zip(results).enumerate() {
            let is_reached = stop.is_none_or(|stop| at <= stop);
            let fate = if is_reached { step.fate } else { Fate::NotStarted };
            let (call, kind) = (&step.call, result.error().map(|error| error.kind().clone()));
            let is_right = result.call().id() == call.id()
                && (result.status(), kind) == fate.outcome()
                && result.metadata().contains_key("repairs") == (fate == Fate::Repaired)
                && (!fate.says_its_number() || result.content().contains(&format!("<{}>", step.n)));
            assert!(is_right, "{setup:?}: {call:?} should end as {fate:?}, but gave {result:?}");
            self.sum += if is_reached { step.effect() } else { 0 };
            *self.tally.entry(fate).or_default() += 1;
        }
        stop
    }
}

async fn execute(registry: &ToolRegistry, steps: &[Step], session: &Session) -> Vec<ToolResult> {
    if let [only] = steps {
        return vec![registry.execute_tool_call_with(&only.call, session).await];
    }
    let calls: Vec<_> = steps.iter().map(|step| step.call.clone()).collect();
    registry.execute_tool_calls_with(&calls, session).await
}
