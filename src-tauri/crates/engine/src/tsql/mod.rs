//! T-SQL that we generate for people to run.
