//! Tries one step outside its process.
