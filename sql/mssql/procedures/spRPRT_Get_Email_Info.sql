-- Who gets the report, its text and its newest file, for callers that send mail their own way.
-- @Split_Value picks one file of a split report, and adds that value's recipients.
alter procedure dbo.spRPRT_Get_Email_Info
    @Report_CD nvarchar(4000),
    @Split_Value nvarchar(4000) = null,
    @SUBJECT nvarchar(max) = null output,
    @TO_RECIPIENTS nvarchar(max) = null output,
    @CC_RECIPIENTS nvarchar(max) = null output,
    @BCC_RECIPIENTS nvarchar(max) = null output,
    @MESSAGE_TEXT nvarchar(max) = null output,
    @Email_From nvarchar(4000) = null output,
    @Attachment_FILE_NM nvarchar(max) = null output,
    @Send_Email_FLG char(1) = null output,
    @Email_ID int = null output
as
begin
    set nocount on;
    declare @Report_ID int, @Name nvarchar(max), @Definition nvarchar(max), @Value_Num int, @Address nvarchar(300), @Field varchar(40);
    exec dbo.spDPF_Find_Report @Report_CD, @Report_ID output;
    select @SUBJECT = null, @TO_RECIPIENTS = null, @CC_RECIPIENTS = null, @BCC_RECIPIENTS = null, @MESSAGE_TEXT = null,
           @Email_From = null, @Attachment_FILE_NM = null, @Send_Email_FLG = 'N', @Email_ID = null;

    select @Name = concat(r.Name, N': ' + @Split_Value), @Definition = r.Definition, @Email_ID = e.Email_ID,
           @SUBJECT = e.Subject, @MESSAGE_TEXT = e.Body
    from dbo.Report r with (readcommitted)
    join dbo.Email e with (readcommitted) on e.Report_ID = r.Report_ID and e.Email_Num = 1
    where r.Report_ID = @Report_ID;
    select @SUBJECT = coalesce(@SUBJECT, @Name), @MESSAGE_TEXT = coalesce(@MESSAGE_TEXT, @Name + N'.');
    select @Email_From = json_value(Definition, '$.from') from dbo.Mail_Server with (readcommitted);

    -- Values match exactly, as they do in a run.
    select @Attachment_FILE_NM = File_Path from dbo.Report_File with (readcommitted)
    where Report_ID = @Report_ID and Is_Archived = 0
      and (Split_Value collate Latin1_General_BIN2 = @Split_Value or (Split_Value is null and @Split_Value is null));
    select @Value_Num = cast(j.[key] as int) + 2 from openjson(@Definition, '$.email') j
    where json_value(j.[value], '$.value') collate Latin1_General_BIN2 = @Split_Value;

    -- SQL Server 2016 has no STRING_AGG.
    declare audience cursor local static for
        select a.Address, max(a.Field) from dbo.Email_Audience a with (readcommitted)
        join dbo.Email e with (readcommitted) on e.Email_ID = a.Email_ID
        where e.Report_ID = @Report_ID and e.Email_Num in (1, @Value_Num) group by a.Address order by a.Address;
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
