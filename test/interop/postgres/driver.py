"""Ordinary work with psycopg. It prints what it saw, to be compared with a run that goes past the sidecar."""

import datetime
import logging
import threading

import psycopg

# Whether it warns of an aborted pipeline depends on how soon the error arrives.
logging.disable(logging.WARNING)

with psycopg.connect(autocommit=True) as db:
    db.execute("create table orders (id int primary key, note text, placed date, raw bytea)")
    rows = [(n, f"né {n}", datetime.date(2020, 1, 1), bytes([0, n % 256, 255])) for n in range(1, 1500)]
    db.cursor().executemany("insert into orders values (%s, %s, %s, %s)", rows)
    for n in range(1, 9):
        print(db.execute("select * from orders where id = %s", [n], prepare=True, binary=n % 2 == 0).fetchall())

    with db.transaction():
        db.execute("update orders set note = %s where id = %s", ["kept", 1])
        try:
            with db.transaction():
                db.execute("insert into orders (id) values (1)")
        except psycopg.errors.UniqueViolation as error:
            print(error.sqlstate, error.diag.message_detail)
        with db.cursor("pages") as pages:
            pages.execute("select id, note from orders order by id")
            print(pages.fetchmany(2), pages.fetchmany(2))

    try:
        with db.pipeline():
            db.execute("insert into orders (id) values (5000)")
            db.execute("select 1 / 0")
            db.execute("insert into orders (id) values (5001)")
    except psycopg.errors.DivisionByZero as error:
        print(error.sqlstate, db.execute("select count(*) from orders").fetchone())

    with db.cursor().copy("copy orders (id, note) from stdin (format binary)") as copy:
        copy.set_types(["int4", "text"])
        for n in range(10_000, 30_000):
            copy.write_row((n, "copied in binary"))
    with db.cursor().copy("copy (select id, note from orders order by id desc limit 3) to stdout") as copy:
        print(list(copy.rows()))

    db.execute("listen news")
    with psycopg.connect(autocommit=True) as other:
        other.execute("notify news, 'the export is ready'")
    print([one.payload for one in db.notifies(timeout=10, stop_after=1)])

    threading.Timer(0.5, db.cancel_safe).start()
    try:
        db.execute("select pg_sleep(30)")
    except psycopg.errors.QueryCanceled as error:
        print(error.sqlstate, db.execute("select count(*), sum(id) from orders").fetchone())
