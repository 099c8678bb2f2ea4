"""One DBOS workflow of COUNT steps, each a committed insert: dbos_steps.py URL COUNT"""

import sys

import psycopg
from dbos import DBOS

url, count = sys.argv[1].replace("postgres://", "postgresql://"), int(sys.argv[2])
DBOS(config={"name": "steps", "system_database_url": url, "log_level": "ERROR"})
target = psycopg.connect(url, autocommit=True)


@DBOS.step()
def insert(step: int) -> None:
    target.execute("insert into loaded (step) values (%s)", [step])


@DBOS.workflow()
def load() -> None:
    for step in range(1, count + 1):
        insert(step)


DBOS.launch()
load()
DBOS.destroy()
