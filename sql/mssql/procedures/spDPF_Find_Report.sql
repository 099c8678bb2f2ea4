-- The report with this code, in any letter case.
alter procedure dbo.spDPF_Find_Report
    @Report_CD nvarchar(4000),
    @Report_ID int output
as
begin
    set nocount on;
    set @Report_ID = null;
    select @Report_ID = Report_ID from dbo.Report with (readcommitted)
    where Name_Key = lower(@Report_CD collate Latin1_General_CI_AS) collate Latin1_General_BIN2;
    declare @Message nvarchar(max) = concat(N'There is no report with the code ', coalesce(N'''' + @Report_CD + N'''', N'NULL'));
    if @Report_ID is null exec dbo.spDPF_Fail @Message;
end
