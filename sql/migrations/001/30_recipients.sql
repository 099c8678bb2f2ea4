create table Recipient (
    Recipient_ID {id},
    -- In lower case.
    Address {key} not null,
    Name {name} not null,
    -- What the list is sorted and searched by: the name in lower case, or the address when there is none.
    Name_Key {key} not null default '',
    Is_Active {flag} not null,
    Version int not null
);

create unique index UX_Recipient_Address on Recipient (Address);

create index IX_Recipient_Name on Recipient (Name_Key, Address);

create table Recipient_Group (
    Group_ID {id},
    Name {name} not null,
    Name_Key {key} not null,
    Version int not null
);

create unique index UX_Recipient_Group_Name on Recipient_Group (Name_Key);

create table Recipient_Group_Member (
    Group_ID int not null references Recipient_Group (Group_ID),
    Recipient_ID int not null references Recipient (Recipient_ID),
    primary key (Group_ID, Recipient_ID)
);

create index IX_Recipient_Group_Member_Recipient on Recipient_Group_Member (Recipient_ID);

-- A notification. It belongs to a process or to a report.
create table Email (
    Email_ID {id},
    Process_ID int null references Process (Process_ID),
    Report_ID int null,
    Email_Num int not null,
    -- SU success, WA warning, ER error, RP a report.
    EMTP_CD char(2) not null constraint CK_Email_Type check (EMTP_CD in ('SU', 'WA', 'ER', 'RP')),
    -- Templates; NULL is the standard text.
    Subject {text} null,
    Body {text} null
);

create index IX_Email_Process on Email (Process_ID);

-- One entry of a To, Cc or Bcc list: a person or a group.
create table Recipient_Email (
    Email_ID int not null references Email (Email_ID) on delete cascade,
    Entry_Num int not null,
    Field {code} not null constraint CK_Recipient_Email_Field check (Field in ('to', 'cc', 'bcc')),
    Recipient_ID int null references Recipient (Recipient_ID),
    Group_ID int null references Recipient_Group (Group_ID),
    primary key (Email_ID, Entry_Num)
);

create index IX_Recipient_Email_Recipient on Recipient_Email (Recipient_ID);

create index IX_Recipient_Email_Group on Recipient_Email (Group_ID);
