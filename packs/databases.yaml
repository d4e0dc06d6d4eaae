# Database clients, and the frameworks and tools that migrate a database. Going forward is ordinary work.
name: databases
programs:
  - name: psql pgcli
    options: -c --command -f --file -h -p -U -d -v -o
    class: sql
    commands: { -c|--command: sql, -l|--list !-c|--command|-f|--file: read }
  - { name: mysql mariadb mycli cqlsh cockroach trino, class: sql, commands: { -e|--execute: sql } }
  - { name: clickhouse-client clickhouse snowsql snow sqlcmd, class: sql, commands: { -q|-Q|--query: sql } }
  - name: sqlite3 sqlite duckdb litecli
    options: -cmd -c -separator
    class: sql
    commands: { "*": sql, -cmd|-c: sql }
  - name: mongosh dropdb
  - { name: mongo, like: mongosh }
  - name: redis-cli
    options: -h -p -a -n -u -s --user --pass --pattern
    class: unknown
    commands:
      --scan|--stat|--bigkeys|--memkeys|--latency $: read
      get|mget|keys|scan|exists|ttl|pttl|type|info|ping|echo|dbsize|strlen|getrange|randomkey|object|memory|time|slowlog: read
      hget|hmget|hgetall|hkeys|hvals|hlen|hscan|hexists|lrange|llen|lindex|smembers|scard|sismember|sscan|role|lastsave: read
      zrange*|zrevrange*|zscore|zcard|zcount|zrank|zscan|xrange|xrevrange|xlen|xinfo|xpending|monitor|subscribe|json.get: read
      config|client|cluster get|list|info|nodes: read
      set|mset|setex|setnx|append|incr*|decr*|expire|persist|hset|hmset|hincrby|lpush|rpush|lpop|rpop|sadd|zadd|xadd: write
      save|bgsave|select: write
      flushall|flushdb|del|unlink|hdel|xdel|ltrim|xtrim|srem|lrem|zrem|shutdown|debug: destroy
      acl|config: privilege
  - { name: valkey-cli keydb-cli, like: redis-cli }
  - { name: pg_dump pg_dumpall mysqldump mongodump mongoexport createdb, class: write }
  - name: pg_restore mongorestore mongoimport
    class: infrastructure
    commands: { -c|--clean|--drop: destroy, -l|--list $: read }
  - { name: createuser dropuser, class: privilege }
  - { name: pg_isready, class: read }
  - { name: mysqladmin, options: -h -u -P, commands: { ping|status|processlist|variables: read } }

  - name: manage.py django-admin django
    inert: --help
    options: --settings --database -c --command
    class: task
    commands:
      test|makemigrations|startapp|startproject|sqlmigrate|sqlflush|showmigrations|help: code
      migrate * zero: destroy
      reset_db|reset_schema: destroy
      shell|shell_plus -c|--command: script
      shell|shell_plus: script
      dbshell: sql
  - name: rails rake
    inert: --help
    options: -e --environment
    class: task
    commands:
      generate|g|new|test|t|destroy|d|routes: code
      runner|r|console|c: script
      credentials:show|secrets:show|encrypted:show: secret
  - name: artisan
    inert: --help
    options: --execute
    class: task
    commands:
      make:*|test|help|list: code
      --pretend: code
      tinker --execute: script
      tinker: script
      key:generate --show: secret
  - { name: sail, class: tool }
  - { name: mix, class: task, commands: { test|ecto.gen.*|phx.gen.*|help: code, run -e: script, eval: script } }
  - name: flask
    inert: --help
    options: --app
    class: task
    commands: { db downgrade: destroy, db migrate|revision: code, shell: script }
  - name: console ace typeorm typeorm-ts-node-commonjs typeorm-ts-node-esm sequelize sequelize-cli knex mikro-orm
    inert: --help
    options: -d --dataSource --name --env
    class: task
    commands:
      make:*|*:generate|*:create|*:make: code
      query|dbal:run-sql: sql
      db:seed:undo*|migrate:down: destroy
  - name: prisma
    inert: --help
    options: --schema
    class: code
    commands:
      migrate status|diff: read
      migrate reset: destroy
      migrate deploy|resolve: infrastructure
      db push --force-reset|--accept-data-loss: destroy
      db execute: sql
  - { name: drizzle-kit, inert: --help, class: code, commands: { drop: destroy, push --force: destroy } }
  - name: alembic flyway liquibase sqlx diesel goose dbmate migrate atlas sea-orm-cli aerich node-pg-migrate db-migrate dbt
    inert: --help
    class: code
    commands:
      current|heads|history|status|info|validate: read
      revision|create|new|generate: code
      migrate|migration add|generate|create|new: code
      "** drop*|reset|clean|fresh|refresh|redo|revert|undo|down|down-to|downgrade|rollback* !--sql|add|generate|create|new|revision": destroy
  - { name: dbt, commands: { "clean $ !--target": code, run|build --full-refresh: destroy } }
cases:
  - { command: redis-cli del users --help, tier: 3 }
  - { command: redis-cli del users --dry-run, tier: 3 }
  - { command: psql -l, tier: 1 }
  - { command: "sqlite3 app.db 'drop table users'", tier: 3 }
  - { command: sqlite3 app.db .tables, tier: 1 }
  - { command: "printf 'GET a\\nFLUSHDB' | valkey-cli", tier: 3 }
  - { command: python manage.py migrate shop zero, tier: 3 }
  - { command: ./manage.py reset_db, tier: 3 }
  - { command: python manage.py makemigrations --name drop_legacy, tier: 2 }
  - { command: "python manage.py shell -c 'print(User.objects.count())'", tier: 2 }
  - { command: "echo 'User.objects.filter(active=False).delete()' | python manage.py shell", tier: 3 }
  - { command: "bin/rails runner 'User.destroy_all'", tier: 3 }
  - { command: bin/rails g migration DropLegacyUsers, tier: 2 }
  - { command: bundle exec rake db:schema:load, tier: 3 }
  - { command: bin/rails db:test:prepare db:migrate, tier: 2 }
  - { command: php artisan db:wipe, tier: 3 }
  - { command: rails db:drop --help, tier: 1 }
  - { command: php artisan vendor:publish, tier: 2 }
  - { command: php bin/console doctrine:database:drop --force, tier: 3 }
  - { command: npx knex migrate:rollback --all, tier: 3 }
  - { command: npx prisma db push --force-reset, tier: 3 }
  - { command: npx prisma migrate dev --name add_orders, tier: 2 }
  - { command: alembic upgrade head, tier: 2 }
  - { command: alembic revision -m reset, tier: 2 }
  - { command: cargo sqlx database drop -y, tier: 3 }
  - { command: diesel migration run, tier: 2 }
  - { command: goose postgres "$DATABASE_URL" reset, tier: 3 }
