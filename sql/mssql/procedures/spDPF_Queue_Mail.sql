-- Writes one outbox row for each of the process's emails of this type. It belongs in a transaction.
alter procedure dbo.spDPF_Queue_Mail
    @Process_ID int,
    @ProcessLog_ID int,
    @EMTP_CD char(2),
    -- An email that the run has queued since this time is the same notification.
    @Since datetime2(3),
    @Subject nvarchar(max) = null,
    @Message nvarchar(max) = null,
    @Attachment nvarchar(max) = null
as
begin
    set nocount on;
    set ansi_padding, ansi_warnings, arithabort, concat_null_yields_null on;
    set numeric_roundabort off;
    declare @Number int = -1, @Email int, @Earlier int, @Queued int, @Is_Covered bit;
    while 1 = 1
    begin
        select @Email = null, @Earlier = null;
        select top (1) @Email = Email_ID, @Number = Email_Num from dbo.Email with (readcommitted)
        where Process_ID = @Process_ID and EMTP_CD = @EMTP_CD and Email_Num > @Number order by Email_Num;
        if @Email is null break;

        if @Since is not null
            select @Earlier = max(EmailLog_ID) from dbo.Process_EmailLog with (readcommitted)
            where ProcessLog_ID = @ProcessLog_ID and Email_ID = @Email and Created_At >= @Since;
        set @Is_Covered = case when @Earlier is null then 0 else 1 end;
        if @Earlier is not null and coalesce(@Subject, @Message, @Attachment) is not null
        begin
            -- A mail with the caller's words replaces the plain one, unless a sender has rendered that already.
            delete from dbo.Process_EmailLog
            where EmailLog_ID = @Earlier and Status = 'waiting' and Subject is null
              and coalesce(Additional_Subject, Additional_Message, Attachment) is null;
            set @Is_Covered = 0;
        end

        if @Is_Covered = 0
        begin
            insert into dbo.Process_EmailLog (Process_ID, ProcessLog_ID, Email_ID, EMTP_CD, Created_At, Subject_Template, Body_Template,
                                              Additional_Subject, Additional_Message, Attachment, Environment)
            select Process_ID, @ProcessLog_ID, Email_ID, EMTP_CD, sysutcdatetime(), Subject, Body, @Subject, @Message, @Attachment,
                   (select Environment from dbo.Catalog_Info with (readcommitted))
            from dbo.Email with (readcommitted) where Email_ID = @Email;
            set @Queued = case when @@rowcount = 1 then scope_identity() end;
            insert into dbo.Process_EmailLog_Recipient (EmailLog_ID, Address, Name, Field)
            select @Queued, Address, Name, Field from dbo.Email_Audience with (readcommitted) where Email_ID = @Email and @Queued is not null;
        end
    end
end
