//! One conversation's running browser: its start, its tabs, and the limits of an action.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::timeout;

use super::activity::{Activity, Tab};
use super::devtools::DevTools;
use super::launch::Process;
use super::messages::text;
use super::program::Pipes;
use super::proxy::Proxy;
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
    pub(super) context: String,
    activity: Arc<Mutex<Activity>>,
    /// Whether an action was left midway, so that a script or a load may still be going on.
    is_unsettled: AtomicBool,
}

impl Chromium {
    pub(super) async fn start(settings: &Browser) -> Result<Self, ToolError> {
        let proxy = Proxy::start(settings.fetcher.guard().clone(), settings.max_bytes).await?;
        let (process, pipes) = Process::start(settings.program.as_deref())?;
        let connected =
            timeout(SETUP_TIMEOUT, Self::connect(settings.clone(), proxy, process, pipes)).await;
        connected.map_err(|_| {
            fault("browser", format!("Chromium did not answer within {SETUP_TIMEOUT:?}."))
        })?
    }

    async fn connect(
        settings: Browser,
        proxy: Proxy,
        process: Process,
        (input, output): Pipes,
    ) -> Result<Self, ToolError> {
        let activity = Arc::<Mutex<Activity>>::default();
        let devtools = DevTools::new(input, output, activity.clone());
        // Chromium would otherwise reach loopback and link-local addresses directly.
        let context = json!({"proxyServer": proxy.url(), "proxyBypassList": "<-loopback>"});
        let context = match devtools.send(None, "Target.createBrowserContext", context).await {
            Err(_) if !devtools.is_alive() => return Err(process.why_it_ended().await),
            made => text(&made?, "browserContextId"),
        };
        devtools.send(None, "Target.setDiscoverTargets", json!({"discover": true})).await?;
        let is_unsettled = AtomicBool::new(false);
        let chromium = Self { settings, devtools, proxy, process, context, activity, is_unsettled };
        chromium.refuse_downloads().await?;
        chromium.front().await?;
        Ok(chromium)
    }

    pub(super) fn activity(&self) -> MutexGuard<'_, Activity> {
        lock(&self.activity)
    }

    /// Sends a command to the front tab.
    pub(super) async fn send(
        &self,
        method: &'static str,
        params: Value,
    ) -> Result<Value, ToolError> {
        let session = self.front().await?.session;
        self.devtools.send(session.as_deref(), method, params).await
    }

    /// The front tab, attached to. If pages have closed every tab, a blank one.
    pub(super) async fn front(&self) -> Result<Tab, ToolError> {
        let front = self.activity().tabs.last().cloned();
        let id = match front {
            Some(tab) if tab.session.is_some() => return Ok(tab),
            Some(tab) => tab.id,
            None => self.open_tab().await?,
        };
        let attach = json!({"targetId": id, "flatten": true});
        let attached = self.devtools.send(None, "Target.attachToTarget", attach).await?;
        let session = Some(text(&attached, "sessionId"));
        if let Some(tab) = self.activity().tabs.iter_mut().find(|tab| tab.id == id) {
            tab.session.clone_from(&session);
        }
        let (width, height) = self.settings.viewport;
        let window =
            json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        tokio::try_join!(
            self.devtools.send(session.as_deref(), "Page.enable", json!({})),
            self.devtools.send(session.as_deref(), "Network.enable", json!({})),
            self.devtools.send(session.as_deref(), "Emulation.setDeviceMetricsOverride", window),
        )?;
        Ok(Tab { id, session })
    }

    async fn open_tab(&self) -> Result<String, ToolError> {
        let blank = json!({"url": "about:blank", "browserContextId": self.context});
        let id = text(&self.devtools.send(None, "Target.createTarget", blank).await?, "targetId");
        self.activity().tabs.push(Tab { id: id.clone(), session: None });
        Ok(id)
    }

    /// Closes every tab but the first.
    pub(super) async fn close_popups(&self) {
        let tabs = self.activity().tabs.clone();
        for tab in tabs.into_iter().skip(1) {
            self.activity().remove_tab(&tab.id);
            // It may have closed by itself meanwhile.
            let _ =
                self.devtools.send(None, "Target.closeTarget", json!({"targetId": tab.id})).await;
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
        let _ = self.send("Page.stopLoading", json!({})).await;
        self.activity().is_navigating = false;
        let ping = || self.send("Runtime.evaluate", json!({"expression": "0"}));
        // With no script running, a termination would hit the next one.
        if timeout(SCRIPT_GRACE, ping()).await.is_err() {
            let _ = timeout(SCRIPT_GRACE, self.send("Runtime.terminateExecution", json!({}))).await;
            let _ = ping().await;
        }
        ping().await.map(drop)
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
