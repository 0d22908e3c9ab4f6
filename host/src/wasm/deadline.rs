//! The clock behind the fuel budget.

use std::pin::pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, Wake, Waker};
use std::time::{Duration, Instant};

use tokio::sync::Notify;

/// Drives `work` until it finishes or has used up `allowance`.
///
/// Only time that `work` spends running or asleep counts. Time spent waiting
/// for the executor does not, so busy neighbours cannot make a call expire. No
/// timer is registered unless `work` really sleeps.
pub(super) async fn within<T>(allowance: Duration, work: impl Future<Output = T>) -> Option<T> {
    let alarm = Arc::new(Alarm::default());
    let waker = Waker::from(Arc::clone(&alarm));
    let mut work = pin!(work);
    let mut left = allowance;
    loop {
        let started = Instant::now();
        if let Poll::Ready(output) = work.as_mut().poll(&mut Context::from_waker(&waker)) {
            return Some(output);
        }
        if alarm.take().is_some() {
            left = left.checked_sub(started.elapsed())?;
            tokio::task::yield_now().await;
        } else {
            let expiry = (started + left).into();
            let _ = tokio::time::timeout_at(expiry, alarm.bell.notified()).await;
            let woken = alarm.take().unwrap_or_else(Instant::now);
            left = left.checked_sub(woken - started)?;
        }
    }
}

/// Lets other tasks run. Unlike Tokio's, it wakes at once, so [`within`] does not take it for a sleep.
pub(super) async fn yield_now() {
    let mut yielded = false;
    std::future::poll_fn(|cx| {
        if std::mem::replace(&mut yielded, true) {
            return Poll::Ready(());
        }
        cx.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

/// A waker that remembers when it was first woken.
#[derive(Default)]
struct Alarm {
    rang_at: Mutex<Option<Instant>>,
    bell: Notify,
}

impl Alarm {
    fn take(&self) -> Option<Instant> {
        self.rang_at
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .take()
    }
}

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        let mut rang_at = self.rang_at.lock().unwrap_or_else(PoisonError::into_inner);
        rang_at.get_or_insert_with(Instant::now);
        self.bell.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn work_that_never_wakes_expires() {
        assert_eq!(
            within(Duration::from_millis(5), std::future::pending::<()>()).await,
            None
        );
    }

    #[tokio::test]
    async fn work_that_only_yields_expires() {
        let spin = async {
            loop {
                yield_now().await;
            }
        };
        assert_eq!(within(Duration::from_millis(5), spin).await, None::<()>);
    }

    #[tokio::test]
    async fn waiting_for_the_executor_is_free() {
        let allowance = Duration::from_secs(1);
        let work = async {
            for _ in 0..3 {
                yield_now().await;
            }
        };
        let neighbour = async { std::thread::sleep(allowance * 2) };
        let (finished, ()) = tokio::join!(biased; within(allowance, work), neighbour);
        assert_eq!(finished, Some(()));
    }
}
