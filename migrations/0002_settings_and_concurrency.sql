alter table run_plans
    add commits json not null default '{}', -- of each `owner/repository@ref` that is called
    add inputs json not null default '{}',
    add vars json not null default '{}';

-- Its delivery was processed after one for a newer commit of the same ref.
alter table runs add late boolean not null default false;
