//! One conversation's running browser: its start, its tabs, and the limits of an action.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use chromiumoxide::Command;
use chromiumoxide::cdp::browser_protocol::browser::BrowserContextId;
use chromiumoxide::cdp::browser_protocol::emulation::SetDeviceMetricsOverrideParams;
use chromiumoxide::cdp::browser_protocol::target::{
    AttachToTargetParams, CloseTargetParams, CreateBrowserContextParams, CreateTargetParams,
    SetDiscoverTargetsParams,
};
use chromiumoxide::cdp::browser_protocol::{network, page};
use chromiumoxide::cdp::js_protocol::runtime::{EvaluateParams, TerminateExecutionParams};
use tokio::time::timeout;
use url::Url;

use super::activity::{Activity, Tab};
use super::devtools::DevTools;
use super::launch::Process;
use super::proxy::{PrivatePort, Proxy};
use super::{Browser, fault};
use crate::ToolError;
use crate::io::lock;
use crate::web::WebErrorKind;

const SETUP_TIMEOUT: Duration = Duration::from_secs(60);
/// How long a page may take to answer before its script is stopped.
const SCRIPT_GRACE: Duration = Duration::from_secs(1);
/// How long it may take after that before the browser is given up.
const RECOVERY_TIMEOUT: Duration = Duration::from_secs(15);
const MAX_REFUSALS_NOTED: usize = 5;

/// Dropping it ends the browser.
pub(crate) struct Chromium {
    pub(super) settings: Browser,
    pub(super) devtools: DevTools,
    pub(super) proxy: Proxy,
    pub(super) process: Process,
    /// The pages' context: it uses the proxy, and keeps cookies in memory only.
    pub(super) context: Option<BrowserContextId>,
    activity: Arc<Mutex<Activity>>,
    /// Whether an action was left midway, so that a script or a load may still be going on.
    is_unsettled: AtomicBool,
    _devtools_port: Option<PrivatePort>,
}

impl Chromium {
    pub(super) async fn start(settings: &Browser) -> Result<Self, ToolError> {
        let proxy = Proxy::start(settings.fetcher.guard().clone(), settings.max_bytes).await?;
        let process = Process::start(settings.program.as_deref()).await?;
        let connected =
            timeout(SETUP_TIMEOUT, Self::connect(settings.clone(), proxy, process)).await;
        connected.map_err(|_| {
            fault("browser", format!("Chromium did not answer within {SETUP_TIMEOUT:?}."))
        })?
    }

    async fn connect(settings: Browser, proxy: Proxy, process: Process) -> Result<Self, ToolError> {
        let port = Url::parse(&process.endpoint)?.port().map(PrivatePort::new);
        let activity = Arc::<Mutex<Activity>>::default();
        let devtools = DevTools::connect(&process.endpoint, activity.clone()).await?;
        let context = CreateBrowserContextParams {
            proxy_server: Some(proxy.url()),
            // Chromium would otherwise reach loopback and link-local addresses directly.
            proxy_bypass_list: Some("<-loopback>".into()),
            ..Default::default()
        };
        let context = Some(devtools.send(None, context).await?.browser_context_id);
        devtools.send(None, SetDiscoverTargetsParams::new(true)).await?;
        let is_unsettled = AtomicBool::new(false);
        let chromium = Self {
            settings,
            devtools,
            proxy,
            process,
            context,
            activity,
            is_unsettled,
            _devtools_port: port,
        };
        chromium.refuse_downloads().await?;
        chromium.front().await?;
        Ok(chromium)
    }

