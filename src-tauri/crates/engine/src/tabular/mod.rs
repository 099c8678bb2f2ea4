//! Reads rows from delimited text and workbooks.
