-- Asks for the report's newest files to be renamed with their date and time. Each run does this by itself.
alter procedure dbo.spRPRT_RenameReportFile
    @Report_CD nvarchar(4000),
    @Report_Log_ID int = null output
as
begin
    set nocount on;
    exec dbo.spDPF_Request_Report @Report_CD, 'archive', @Report_Log_ID output;
end
