//! Carries out the commands in a new comment.
//!
//! `/bypass` and `/approve-ci` act through the ledger, so that deleting the comment takes them
//! back. Here they are only answered.

use crosscheck_policy::gate::{Outline, Row};
use crosscheck_policy::{
    self as policy, Command, Comment, Inquiry, JobName, JobPatterns, Policy, Role,
};

use super::docket::Docket;
use super::orders::Order;
use super::work::Work;
use crate::ids::CommentId;
use crate::store::proposals::Proposal;
use crate::store::replies::Reply;
use crate::trigger::retry::Setback;
use crate::trigger::standards::Standards;

pub struct Said {
    pub comment: Comment,
    commands: Vec<Command>,
}

/// `None` also for a comment that is known to have been edited or deleted since.
pub fn said(docket: &Docket<'_>) -> Option<Said> {
    let is_new = docket.cause.name == "issue_comment" && docket.cause.action() == Some("created");
    let id = docket
        .payload
        .as_ref()?
        .comment
        .as_ref()
        .filter(|_| is_new)?
        .id;
    let comment = docket.ledger().comments().find(|it| it.id == id.0)?.clone();
    let commands = Command::all_in(&comment.body);
    (!commands.is_empty()).then_some(Said { comment, commands })
}

pub async fn obey(
    docket: &mut Docket<'_>,
    standards: &Standards,
    proposal: &Proposal,
    Said { comment, commands }: &Said,
) -> Result<Vec<Order>, Setback> {
    let work = Work::of(docket.app, proposal).await?;
    let rows = work.rows.iter().map(Row::full_name);
    let jobs: Vec<_> = proposal
        .outline
        .iter()
        .flat_map(Outline::jobs)
        .chain(rows)
        .collect();
    let head = (&proposal.head_sha).into();
    let (mut orders, mut refusals) = (Vec::new(), Vec::new());
    for command in commands {
        let check = |inquiry: &Inquiry<'_>| {
            let proposal = policy::Proposal {
                inquiry,
                head: &head,
                changed: None,
                jobs: &jobs,
            };
            admit(proposal, &standards.policy, comment, command)
        };
        let obeyed = match docket.settle(check).await? {
            Ok(()) => {
                work.obey(docket.app, docket.cause, proposal, command)
                    .await?
            }
            Err(why) => Err(why),
        };
        match obeyed {
            Ok(more) => orders.extend(more),
            Err(why) => refusals.push(format!("{}: {why}.", name(command))),
        }
    }
    let reply = Reply {
        refusals,
        wants_help: commands.contains(&Command::Help),
    };
    orders.insert(
        0,
        Order::Answer(proposal.pull, CommentId(comment.id), reply),
    );
    Ok(orders)
}

fn name(command: &Command) -> &'static str {
    match command {
        Command::RerunFailed | Command::RerunAll | Command::Rerun(_) => "/re-run",
        Command::Cancel => "/cancel",
        Command::Bypass(_) => "/bypass",
        Command::Approve(_) => "/approve-ci",
        Command::Help => "/help",
    }
}

fn admit(
    proposal: policy::Proposal<'_>,
    policy: &Result<Policy, String>,
    comment: &Comment,
    command: &Command,
) -> Result<(), String> {
    let inquiry = proposal.inquiry;
    match command {
        Command::Help => Ok(()),
        Command::Bypass(words) => {
            let policy = policy
                .as_ref()
                .map_err(|why| format!("the config cannot be used: {why}"))?;
            let grant = proposal.grant_by_command(policy, comment, words)?;
            check_reach(&grant.jobs, proposal.jobs, &policy.never_bypass)
        }
        Command::Approve(named) => {
            proposal.approval_by_command(&policy.clone().unwrap_or_default(), comment, named)
        }
        _ if inquiry
            .ledger
            .latest()
            .is_some_and(|it| it.author.is(&comment.act.by)) =>
        {
            Ok(())
        }
        _ => inquiry
            .admits(&Role::Write.into(), &comment.act)
            .map_err(|it| it.to_string()),
    }
}

fn check_reach(
    granted: &JobPatterns,
    jobs: &[JobName<'_>],
    never_bypass: &JobPatterns,
) -> Result<(), String> {
    let mut reached = jobs.iter().filter(|it| granted.reach(**it)).peekable();
    if reached.peek().is_none() {
        let name = granted.written().next().unwrap_or_default();
        return Err(format!("no job or rule of this commit is named \"{name}\""));
    }
    match reached.find(|it| never_bypass.matches(**it)) {
        Some(job) => Err(format!(
            "\"{job}\" is under never-bypass, and runs all the same"
        )),
        None => Ok(()),
    }
}
