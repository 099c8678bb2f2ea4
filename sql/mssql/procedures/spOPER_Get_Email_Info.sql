-- Who gets the process's emails of one type, and the text of the first, for callers that send mail their own way.
alter procedure dbo.spOPER_Get_Email_Info
    @Process_ID int,
    @Message_Instructions nvarchar(max) = null,
    @Subject_Instructions nvarchar(4000) = null,
    @SUBJECT nvarchar(max) = null output,
    @TO_RECIPIENTS nvarchar(max) = null output,
    @CC_RECIPIENTS nvarchar(max) = null output,
    @BCC_RECIPIENTS nvarchar(max) = null output,
    @MESSAGE_TEXT nvarchar(max) = null output,
    @Email_From nvarchar(4000) = null output,
    @Special_Instructions nvarchar(max) = null output,
    @Send_Email_FLG char(1) = null output,
    @Email_ID int = null output,
    @EMTP_CD varchar(40)
as
begin
    set nocount on;
    declare @Name nvarchar(300), @Run int, @Address nvarchar(300), @Field varchar(40);
    exec dbo.spDPF_Find_Run @Process_ID, @Run output, @Name output;
    exec dbo.spDPF_Check_Code '@EMTP_CD', @EMTP_CD output, 'SU, WA, ER';
    select @SUBJECT = null, @TO_RECIPIENTS = null, @CC_RECIPIENTS = null, @BCC_RECIPIENTS = null, @MESSAGE_TEXT = null,
           @Email_From = null, @Special_Instructions = null, @Send_Email_FLG = 'N', @Email_ID = null;

    select top (1) @Email_ID = Email_ID, @SUBJECT = Subject, @MESSAGE_TEXT = Body from dbo.Email with (readcommitted)
    where Process_ID = @Process_ID and EMTP_CD = @EMTP_CD order by Email_Num;
    declare @Standard nvarchar(max) =
        concat(@Name, case @EMTP_CD when 'SU' then N' succeeded' when 'WA' then N' ended with a warning' else N' failed' end);
    set @SUBJECT = concat(coalesce(@SUBJECT, @Standard), N' ' + @Subject_Instructions);
    set @MESSAGE_TEXT = concat(coalesce(@MESSAGE_TEXT, @Standard + N'.'), nchar(10) + nchar(10) + @Message_Instructions);
    select @Email_From = json_value(Definition, '$.from') from dbo.Mail_Server with (readcommitted);

    select top (1) @Special_Instructions = nullif(b.Advice, N'')
    from dbo.ProcessLog_Step s with (readcommitted)
    join dbo.LOOK_Business_Errors b with (readcommitted) on b.Error_Number = s.Business_Error
    where s.ProcessLog_ID = @Run and @EMTP_CD <> 'SU' order by s.ProcessLog_Step_ID desc;

    -- SQL Server 2016 has no STRING_AGG.
    declare audience cursor local static for
        select a.Address, max(a.Field) from dbo.Email_Audience a with (readcommitted)
        join dbo.Email e with (readcommitted) on e.Email_ID = a.Email_ID
        where e.Process_ID = @Process_ID and e.EMTP_CD = @EMTP_CD group by a.Address order by a.Address;
    open audience;
    fetch next from audience into @Address, @Field;
    while @@fetch_status = 0
    begin
        set @Send_Email_FLG = 'Y';
        if @Field = 'to' set @TO_RECIPIENTS = concat(@TO_RECIPIENTS + N';', @Address);
        if @Field = 'cc' set @CC_RECIPIENTS = concat(@CC_RECIPIENTS + N';', @Address);
        if @Field = 'bcc' set @BCC_RECIPIENTS = concat(@BCC_RECIPIENTS + N';', @Address);
        fetch next from audience into @Address, @Field;
    end
    close audience;
    deallocate audience;
end
