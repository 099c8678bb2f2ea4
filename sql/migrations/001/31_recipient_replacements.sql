-- Each time that a successor took a leaver's places. It has no foreign key, since it outlives both.
create table Recipient_Replacement (
    Replacement_ID {id},
    Leaver_ID int not null,
    Leaver_Address {key} not null,
    Successor_ID int not null,
    Successor_Address {key} not null,
    Replaced_At {time} not null,
    Replaced_By {name} not null,
    -- JSON: what moved, and how it was before.
    Handover {text} not null,
    Undone_At {time} null
);
