//! A progress bar, on standard error and only on a terminal.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use ddcheck::Monitor;
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

const REFRESH: Duration = Duration::from_millis(150);

/// Runs `job` under a bar with this label, if there is one.
pub fn showing<T>(label: Option<&str>, monitor: &Monitor, job: impl FnOnce() -> T) -> T {
    let style = ProgressStyle::with_template("{prefix} {bar:24} {wide_msg}").expect("the template is valid");
    let bar = ProgressBar::no_length().with_style(style);
    let Some(label) = label.filter(|_| !bar.is_hidden()) else { return job() };
    let (start, (before, _)) = (Instant::now(), monitor.work());
    let (running, finished) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            while finished.recv_timeout(REFRESH) == Err(RecvTimeoutError::Timeout) {
                let (now, expected) = monitor.work();
                let (done, left) = ((now - before).max(1), expected.saturating_sub(now));
                // What is left is a forecast from the intervals so far, and changes with each round.
                let time_left = Duration::try_from_secs_f64(start.elapsed().as_secs_f64() * left as f64 / done as f64);
                bar.set_prefix(label.to_owned());
                bar.set_length(done.saturating_add(left));
                bar.set_position(done);
                bar.set_message(
                    time_left
                        .ok()
                        .filter(|_| done > 1)
                        .map_or(String::new(), |time| format!("about {} left", HumanDuration(time))),
                );
            }
            bar.finish_and_clear();
        });
        let _running = running;
        job()
    })
}
