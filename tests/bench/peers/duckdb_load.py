"""Loads a CSV file into the PostgreSQL table `loaded`: duckdb_load.py URL FILE"""

import sys

import duckdb

url, file = sys.argv[1:]
duckdb.execute(f"load postgres; attach '{url}' as target (type postgres)")
duckdb.execute("insert into target.loaded select * from read_csv(?)", [file])
