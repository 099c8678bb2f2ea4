-- The outbox and the record of what was sent. Rust and T-SQL both queue a mail by writing the columns
-- down to Attachment and its recipients; whoever sends it renders it and fills in the rest.
create table Process_EmailLog (
    EmailLog_ID {id},
    Process_ID int null references Process (Process_ID),
    ProcessLog_ID int null,
    Email_ID int null,
    EMTP_CD char(2) not null,
    Created_At {time} not null,
    -- NULL is the standard text.
    Subject_Template {text} null,
    Body_Template {text} null,
    -- JSON: further values for the templates.
    Variables {text} null,
    -- Plain text from a T-SQL caller, added to the rendered subject and body.
    Additional_Subject {text} null,
    Additional_Message {text} null,
    Attachment {text} null,
    Status {code} not null default 'waiting'
);

create index IX_Process_EmailLog_Run on Process_EmailLog (ProcessLog_ID);

-- The attachment as it was when the mail was queued. Content is NULL when it was too large.
create table Process_EmailLog_Attachment (
    EmailLog_ID int not null primary key references Process_EmailLog (EmailLog_ID) on delete cascade,
    Content {bytes} null
);

-- Copied from Email_Audience when the mail is queued.
create table Process_EmailLog_Recipient (
    EmailLog_ID int not null references Process_EmailLog (EmailLog_ID) on delete cascade,
    Address {key} not null,
    Name {name} not null,
    Field {code} not null,
    primary key (EmailLog_ID, Address)
);
