import type { Effect } from "#core/contract/effect.ts";
import { InvalidInput } from "#core/contract/errors.ts";
import { sqlEffects } from "../../sql/sql.ts";
import { wordSet } from "../../tool/verbs.ts";
import { type Command, each, type Program } from "../command.ts";
import { SHELL_RULES } from "../rules.ts";

/** SQL clients, and the options with which each takes a statement. */
const SQL_CLIENTS: Record<string, string> = {
  "psql pgcli": "-c --command",
  "mysql mariadb mycli cqlsh cockroach": "-e --execute",
  "clickhouse-client clickhouse snowsql sqlcmd": "-q -Q --query",
};

const MAX_SCRIPTS = 100;

const REDIS_READS = wordSet(`get mget keys scan exists ttl pttl type info ping dbsize strlen getrange hget hmget hgetall
  hkeys hvals hlen hscan hexists lrange llen lindex smembers scard sismember sscan zrange zrevrange zrangebyscore zscore
  zcard zrank xrange xlen xinfo monitor subscribe memory time slowlog`);
const REDIS_WRITES =
  wordSet(`set mset setex setnx append incr incrby decr decrby expire persist hset hmset hincrby lpush
  rpush lpop rpop sadd zadd xadd save bgsave select`);
const MONGO_DESTROYS =
  /\b(drop\w*|deleteMany|deleteOne|remove|findOneAndDelete|shutdownServer)['"\]]* ?[(:]|updateMany\( ?\{ ?\}/;
const MONGO_READS =
  /^(find|findOne|count\w*|estimatedDocumentCount|distinct|stats|get\w+|sort|limit|skip|pretty|toArray|print|printjson|version|explain|ObjectId|ISODate)\($/;

const databaseHost = (command: Command): string =>
  command.values("-h --host")[0] ??
  /:\/\/(?:[^@/\s]*@)?([\w.-]+)/.exec(command.args.find((arg) => /^\w+:\/\//.test(arg)) ?? "")?.[1] ??
  "";

/** A client's own commands, such as `\dt` or `.tables`, mostly look. Those that reach a shell or a file do not. */
function statementEffects(command: Command, text: string): Effect[] {
  const lines = text.split("\n");
  const isOwn = (line: string): boolean => /^\s*(\\[a-z!?]|\.[a-z])/.test(line);
  const own = lines.filter(isOwn).flatMap((line) => {
    const [, name = "", rest = ""] = /^\s*[\\.](!|\w*)(.*)/s.exec(line) ?? [];
    if (/^(!|shell|system)$/.test(name)) return command.shell.script(rest);
    const looks = /^(d\w*|l|list|x|c|connect|conninfo|timing|q|quit|tables|schema|indexes|mode|headers?)$/.test(name);
    return looks
      ? [command.asEffect("read"), ...(rest.includes(";") ? sqlEffects(rest, "", command.shell.knowledge) : [])]
      : [command.asEffect("unknown")];
  });
  const sql = lines.filter((line) => !isOwn(line)).join("\n");
  const host = databaseHost(command);
  const shell = { program: command.program, args: command.args };
  return [...own, ...sqlEffects(sql, host, command.shell.knowledge).map((effect) => ({ ...effect, shell }))];
}

export function sqlClient(command: Command, given: string[]): Effect[] {
  const files = command.program === "psql" ? command.values("-f --file") : [];
  const written = files.map((path) => command.shell.written.get(command.path(path))?.text);
  const piped = command.input || given.length + files.length === 0 ? [command.input?.text] : [];
  // A script that cannot be seen from here may hold anything.
  const texts = [...given, ...written, ...piped];
  if (texts.length > MAX_SCRIPTS) throw new InvalidInput(`${command.program} is given over ${MAX_SCRIPTS} scripts`);
  return texts.flatMap((text) =>
    text === undefined
      ? [command.asEffect("unknown", { host: databaseHost(command) })]
      : statementEffects(command, text),
  );
}

const redis: Program = (command) => {
  const given = command.rest("-h -p -a -n -u -s --user --pass --pattern").join(" ");
  const host = databaseHost(command);
  if (given === "" && command.has("--scan --stat --bigkeys --latency")) return [command.asEffect("read", { host })];
  return (given || command.input?.text?.trim() || "").split("\n").map((line) => {
    const [verb = "", second = ""] = line.toLowerCase().trim().split(/\s+/);
    if (REDIS_READS.has(verb) || (/^(get|list|info|nodes)$/.test(second) && /^(config|client|cluster)$/.test(verb)))
      return command.asEffect("read", { host });
    if (REDIS_WRITES.has(verb)) return command.asEffect("write", { host });
    const destroys = /^(flush(all|db)|del|unlink|[hx]del|[lx]trim|[slz]rem|shutdown|debug)$/.test(verb);
    return command.asEffect(destroys ? "destroy" : /^(acl|config)$/.test(verb) ? "privilege" : "unknown", { host });
  });
};

const mongo: Program = (command) => {
  const script = command.values("--eval").join("\n") || command.input?.text || "";
  const calls = script.match(/(?<!\w)\w+\(/g) ?? [];
  const isRead = script !== "" && calls.every((call) => MONGO_READS.test(call)) && !/\] ?\(|\w \(/.test(script);
  const isWrite = calls.every((call) => MONGO_READS.test(call) || /^(insert\w*|updateOne)\($/.test(call));
  const effectClass = MONGO_DESTROYS.test(script)
    ? "destroy"
    : isRead
      ? "read"
      : isWrite && calls[0]
        ? "write"
        : "unknown";
  return [command.asEffect(effectClass, { host: databaseHost(command) })];
};

const dropDatabase = (command: Command, name = ""): Effect[] =>
  sqlEffects(`drop database "${name.replaceAll('"', "")}"`, databaseHost(command), command.shell.knowledge).map(
    (effect) => command.own(effect),
  );

export const DATABASE_PROGRAMS: Record<string, Program> = {
  ...Object.assign(
    {},
    ...Object.entries(SQL_CLIENTS).map(([names, options]) =>
      each(names, (command) => sqlClient(command, command.values(options))),
    ),
  ),
  ...each("sqlite3 sqlite duckdb", (command) =>
    sqlClient(command, [...command.values("-cmd -c"), ...command.operands("-cmd -c -separator").slice(1)]),
  ),
  ...each("redis-cli valkey-cli keydb-cli", redis),
  ...each("mongo mongosh", mongo),
  ...each("pg_dump pg_dumpall mysqldump mongodump mongoexport createdb", (command) => [command.asEffect("write")]),
  ...each("pg_restore mongorestore mongoimport", (command) => [
    command.asEffect(command.has("-c --clean --drop") ? "destroy" : "write", { rule: SHELL_RULES.infrastructure }),
  ]),
  ...each("createuser dropuser", (command) => [command.asEffect("privilege")]),
  pg_isready: (command) => [command.asEffect("read")],
  dropdb: (command) => dropDatabase(command, command.operands("-h -p -U")[0]),
};
