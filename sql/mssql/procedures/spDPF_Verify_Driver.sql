-- A generated driver holds a copy of its process. This refuses one whose copy is out of date.
alter procedure dbo.spDPF_Verify_Driver
    @Catalog_Key varchar(40),
    @PROCESS_ID int,
    @Version int,
    @Connection_Key nvarchar(300) = null,
    @Connection_Version int = null
as
begin
    set nocount on;
    declare @Name nvarchar(300), @Message nvarchar(max);
    if not exists (select 1 from dbo.Catalog_Info where Catalog_Key = @Catalog_Key)
        exec dbo.spDPF_Fail N'This driver was generated for another catalog. Generate it again with `dpf script driver`';
    exec dbo.spDPF_Find_Run @PROCESS_ID, @Name = @Name output;

    -- A version that changed only the emails has the same Definition, so a new recipient stops no job.
    if not exists (
        select 1 from dbo.Process p
        join dbo.Process_Version present on present.Process_ID = p.Process_ID and present.Version = p.Version
        join dbo.Process_Version copied on copied.Process_ID = p.Process_ID and copied.Version = @Version
        where p.Process_ID = @PROCESS_ID and present.Definition collate Latin1_General_BIN2 = copied.Definition collate Latin1_General_BIN2)
        set @Message = concat(N'`', @Name, N'` has changed since this driver was generated from version ', @Version);
    else if @Connection_Key is not null
            and not exists (select 1 from dbo.Data_Connection where Name_Key = @Connection_Key and Version = @Connection_Version)
        set @Message = concat(N'Connection `', @Connection_Key, N'` has changed since this driver was generated');
    set @Message = @Message + N'. Generate it again with `dpf script driver`';
    if @Message is not null exec dbo.spDPF_Fail @Message;
end
