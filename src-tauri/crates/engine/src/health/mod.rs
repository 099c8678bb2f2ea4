//! Finds broken and unused definitions.
