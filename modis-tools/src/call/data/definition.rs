//! What a model is told about a tool, and how the executor must treat it.

use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde_json::{Map, Value};

use super::name::portable;
use crate::call::schema::{self, RuleId, Rules};
use crate::io::names::suggestion;

const MAX_NAME_BYTES: usize = 256;

/// A tool's name, description, parameters and hints. Cheap to clone.
///
/// With serde it is a MoDIS definition, which holds the name, description, parameters and `strict`,
/// and `requiresApproval` if that is so.
#[derive(Clone)]
pub struct ToolDefinition(Arc<Inner>);

#[derive(Clone, Default)]
struct Inner {
    name: String,
    portable_name: String,
    description: String,
    parameters: Value,
    rules: Arc<Rules>,
    host_defaults: Map<String, Value>,
    type_trials: Vec<TypeTrial>,
    needs_checked_path: bool,
    output_schema: Option<Value>,
    read_only: bool,
    destructive: bool,
    idempotent: bool,
    strict: bool,
    approval: bool,
    imported: bool,
    reach: Reach,
    appendix: Option<Appendix>,
    timeout: Option<Duration>,
    /// What is wrong with a definition that `#[tool]` made. Registration reports it.
    fault: Option<DefinitionError>,
}

/// A way to try the Rust type of one of a `#[tool]`'s parameters on some JSON.
#[derive(Clone)]
pub(crate) struct TypeTrial {
    /// `None` for a flattened parameter.
    pub(crate) key: Option<&'static str>,
    pub(crate) takes: fn(&str) -> bool,
}

/// Writes the end of a tool's description from the tools that are offered with it.
type Appendix = fn(&[ToolDefinition]) -> String;

/// What a tool has to do with the other tools of the registry that runs it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(dead_code, reason = "only some features have such tools")]
pub(crate) enum Reach {
    #[default]
    None,
    /// It reads their definitions.
    Definitions,
    /// It calls them. No tool can call such a tool, so calls nest one level deep.
    Calls,
    /// It never runs: a call of it is one of the tool in its `name`, with its `arguments`.
    Forward,
}

/// A tool cannot be defined this way.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("tool `{tool}`: {reason}")]
pub struct DefinitionError {
    pub(crate) tool: String,
    pub(crate) reason: String,
}

impl ToolDefinition {
    /// A definition whose arguments must fit `schema`, a JSON Schema of draft 4 to 2020-12.
    ///
    /// # Errors
    /// The name is empty, over 256 bytes or has control characters; or the schema is malformed,
    /// does not describe an object, or refers to something outside itself.
    pub fn new(
        name: impl Into<String>,
        description: impl Into<String>,
        mut schema: Value,
    ) -> Result<Self, DefinitionError> {
        let rules = Rules::compile(&mut schema, false);
        let definition = Self::assemble(name.into(), description.into(), schema, rules);
        definition.check().map(|()| definition)
    }

    /// A definition whose parameters are the fields of `T`.
    ///
    /// # Errors
    /// As [`ToolDefinition::new`].
    pub fn for_type<T: JsonSchema>(
        name: impl Into<String>,
        description: impl Into<String>,
    ) -> Result<Self, DefinitionError> {
        let schema = schema::generator().into_root_schema_for::<T>().to_value();
        let definition = Self::generated(name.into(), description.into(), Ok(schema));
        definition.check().map(|()| definition)
    }

    /// Enforces all of a schema that schemars wrote, and shows the model a tidied one.
    pub(crate) fn generated(
        name: String,
        description: String,
        mut schema: Result<Value, String>,
    ) -> Self {
        schema.iter_mut().for_each(schema::keep_decimal_digits);
        let rules = schema.as_mut().map_err(|e| e.clone()).and_then(|it| Rules::compile(it, true));
        let mut shown = schema.unwrap_or_default();
        schema::tidy_input(&mut shown);
        Self::assemble(name, description, shown, rules)
    }

