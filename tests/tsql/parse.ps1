# Reads a JSON array of paths from standard input, and prints their syntax errors as a JSON array.
param([Parameter(Mandatory)] [string] $Assembly)

$ErrorActionPreference = 'Stop'
Add-Type -Path $Assembly

# Level 130 is SQL Server 2016, the oldest we support. The argument is QUOTED_IDENTIFIER.
$parser = [Microsoft.SqlServer.TransactSql.ScriptDom.TSql130Parser]::new($true)
$paths = [IO.StreamReader]::new([Console]::OpenStandardInput()).ReadToEnd() | ConvertFrom-Json

$found = foreach ($path in $paths) {
    $problems = $null
    $null = $parser.Parse([IO.StringReader]::new([IO.File]::ReadAllText($path)), [ref] $problems)
    foreach ($problem in $problems) {
        @{ file = $path; line = $problem.Line; message = $problem.Message }
    }
}
ConvertTo-Json -InputObject @($found) -EscapeHandling EscapeNonAscii
