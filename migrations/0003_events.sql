-- The repository as a webhook described it, for the events that Crosscheck causes itself.
alter table repositories
    add default_branch text,
    add envelope json;

alter table deliveries
    add internal boolean not null default false, -- caused by Crosscheck, not sent by GitHub
    add follows integer not null default 0, -- `workflow_run` events in a row, this one included
    add dispatches integer not null default 0; -- dispatches by jobs that led to it
create index deliveries_dispatched_by_jobs on deliveries (repository_name, received_at)
    where dispatches > 0;
create index deliveries_pushed on deliveries (head_sha) where event = 'push';

-- A `pull_request` delivery is also a `pull_request_target` event, for the same file too.
alter table runs
    add has_checks boolean not null default true,
    drop constraint runs_delivery_id_workflow_path_key,
    add unique (delivery_id, workflow_path, event);
alter table decisions add event text;
update decisions set event = deliveries.event from deliveries where deliveries.id = delivery_id;
alter table decisions
    drop constraint decisions_pkey,
    add primary key (delivery_id, workflow_path, event);

-- What the workflows of the default branch, or of a pull request, listen for.
create table surveys (
    repository_id bigint not null references repositories,
    pull_request integer not null, -- 0 for the default branch
    git_ref text not null,
    head_sha text, -- null in an empty repository
    default_mode workflow_mode not null,
    listeners json not null,
    read_at timestamptz not null,
    primary key (repository_id, pull_request)
);

create table schedules (
    id bigint generated always as identity primary key,
    repository_id bigint not null references repositories,
    workflow_path text not null,
    cron text not null,
    timezone text not null,
    due_at timestamptz not null
);
create unique index schedules_by_workflow
    on schedules (repository_id, md5(workflow_path), md5(cron), timezone);
create index schedules_due on schedules (due_at);

-- The `workflow_run` payload of a run that others may follow, less what changes as it runs.
create table follow_ons (
    run_id bigint primary key references runs,
    payload json not null
);

-- The newest commit that has been processed for each ref and pull request.
create table heads (
    repository_id bigint not null references repositories,
    git_ref text not null,
    sha text not null,
    previous_sha text,
    primary key (repository_id, git_ref)
);
