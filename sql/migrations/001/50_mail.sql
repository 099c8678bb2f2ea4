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
    -- Not finished: waiting, sending, held. Finished: sent, refused, repeat, no_recipients, discarded.
    Status {code} not null default 'waiting',
    -- Why it is not sent, or who did not get it.
    Reason {text} null,
    -- Mail from another environment never reaches real recipients, even once the catalog is production.
    Environment {code} null,
    -- As rendered; NULL until a sender has seen it.
    Subject {text} null,
    Body_Text {text} null,
    Body_Html {text} null,
    -- Paragraphs above the body: those known when it was rendered, and those added as it was sent.
    Notes {text} null,
    Sending_Notes {text} null,
    -- The same for every repeat of one failure.
    Fingerprint {code} null,
    -- The summary that counts this repeat, or the copy that was sent in its place.
    Covered_By int null,
    -- 1 for held mail that only a person may release.
    Is_Parked {flag} not null default 0,
    -- The lock that its live sender holds.
    Sender_Lock {name} null,
    Attempts int not null default 0,
    -- Attempts that the server put off for this mail in particular.
    Deferrals int not null default 0,
    Next_Attempt_At {time} null,
    Sent_At {time} null,
    Message_ID {name} null,
    From_Address {name} null,
    Redirected_To {name} null,
    Is_Attached {flag} not null default 0
);

create index IX_Process_EmailLog_Status on Process_EmailLog (Status, Is_Parked, EmailLog_ID);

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
    -- waiting, sent, refused or redirected.
    Status {code} not null default 'waiting',
    -- The server's words, when it refused or put off this address.
    Reply {text} null,
    primary key (EmailLog_ID, Address)
);

-- An address that the server refused, until mail to it next succeeds.
create table Recipient_Refusal (
    Address {key} not null primary key,
    Refused_At {time} not null,
    Reason {text} not null
);

-- A failure or warning that has been mailed. Its repeats wait for Quiet_Until; a failure's row lasts until recovery.
create table Mail_Storm (
    Fingerprint {code} not null primary key,
    Process_ID int not null,
    Email_ID int null,
    Is_Failure {flag} not null,
    Started_At {time} not null,
    Quiet_Until {time} not null,
    First_Mail_ID int not null,
    Last_Mail_ID int not null,
    Last_Run_ID int not null,
    Occurrences int not null,
    -- Repeats that no mail has reported yet.
    Unreported int not null
);

-- One row. Raising it first makes senders take turns, and tells open windows to read again.
create table Mail_Counter (
    Stamp bigint not null
);

insert into Mail_Counter (Stamp) values (0);
