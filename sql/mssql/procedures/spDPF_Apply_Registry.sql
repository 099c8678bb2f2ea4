-- Gives an error the registry's message and severity, if it carries a registered number.
alter procedure dbo.spDPF_Apply_Registry
    @Number int output,
    @Message nvarchar(max) output,
    -- The text that came with the number.
    @Raised nvarchar(max),
    @Business_Error int output,
    @Outcome varchar(40) output
as
begin
    set nocount on;
    declare @Pattern nvarchar(max), @Candidate int = @Number, @Head nvarchar(max), @At int = charindex(N':', @Raised);
    -- An error without a number of its own may start with one, as in '51001: 3 | EU'.
    if coalesce(@Number, 50000) = 50000 and @At > 1
    begin
        set @Head = ltrim(rtrim(left(@Raised, @At - 1)));
        if len(@Head) between 1 and 9 and @Head not like N'%[^0-9]%'
            select @Candidate = try_cast(@Head as int), @Raised = ltrim(rtrim(substring(@Raised, @At + 1, 1000000)));
    end
    select @Pattern = Message, @Business_Error = Error_Number, @Outcome = case Severity when 'warning' then 'warning' else 'failed' end
    from dbo.LOOK_Business_Errors with (readcommitted) where Error_Number = @Candidate;
    if @Pattern is null return 0;
    set @Number = @Candidate;

    -- One pass over the pattern fills it both ways, and sees whether the server has filled it already.
    declare @Piece nvarchar(max) = N'', @Filled nvarchar(max) = N'', @Blank nvarchar(max) = N'', @Pair nvarchar(2);
    declare @Values nvarchar(max) = @Raised + N'|', @Has_Values bit = 1, @Found int = 1, @Position int = 1;
    declare @End int = len(@Pattern + N'.');
    while @Position <= @End
    begin
        set @Pair = substring(@Pattern, @Position, 2);
        if @Position = @End or (unicode(@Pair) = 37 and unicode(substring(@Pair, 2, 1)) in (100, 115))
        begin
            if @Found > 0 and datalength(@Piece) > 0
            begin
                set @Found = charindex(@Piece collate Latin1_General_BIN2, @Raised collate Latin1_General_BIN2, @Found);
                if @Found > 0 set @Found = @Found + len(@Piece + N'.') - 1;
            end
            select @Filled = @Filled + @Piece, @Blank = @Blank + @Piece;
            set @Piece = N'';
            if @Position < @End
            begin
                set @At = charindex(N'|', @Values);
                if @At = 0 set @Has_Values = 0;
                else set @Filled = @Filled + ltrim(rtrim(left(@Values, @At - 1)));
                select @Values = substring(@Values, @At + 1, 1000000), @Blank = @Blank + N'?';
            end
            set @Position = @Position + 2;
        end
        else
        begin
            set @Piece = @Piece + left(@Pair, 1);
            set @Position = @Position + case when unicode(@Pair) = 37 and unicode(substring(@Pair, 2, 1)) = 37 then 2 else 1 end;
        end
    end
    set @Message = case
        when @Found > 0 then @Raised
        when @Raised = N'' then @Blank
        when @Has_Values = 1 and datalength(@Values) = 0 then @Filled
        else concat(@Blank, N': ', @Raised)
    end;
end