    fn assemble(
        name: String,
        description: String,
        parameters: Value,
        rules: Result<Rules, String>,
    ) -> Self {
        let fault = rules.as_ref().err().map(|reason| DefinitionError {
            tool: name.clone(),
            reason: format!("invalid schema: {reason}"),
        });
        Self(Arc::new(Inner {
            portable_name: portable(&name),
            name,
            description,
            parameters,
            needs_checked_path: rules.as_ref().is_ok_and(|rules| rules.external.is_needed()),
            rules: Arc::new(rules.unwrap_or_default()),
            fault,
            ..Inner::default()
        }))
    }

    pub(crate) fn check(&self) -> Result<(), DefinitionError> {
        let name = self.name();
        if name.trim().is_empty() || name.len() > MAX_NAME_BYTES || name.contains(char::is_control)
        {
            return Err(self.error(format!(
                "a name takes 1 to {MAX_NAME_BYTES} bytes, without control characters"
            )));
        }
        self.0.fault.clone().map_or(Ok(()), Err)
    }

    fn error(&self, reason: String) -> DefinitionError {
        DefinitionError { tool: self.name().escape_debug().collect(), reason }
    }

    fn with(mut self, change: impl FnOnce(&mut Inner)) -> Self {
        change(Arc::make_mut(&mut self.0));
        self
    }

    /// Notes what registration is to report, unless something is wrong already.
    pub(crate) fn with_fault(self, reason: String) -> Self {
        let fault = self.error(reason);
        self.with(|inner| _ = inner.fault.get_or_insert(fault))
    }

    /// `on_every_call` is for a type whose losses the fast path cannot suspect.
    pub(crate) fn with_type_trials(self, trials: Vec<TypeTrial>, on_every_call: bool) -> Self {
        self.with(|inner| {
            inner.type_trials = trials;
            inner.needs_checked_path |= on_every_call;
        })
    }

    pub(crate) fn type_trials(&self) -> &[TypeTrial] {
        &self.0.type_trials
    }

    pub(crate) fn with_name(self, name: String) -> Self {
        self.with(|inner| (inner.portable_name, inner.name) = (portable(&name), name))
    }

    /// Replaces the description.
    #[must_use]
    pub fn with_description(self, description: impl Into<String>) -> Self {
        self.with(|inner| inner.description = description.into())
    }

    /// Says that the tool changes nothing, which lets its calls overlap. Off by default.
    #[must_use]
    pub fn with_read_only(self, read_only: bool) -> Self {
        self.with(|inner| inner.read_only = read_only)
    }

    /// Tells MCP hosts that the tool may delete or overwrite. Off by default.
    #[must_use]
    pub fn with_destructive(self, destructive: bool) -> Self {
        self.with(|inner| inner.destructive = destructive)
    }

    /// Says that repeating a call has no further effect. Off by default.
    #[must_use]
    pub fn with_idempotent(self, idempotent: bool) -> Self {
        self.with(|inner| inner.idempotent = idempotent)
    }

    /// Asks for the provider's strict mode. Off by default.
    #[must_use]
    pub fn with_strict(self, strict: bool) -> Self {
        self.with(|inner| inner.strict = strict)
    }

    /// Suspends each call until a person approves its arguments. Off by default.
    #[must_use]
    pub fn with_approval(self, required: bool) -> Self {
        self.with(|inner| inner.approval = required)
    }

    /// Says that the tool is another system's, which checks its arguments too. It is then registered
    /// even if this build cannot enforce all of its schema. On for MCP and OpenAPI tools.
    #[must_use]
    pub fn with_imported(self, imported: bool) -> Self {
        self.with(|inner| inner.imported = imported)
    }

    /// Sets a time limit in place of the registry's. [`Duration::MAX`] means none.
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Self {
        self.with(|inner| inner.timeout = Some(timeout))
    }

    /// Describes what the tool returns. It is passed on, not enforced.
    #[must_use]
    pub fn with_output_schema(self, schema: Value) -> Self {
        self.with(|inner| inner.output_schema = Some(schema))
    }

    #[allow(dead_code, reason = "only some features have such tools")]
    pub(crate) fn with_reach(self, reach: Reach) -> Self {
        self.with(|inner| inner.reach = reach)
    }

    #[cfg(feature = "script")]
    pub(crate) fn with_appendix(self, appendix: Appendix) -> Self {
        self.with(|inner| inner.appendix = Some(appendix))
    }

