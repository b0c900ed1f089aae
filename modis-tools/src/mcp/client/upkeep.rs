//! What goes on for a server between calls. None of it keeps the server alive.

use std::sync::{Arc, Weak};
use std::time::Duration;

use rmcp::model::SubscriptionFilter;
use rmcp::{Peer, RoleClient};
use tokio::sync::Notify;
use tokio::time::sleep;

use super::link::Link;
use super::remote::Remote;

/// The least time between two listings that a server asks for.
const RELIST_PAUSE: Duration = Duration::from_millis(100);
/// The time before a subscription that has ended is made again.
const RESUBSCRIBE_PAUSE: Duration = Duration::from_secs(5);
const FIRST_RETRY: Duration = Duration::from_secs(1);
const MAX_RETRY_PAUSE: Duration = Duration::from_secs(60);

/// Tries a server that was down at the start until it is up. After that, its calls do.
pub(super) fn keep_trying(remote: &Arc<Remote>) {
    let (closed, remote) = (remote.closed.clone(), Arc::downgrade(remote));
    tokio::spawn(closed.run_until_cancelled_owned(async move {
        let mut pause = FIRST_RETRY;
        loop {
            sleep(pause).await;
            let Some(remote) = remote.upgrade().filter(|remote| !remote.has_listed()) else {
                return;
            };
            // Signing in from another process is the one thing that would help.
            let auth = remote.route.auth.as_ref().filter(|_| remote.offers_sign_in());
            let is_worth_it = match auth {
                Some(auth) => auth.has_other_tokens().await,
                None => true,
            };
            if is_worth_it {
                _ = remote.link().await;
            }
            pause = (pause * 3 / 2).min(MAX_RETRY_PAUSE);
        }
    }));
}

/// Lists the tools again whenever the server says that they have changed, and lets go of a link
/// that is lost.
pub(super) fn follow(remote: &Arc<Remote>, link: &Link) {
    let (remote, peer, changed) = (Arc::downgrade(remote), link.peer.clone(), link.changed.clone());
    let lost = link.lost.clone();
    link.run_while_open(async move {
        let following =
            async { tokio::join!(relist(&remote, &changed), subscribe(&peer, &changed)) };
        lost.run_until_cancelled(following).await;
        drop(remote.upgrade().map(|remote| remote.open_link()));
    });
}

async fn relist(remote: &Weak<Remote>, changed: &Notify) {
    loop {
        changed.notified().await;
        let Some(remote) = remote.upgrade() else { return };
        remote.relist().await;
        drop(remote);
        sleep(RELIST_PAUSE).await;
    }
}

/// Since 2026-07-28 a server tells of changes only to those who listen.
async fn subscribe(peer: &Peer<RoleClient>, changed: &Notify) {
    let Some(info) = peer.peer_info().filter(|info| !info.protocol_version.has_initialize()) else {
        return;
    };
    let (offer, mut filter) = (&info.capabilities, SubscriptionFilter::default());
    let if_true = |flag: Option<bool>| flag.filter(|is_set| *is_set);
    filter.tools_list_changed = offer.tools.as_ref().and_then(|it| if_true(it.list_changed));
    filter.resources_list_changed =
        offer.resources.as_ref().and_then(|it| if_true(it.list_changed));
    while filter != SubscriptionFilter::default() && !peer.is_transport_closed() {
        if let Ok(mut subscription) = peer.listen(filter.clone()).await {
            // The tools may have changed while nobody listened.
            changed.notify_one();
            while let Ok(Some(_)) = subscription.next().await {
                changed.notify_one();
            }
        }
        sleep(RESUBSCRIBE_PAUSE).await;
    }
}
