-- Asks for the report's renamed files to be deleted once they are older than @Days or @Months.
-- Without either, the report's own retention applies.
alter procedure dbo.spRPRT_DeleteOldReports
    @Report_CD nvarchar(4000),
    @Days int = null,
    @Months int = null,
    @Report_Log_ID int = null output
as
begin
    set nocount on;
    if @Days is not null and @Months is not null exec dbo.spDPF_Fail N'Give @Days or @Months, not both';
    if @Days not between 1 and 36600 exec dbo.spDPF_Fail N'@Days must be from 1 to 36600';
    if @Months not between 1 and 1200 exec dbo.spDPF_Fail N'@Months must be from 1 to 1200';
    declare @Keep_For varchar(40) =
        case when @Days is not null then concat(@Days, 'd') when @Months is not null then concat(@Months, 'months') end;
    exec dbo.spDPF_Request_Report @Report_CD, 'purge', @Report_Log_ID output, @Keep_For;
end