    /// These tools as they are offered together: each with its [`Appendix`], if it has one.
    pub(crate) fn together(mut tools: Vec<Self>) -> Vec<Self> {
        for at in 0..tools.len() {
            let Some(text) = tools[at].0.appendix.map(|write| write(&tools)) else { continue };
            let inner = Arc::make_mut(&mut tools[at].0);
            inner.description += &text;
            inner.appendix = None;
        }
        tools
    }

    pub(crate) fn reach(&self) -> Reach {
        self.0.reach
    }

    /// Whether the executor has nothing to do but run the tool.
    #[inline]
    pub(crate) fn is_plain(&self) -> bool {
        !self.0.approval && self.0.reach == Reach::None
    }

    /// The rules that a top-level parameter has: one for each form of the arguments that lists it.
    pub(crate) fn rules_of(&self, parameter: &str) -> Vec<RuleId> {
        let forms = self.rules().root_forms().into_iter();
        forms.filter_map(|form| Some(form.properties[form.position(parameter)?].rule)).collect()
    }

    pub(crate) fn with_host_default(
        self,
        key: &str,
        value: &Value,
        fits: impl Fn(&Self, &str, &Value) -> bool,
    ) -> Result<Self, DefinitionError> {
        if self.rules_of(key).is_empty() {
            let forms = self.rules().root_forms();
            let known = forms.iter().flat_map(|form| &form.properties).map(|p| p.name.as_str());
            let advice = suggestion(key, known);
            return Err(self.error(format!("it has no parameter `{key}`.{advice}")));
        }
        // The value is neither quoted nor shown to the model: it may be a secret.
        if !fits(&self, key, value) {
            let reason = format!("the default for `{key}` does not fit that parameter's schema");
            return Err(self.error(reason));
        }
        Ok(self.with(|inner| {
            inner.needs_checked_path = true;
            inner.host_defaults.insert(key.to_owned(), value.clone());
            schema::make_optional(&mut inner.parameters, key);
        }))
    }

    /// The name under which the tool is registered.
    #[inline]
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The name in a form that every provider accepts: `orders_lookup` for `orders.lookup`.
    pub fn portable_name(&self) -> &str {
        &self.0.portable_name
    }

    /// What the tool does.
    pub fn description(&self) -> &str {
        &self.0.description
    }

    /// The JSON Schema of the arguments.
    pub fn parameters(&self) -> &Value {
        &self.0.parameters
    }

    /// The JSON Schema of what the tool returns, if that is known.
    pub fn output_schema(&self) -> Option<&Value> {
        self.0.output_schema.as_ref()
    }

    /// Whether the tool changes nothing.
    pub fn is_read_only(&self) -> bool {
        self.0.read_only
    }

    /// Whether the tool says that it may delete or overwrite.
    pub fn is_destructive(&self) -> bool {
        self.0.destructive
    }

    /// Whether repeating a call has no further effect.
    pub fn is_idempotent(&self) -> bool {
        self.0.idempotent
    }

    /// Whether the tool asks for the provider's strict mode.
    pub fn is_strict(&self) -> bool {
        self.0.strict
    }

    /// Whether a person must approve each call.
    #[inline]
    pub fn requires_approval(&self) -> bool {
        self.0.approval
    }

    /// Whether the tool is another system's.
    pub fn is_imported(&self) -> bool {
        self.0.imported
    }

    /// The tool's own time limit.
    pub fn timeout(&self) -> Option<Duration> {
        self.0.timeout
    }

    /// The schema's keywords that this build cannot enforce. Only an imported tool may have any.
    pub fn unenforced_keywords(&self) -> &[&'static str] {
        self.0.rules.external.unenforced()
    }

    #[inline]
    pub(crate) fn rules(&self) -> &Rules {
        &self.0.rules
    }

    pub(crate) fn host_defaults(&self) -> &Map<String, Value> {
        &self.0.host_defaults
    }

    #[inline]
    pub(crate) fn needs_checked_path(&self) -> bool {
        self.0.needs_checked_path
    }
}

/// Leaves out the host's defaults, which may be secrets.
impl std::fmt::Debug for ToolDefinition {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ToolDefinition")
            .field("name", &self.name())
            .field("description", &self.description())
            .field("parameters", self.parameters())
            .finish_non_exhaustive()
    }
}