    pub(super) fn activity(&self) -> MutexGuard<'_, Activity> {
        lock(&self.activity)
    }

    /// Sends a command to the front tab.
    pub(super) async fn send<C: Command>(&self, command: C) -> Result<C::Response, ToolError> {
        let session = self.front().await?.session;
        self.devtools.send(session.as_deref(), command).await
    }

    /// The front tab, attached to. If pages have closed every tab, a blank one.
    pub(super) async fn front(&self) -> Result<Tab, ToolError> {
        let front = self.activity().tabs.last().cloned();
        let id = match front {
            Some(tab) if tab.session.is_some() => return Ok(tab),
            Some(tab) => tab.id,
            None => self.open_tab().await?,
        };
        let attach =
            AttachToTargetParams { flatten: Some(true), ..AttachToTargetParams::new(id.clone()) };
        let session = Some(String::from(self.devtools.send(None, attach).await?.session_id));
        if let Some(tab) = self.activity().tabs.iter_mut().find(|tab| tab.id == id) {
            tab.session.clone_from(&session);
        }
        let (width, height) = self.settings.viewport;
        tokio::try_join!(
            self.devtools.send(session.as_deref(), page::EnableParams::default()),
            self.devtools.send(session.as_deref(), network::EnableParams::default()),
            self.devtools.send(
                session.as_deref(),
                SetDeviceMetricsOverrideParams::new(width, height, 1.0, false)
            ),
        )?;
        Ok(Tab { id, session })
    }

    async fn open_tab(&self) -> Result<String, ToolError> {
        let blank = CreateTargetParams {
            browser_context_id: self.context.clone(),
            ..CreateTargetParams::new("about:blank")
        };
        let id = String::from(self.devtools.send(None, blank).await?.target_id);
        self.activity().tabs.push(Tab { id: id.clone(), session: None });
        Ok(id)
    }

    /// Closes every tab but the first.
    pub(super) async fn close_popups(&self) {
        let tabs = self.activity().tabs.clone();
        for tab in tabs.into_iter().skip(1) {
            self.activity().remove_tab(&tab.id);
            // It may have closed by itself meanwhile.
            let _ = self.devtools.send(None, CloseTargetParams::new(tab.id)).await;
        }
    }

    /// Runs one action within the limits on bytes and on time, of which it gets `wait` more.
    pub(crate) async fn act<T>(
        &self,
        wait: Duration,
        action: impl Future<Output = Result<T, ToolError>>,
    ) -> Result<T, ToolError> {
        self.proxy.reset();
        self.activity().reset();
        self.is_unsettled.store(true, Relaxed);
        let limit = self.settings.timeout.saturating_add(wait);
        let error = match timeout(limit, action).await {
            _ if self.proxy.is_exhausted() => self.too_many_bytes(),
            Ok(outcome) => {
                self.is_unsettled.store(false, Relaxed);
                return outcome;
            }
            Err(_) => fault(
                "timeout",
                format!("The page was stopped, since it had not finished within {limit:?}."),
            ),
        };
        self.recover().await;
        Err(error)
    }

    pub(super) fn too_many_bytes(&self) -> ToolError {
        fault(
            "too_large",
            format!("The transfer was stopped at the limit of {} bytes.", self.settings.max_bytes),
        )
    }

    /// Stops what an unfinished action left going, and tells whether the browser can be used.
    pub(super) async fn recover(&self) -> bool {
        if self.is_unsettled.load(Relaxed) {
            match timeout(RECOVERY_TIMEOUT, self.stop_page()).await {
                Ok(Ok(())) => self.is_unsettled.store(false, Relaxed),
                _ => return false,
            }
        }
        self.devtools.is_alive()
    }

    async fn stop_page(&self) -> Result<(), ToolError> {
        self.refuse_downloads().await?;
        // These two fail while a navigation commits. Only the page's answer counts.
        let _ = self.send(page::StopLoadingParams::default()).await;
        self.activity().is_navigating = false;
        // With no script running, a termination would hit the next one.
        if timeout(SCRIPT_GRACE, self.send(EvaluateParams::new("0"))).await.is_err() {
            let _ = timeout(SCRIPT_GRACE, self.send(TerminateExecutionParams::default())).await;
            let _ = self.send(EvaluateParams::new("0")).await;
        }
        self.send(EvaluateParams::new("0")).await.map(drop)
    }

    /// Dialogs, refused connections and the like since the last call of this, as sentences.
    pub(crate) fn take_notes(&self) -> Vec<String> {
        let mut activity = self.activity();
        let mut notes = std::mem::take(&mut activity.notes);
        if let Some(transfer) = activity.transfer.take() {
            notes.push(format!(
                "The page offered the file {:?}, which only the download tool saves.",
                transfer.name
            ));
        }
        let refusals = self
            .proxy
            .failures()
            .into_iter()
            .filter(|failure| failure.error.kind() == WebErrorKind::UnsafeUrl);
        notes.extend(
            refusals
                .take(MAX_REFUSALS_NOTED)
                .map(|failure| format!("A request was refused. {}", failure.error)),
        );
        notes
    }
}
