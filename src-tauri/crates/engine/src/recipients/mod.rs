//! People, groups and who gets what.
