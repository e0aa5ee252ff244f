//! Requests to stop, as they reach a program in a terminal.

use std::io::{self, IsTerminal};

use crosscheck_executor::os::StopSignals;
use tokio::signal::unix::{Signal, SignalKind, signal};

pub struct Interrupts {
    stop: StopSignals,
    /// Only on a terminal, so that `nohup` keeps its meaning.
    hangup: Option<Signal>,
}

impl Interrupts {
    pub fn listen() -> io::Result<Self> {
        let hangup = io::stdout()
            .is_terminal()
            .then(|| signal(SignalKind::hangup()));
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
