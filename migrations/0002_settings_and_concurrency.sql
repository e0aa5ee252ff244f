alter table run_plans
    add commits json not null default '{}', -- of each `owner/repository@ref` that is called
    add inputs json not null default '{}',
    add vars json not null default '{}';

-- Its delivery was processed after one for a newer commit of the same ref.
alter table runs add late boolean not null default false;

-- Secrets and variables -----------------------------------------------------------------------

create type value_kind as enum ('secret', 'variable');

-- Each belongs to an owner, a repository, or one environment of a repository.
create table stored_values (
    id bigint generated always as identity primary key,
    kind value_kind not null,
    owner text not null, -- in lower case; empty for a repository's
    repository_id bigint references repositories,
    environment text not null, -- in lower case; empty for none
    name text not null, -- in upper case
    value bytea not null, -- a secret's is encrypted
    refs text[] not null, -- globs; a run on any other ref does not get it. Empty for all.
    updated_at timestamptz not null default now(),
    check ((owner = '') = (repository_id is not null)),
    check (owner = '' or environment = '')
);
create unique index stored_values_by_scope
    on stored_values (coalesce(repository_id, 0), owner, kind, environment, name);

alter table queue add access json not null default '{}';

-- Tokens that can write, kept encrypted until their job ends and they are revoked.
create table job_tokens (
    id bigint generated always as identity primary key,
    attempt_id bigint not null references attempts,
    token bytea not null,
    expires_at timestamptz not null
);

-- Concurrency ---------------------------------------------------------------------------------

create type turn as enum ('waiting', 'holding', 'evicted', 'dropped');

-- A group's rows are written only under its advisory lock.
create table turns (
    id bigint generated always as identity primary key, -- the order of arrival
    run_id bigint not null references runs,
    seat json not null,
    group_key text not null, -- repository, mode and name
    turn turn not null
);
create index turns_by_run on turns (run_id);
create index turns_by_group on turns (group_key);

-- Annotations and summaries -------------------------------------------------------------------

create table remarks (
    attempt_id bigint primary key references executions,
    annotations json not null,
    summaries json not null
);
