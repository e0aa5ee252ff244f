//! Requests to stop, as they reach a program in a terminal.

use std::io::{self, IsTerminal};

use crosscheck_executor::os::StopSignals;
use tokio::signal::unix::{Signal, SignalKind, signal};

pub struct Interrupts {
    stop: StopSignals,
    /// `None` under `nohup`.
    hangup: Option<Signal>,
}

impl Interrupts {
    pub fn listen() -> io::Result<Self> {
        // Elsewhere than on Linux, the sign of `nohup` is that it took the terminal away.
        let is_ignored = ignores_hangup().unwrap_or_else(|| !io::stderr().is_terminal());
        let hangup = (!is_ignored).then(|| signal(SignalKind::hangup()));
        Ok(Self {
            stop: StopSignals::listen()?,
            hangup: hangup.transpose()?,
        })
    }

    pub async fn next(&mut self) {
        tokio::select! {
            () = self.stop.next() => {}
            Some(()) = async { self.hangup.as_mut()?.recv().await } => {}
        }
    }
}

fn ignores_hangup() -> Option<bool> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let mask = status.lines().find_map(|it| it.strip_prefix("SigIgn:"))?;
    // SIGHUP is signal 1, and so the lowest bit.
    Some(u64::from_str_radix(mask.trim(), 16).ok()? & 1 == 1)
}
