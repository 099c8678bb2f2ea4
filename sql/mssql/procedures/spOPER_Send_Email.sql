-- Puts the process's emails of one type in the outbox. An open window or `dpf serve` sends them.
alter procedure dbo.spOPER_Send_Email
    @Process_ID int,
    @Message_Instructions nvarchar(max) = null,
    @Subject_Instructions nvarchar(4000) = null,
    @Attachment_FILE_NM nvarchar(4000) = null,
    @Send_Attachments varchar(40) = 'N',
    @Additional_Message nvarchar(max) = null,
    @Additional_Subject nvarchar(4000) = null,
    @ProcessLog_ID int = null,
    @EMTP_CD varchar(40)
as
begin
    set nocount on;
    set implicit_transactions off;
    declare @Name nvarchar(300), @Run_Status char(1), @Message nvarchar(max), @Since datetime2(3), @Callers int = @@trancount;
    exec dbo.spDPF_Find_Run @Process_ID, @ProcessLog_ID output, @Name output, @Run_Status output;
    exec dbo.spDPF_Check_Code '@EMTP_CD', @EMTP_CD output, 'SU, WA, ER';
    exec dbo.spDPF_Check_Code '@Send_Attachments', @Send_Attachments output, 'Y, N';
    if @Send_Attachments = 'Y' and coalesce(@Attachment_FILE_NM, N'') = N''
        exec dbo.spDPF_Fail N'@Attachment_FILE_NM must name a file when @Send_Attachments is ''Y''';
    if @EMTP_CD = 'SU' and (@Run_Status = 'F'
            or exists (select 1 from dbo.fnDPF_Run_Steps(@ProcessLog_ID) where Outcome = 'failed' and Is_Critical = 1))
    begin
        set @Message = concat(N'@EMTP_CD cannot be ''SU'': run ', @ProcessLog_ID, N' of `', @Name, N'` has failed');
        exec dbo.spDPF_Fail @Message;
    end

    if not exists (select 1 from dbo.Email with (readcommitted) where Process_ID = @Process_ID and EMTP_CD = @EMTP_CD)
    begin
        print concat(N'`', @Name, N'` has no email of type ', @EMTP_CD, N', so none was queued.');
        return 0;
    end
    if xact_state() = -1
    begin
        print N'No email was queued, because the transaction can only be rolled back. Roll back first.';
        return 1;
    end

    declare @Subject nvarchar(max) =
        nullif(ltrim(concat(@Subject_Instructions, N' ' + nullif(@Additional_Subject, N''))), N'');
    declare @Attachment nvarchar(max) = case @Send_Attachments when 'Y' then @Attachment_FILE_NM end;
    select @Message_Instructions = nullif(@Message_Instructions, N''), @Additional_Message = nullif(@Additional_Message, N'');
    set @Message = coalesce(@Message_Instructions + nchar(10) + nchar(10) + @Additional_Message, @Message_Instructions, @Additional_Message);
    -- Ending the run queued its mail already.
    select @Since = Ended_At from dbo.ProcessLog with (readcommitted)
    where ProcessLog_ID = @ProcessLog_ID and Origin = 'tsql';

    set xact_abort on;
    begin try
        if @Callers = 0 begin transaction;
        exec dbo.spDPF_Queue_Mail @Process_ID, @ProcessLog_ID, @EMTP_CD, @Since, @Subject, @Message, @Attachment;
        if @Callers = 0 commit;
    end try
    begin catch
        if @Callers = 0 and @@trancount > 0 rollback;
        throw;
    end catch
end
