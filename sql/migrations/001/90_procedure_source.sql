-- Each text that a called procedure has had. A step's end row holds the BLAKE3 hash.
create table Procedure_Source (
    Procedure_Source_ID {id},
    Source_Hash varchar(64) not null,
    Source_Text {text} not null
);

-- Not unique: two runs that meet a new text at the same moment must not fail over it.
create index IX_Procedure_Source_Hash on Procedure_Source (Source_Hash);
