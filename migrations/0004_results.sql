-- Artifacts and caches. Their bytes are in the blob store, under `results/<id>/`.

create type entry_kind as enum ('artifact', 'cache');
create type entry_state as enum ('uploading', 'ready', 'discarded');

-- A discarded row stays until its blobs are gone, so that a crash leaks none.
create table entries (
    id bigint generated always as identity primary key,
    repository_id bigint not null references repositories,
    kind entry_kind not null,
    scope text not null, -- an artifact's run, or a cache's ref
    version text not null, -- the attempt of an artifact's run, or the hash of a cache's paths
    name text collate "C" not null,
    attempt_id bigint not null references attempts,
    state entry_state not null default 'uploading',
    size bigint not null default 0, -- while uploading, all that was sent, repeats included
    writes integer not null default 0,
    zipped boolean not null,
    digest text,
    created_at timestamptz not null default now(),
    used_at timestamptz not null default now(),
    expires_at timestamptz not null
);
create unique index entries_by_key on entries (repository_id, kind, md5(scope), version, name)
    where state <> 'discarded';
create index entries_by_use on entries (repository_id, kind, state, used_at) include (size);
create index entries_by_attempt on entries (attempt_id, kind);
create index entries_by_expiry on entries (expires_at);
create index entries_unready on entries (state) where state <> 'ready';

-- What has been uploaded to an entry. A ready one has one block, with an empty name.
create table entry_blocks (
    entry_id bigint not null references entries on delete cascade,
    name text not null,
    parts json not null, -- its blobs, in order
    primary key (entry_id, name)
);

-- One row: what every replica signs runtime tokens and URLs with.
create table signing_key (
    singleton boolean primary key default true check (singleton),
    secret text not null
);
