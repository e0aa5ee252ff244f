-- Bypasses ------------------------------------------------------------------------------------

alter type conclusion add value 'bypassed';

alter table attempts
    add restarts boolean not null default false,
    add blocked boolean not null default false,
    add bypass json,
    add inherits_bypass boolean not null default false,
    add judged json; -- the rules of a `ci-bypass` job, and their answers

alter table run_plans
    add base_sources json, -- the base branch's, for a run with a `ci-bypass` job
    add roster json; -- the jobs that it may come to have

alter table runs
    add from_fork boolean not null default false, -- it runs a fork's code
    add root_run bigint references runs, -- the first of the runs that it follows
    add displaced boolean not null default false, -- a concurrency group cancelled it
    add reads_ledger boolean not null default false,
    add refusals text[] not null default '{}'; -- why it does not apply a grant
create index runs_by_root on runs (root_run) where root_run is not null;
create index runs_by_workflow on runs (repository_id, workflow_path, id);

alter table deliveries add root_run bigint references runs;
create index deliveries_of_pull_requests on deliveries (head_sha) where event = 'pull_request';

create type trust as enum ('plain', 'fork', 'secrets');
alter table queue add trust trust not null default 'plain';

-- Of the default branch. `is_gated` is null until the config has been read.
alter table surveys
    add is_gated boolean,
    add config bytea,
    add config_error text; -- why the file cannot be read

-- The last known config of each owner's `.github` repository.
create table central_configs (
    owner text primary key, -- in lower case
    config bytea,
    read_at timestamptz not null
);

-- Each pull request's ledger.
create table pull_facts (
    id bigint generated always as identity primary key,
    repository_id bigint not null references repositories,
    pull_request integer not null,
    fact json not null,
    -- Only a comment's latest edit is kept, since bots edit theirs without end.
    edited_comment bigint,
    edited_at timestamptz
);
create unique index pull_facts_by_pull on pull_facts (repository_id, pull_request, md5(fact::text));

create table operator_bypasses (
    id bigint generated always as identity primary key,
    repository_id bigint references repositories, -- null for all
    jobs text[] not null,
    given_by text not null,
    reason text not null,
    merge_groups boolean not null,
    created_at timestamptz not null default now(),
    ends_at timestamptz not null
);
create index operator_bypasses_by_end on operator_bypasses (ends_at);

create type audit_kind as enum ('granted', 'withdrawn', 'refused', 'opened', 'ended');

create table audit (
    id bigint generated always as identity primary key,
    happened_at timestamptz not null default clock_timestamp(),
    kind audit_kind not null,
    repository_id bigint references repositories,
    pull_request integer,
    head_sha text,
    run_id bigint references runs,
    bypass json not null,
    jobs text[] not null,
    saved_seconds bigint
);
create index audit_by_repository on audit (repository_id, id);

create function refuse_change() returns trigger language plpgsql as $$
begin
    raise exception 'the table % is append-only', tg_table_name;
end $$;
create trigger audit_is_append_only before update or delete or truncate on audit
    execute function refuse_change();

-- The gate ------------------------------------------------------------------------------------

-- A commit that is up for merging: a head of a pull request, or a merge group. It is written only
-- from the lane of that pull request or group.
create table proposals (
    id bigint generated always as identity primary key,
    repository_id bigint not null references repositories,
    pull_request integer not null, -- 0 for a merge group whose name gives none
    head_sha text collate "C" not null,
    is_merge_group boolean not null,
    head_ref text, -- whose pushes count; null for a fork
    is_current boolean not null,
    is_open boolean not null,
    is_gated boolean not null,
    outline json, -- null until the event that brings the commit has been processed
    terms json not null,
    facts_seen bigint not null, -- the sum of the ids of the facts that the terms rest on
    unique (repository_id, pull_request, head_sha)
);
create index proposals_by_head on proposals (head_sha);
create index proposals_live on proposals (repository_id) where is_current and is_open;

-- The runs that are about a proposal, less those that follow them.
create view proposal_runs as
select proposals.id as proposal_id, runs.id as run_id, runs.event <> 'push' as takes_grants
from proposals
join runs using (repository_id, head_sha)
join deliveries on deliveries.id = runs.delivery_id
where runs.has_checks and case
    when runs.event = 'push' then runs.git_ref = proposals.head_ref
    when proposals.is_merge_group then runs.event = 'merge_group'
    else runs.pull_request = proposals.pull_request and deliveries.action is distinct from 'closed'
end;

-- Written only by the gate stage.
create table gates (
    proposal_id bigint primary key references proposals,
    verdict json not null,
    green_since timestamptz
);

-- Each says that a gate must be judged again. Doing so deletes them.
create table gate_events (
    id bigint generated always as identity primary key,
    proposal_id bigint not null references proposals
);
create index gate_events_by_proposal on gate_events (proposal_id);

-- The newest check run or commit status of each other App, suite and name.
create table outside_checks (
    repository_id bigint not null references repositories,
    head_sha text not null,
    app text not null,
    suite bigint not null, -- 0 for none
    name text not null,
    github_id bigint not null,
    status status not null,
    state json not null
);
create unique index outside_checks_by_name
    on outside_checks (repository_id, head_sha, app, suite, md5(name));

create table ungated_merges (
    id bigint generated always as identity primary key,
    repository_id bigint not null references repositories,
    pull_request integer not null,
    head_sha text not null,
    merged_by text not null,
    merged_at timestamptz not null,
    gate text not null, -- what it said
    unique (repository_id, pull_request)
);

alter table check_parts add proposal_id bigint references proposals;
create index check_parts_by_proposal on check_parts (proposal_id) where proposal_id is not null;

-- The outbox of answers to commands. A row stays, so that a comment is obeyed once.
create table replies (
    repository_id bigint not null references repositories,
    comment_id bigint not null,
    pull_request integer not null,
    reply json not null,
    created_at timestamptz not null default now(),
    due_at timestamptz, -- null once it is sent, or given up
    primary key (repository_id, comment_id)
);
create index replies_by_pull on replies (repository_id, pull_request, created_at);
create index replies_due on replies (due_at) where due_at is not null;
