//! Shows jobs as they run: each line under its job's name, and on a terminal a spinner for each.

use std::io;
use std::time::Duration;

use crosscheck_executor::Sink;
use crosscheck_protocol::StepReport;
use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::text::{BOLD, CYAN, DIM, RED, YELLOW, one_line, print, styled, tamed};

/// A line that goes on for longer is shown in pieces.
const MAX_LINE_BYTES: usize = 1024 * 1024;
const TICK: Duration = Duration::from_millis(120);

/// How the executor marks a line, and how it is shown.
const MARKS: [(&str, &str, &str); 6] = [
    ("##[error]", RED, "error: "),
    ("##[warning]", YELLOW, "warning: "),
    ("##[notice]", CYAN, "notice: "),
    ("##[debug]", DIM, "debug: "),
    ("##[group]", BOLD, ""),
    ("[command]", DIM, "$ "),
];

#[derive(Clone)]
pub struct Console {
    bars: MultiProgress,
    verbose: bool,
}

impl Console {
    pub fn new(verbose: bool) -> Self {
        Self {
            bars: MultiProgress::with_draw_target(ProgressDrawTarget::stdout()),
            verbose,
        }
    }

    pub fn print(&self, text: &str) {
        self.bars.suspend(|| print(text));
    }

    /// Prints the lines of `text` under a job's name.
    pub fn say(&self, job: &str, text: &str) {
        let prefix = prefix(job);
        let lines = text.lines().map(|it| format!("{prefix}{}\n", tamed(it)));
        self.print(&lines.collect::<String>());
    }

    pub fn job(&self, name: &str) -> JobView {
        let bar = self.bars.add(ProgressBar::new_spinner());
        if !bar.is_hidden() {
            let style =
                ProgressStyle::with_template("{spinner} {elapsed:>4} {prefix:.bold} {wide_msg}");
            bar.set_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()));
            bar.set_prefix(one_line(name));
            bar.enable_steady_tick(TICK);
        }
        JobView {
            console: self.clone(),
            prefix: prefix(name),
            bar,
            unfinished: Vec::new(),
            place: Place::Output,
        }
    }
}

fn prefix(job: &str) -> String {
    styled(CYAN, &format!("[{}] ", one_line(job)))
}

pub struct JobView {
    console: Console,
    prefix: String,
    bar: ProgressBar,
    unfinished: Vec<u8>,
    place: Place,
}

/// Where in a step its log has got to.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Start,
    /// The group that repeats the step's script, inputs and environment.
    Header,
    Output,
}

impl JobView {
    fn render(&mut self, line: &str) -> Option<String> {
        let is_end = line.starts_with("##[endgroup]");
        self.place = match self.place {
            Place::Start if line.starts_with("##[group]Run ") => Place::Header,
            Place::Header if !is_end && !line.starts_with("##[error]") => Place::Header,
            _ => Place::Output,
        };
        let is_detail = self.place == Place::Header || line.starts_with("[command]");
        if is_end || (is_detail && !self.console.verbose) {
            return None;
        }
        let marked = MARKS.iter().find_map(|(mark, style, word)| {
            let text = tamed(line.strip_prefix(mark)?);
            Some(styled(style, &format!("{word}{text}")))
        });
        let text = marked.unwrap_or_else(|| tamed(line));
        Some(format!("{}  {text}\n", self.prefix))
    }
}

impl Sink for JobView {
    fn log(&mut self, bytes: &[u8]) -> io::Result<()> {
        let last_break = bytes.iter().rposition(|byte| *byte == b'\n');
        let whole_lines = last_break.map(|at| self.unfinished.len() + at + 1);
        self.unfinished.extend_from_slice(bytes);
        let too_long = Some(self.unfinished.len()).filter(|length| *length > MAX_LINE_BYTES);
        let Some(end) = whole_lines.or(too_long) else {
            return Ok(());
        };
        let text = String::from_utf8_lossy(self.unfinished.drain(..end).as_slice()).into_owned();
        let lines = text
            .lines()
            .flat_map(|it| it.trim_matches('\r').split('\r'));
        let shown: String = lines.filter_map(|line| self.render(line)).collect();
        self.console.print(&shown);
        Ok(())
    }

    fn step(&mut self, report: &StepReport) {
        if report.conclusion.is_none() {
            self.place = Place::Start;
            let name = one_line(&report.name);
            let title = styled(BOLD, &format!("> {name}"));
            self.console.print(&format!("{}{title}\n", self.prefix));
            self.bar.set_message(name);
        }
    }
}

impl Drop for JobView {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
        self.console.bars.remove(&self.bar);
    }
}
