-- Written once for every database: words in braces become each one's own types. Times are UTC.

-- One row.
create table Catalog_Info (
    -- Part of every lock's name, since some servers share lock names between databases.
    Catalog_Key {code} not null primary key,
    Environment {code} not null
        constraint CK_Catalog_Info_Environment check (Environment in ('development', 'staging', 'uat', 'production')),
    Is_Demo {flag} not null default 0
);

-- One row. Raising it first makes editors take turns, and tells open windows to read again.
create table Change_Counter (
    Stamp bigint not null
);

insert into Change_Counter (Stamp) values (0);
