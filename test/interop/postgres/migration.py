"""An Alembic migration in one transaction, and then SQLAlchemy's ORM on what it made."""

import sqlalchemy as sa
from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy.ext.automap import automap_base
from sqlalchemy.orm import Session

engine = sa.create_engine("postgresql+psycopg://")
with engine.begin() as connection:
    op = Operations(MigrationContext.configure(connection))
    op.create_table(
        "accounts",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.String(50), nullable=False),
        sa.Column("legacy", sa.Text),
    )
    op.add_column("accounts", sa.Column("plan", sa.Text, server_default="free"))
    op.create_index("accounts_name", "accounts", ["name"])
    op.drop_column("accounts", "legacy")

Base = automap_base()
Base.prepare(autoload_with=engine)
Account = Base.classes.accounts
with Session(engine) as session:
    session.add_all([Account(name="north"), Account(name="south")])
    session.commit()
    session.get(Account, 2).plan = "paid"
    session.commit()
    print([(one.id, one.name, one.plan) for one in session.scalars(sa.select(Account).order_by(Account.id))])
print([(column["name"], str(column["type"])) for column in sa.inspect(engine).get_columns("accounts")])
