// Prints file:line:message for each T-SQL syntax error, and exits with 1 if there is one.
import { main } from "../../scripts/lib/programs.mjs";
import { sqlFiles, syntaxErrors } from "./syntax.mjs";

await main(async () => {
  const files = process.argv.slice(2).flatMap(sqlFiles);
  if (files.length === 0) throw new Error("Usage: node tests/tsql/parse.mjs DIR_OR_FILE...");
  const errors = await syntaxErrors(files);
  for (const { file, line, message } of errors) console.log(`${file}:${line}:${message}`);
  console.error(`Files parsed: ${files.length}. Syntax errors: ${errors.length}.`);
  if (errors.length > 0) process.exitCode = 1;
});
