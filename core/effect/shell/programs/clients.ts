import { sqlEffects } from "../../sql/sql.ts";
import type { Program } from "../command.ts";
import { listedEffects } from "../verdicts.ts";
import { databaseHost } from "./sql-clients.ts";

const MONGO_DESTROYS =
  /\b(drop\w*|deleteMany|deleteOne|remove|findOneAndDelete|shutdownServer)['"\]]* ?[(:]|updateMany\( ?\{ ?\}/;
const MONGO_READS =
  /^(find|findOne|count\w*|estimatedDocumentCount|distinct|stats|get\w+|sort|limit|skip|pretty|toArray|print|printjson|version|explain|ObjectId|ISODate)\($/;

/** With no command among its arguments, it takes one from each line of its input. */
const redis: Program = (command) => {
  const lines = command.operation.words.length === 0 ? command.input?.text?.trim().split("\n") : undefined;
  const effects = lines
    ? lines.flatMap((line) => command.shell.run([command.program, "--", ...line.trim().split(/\s+/)]))
    : listedEffects(command);
  const host = databaseHost(command);
  return effects.map((effect) => ({ ...effect, host }));
};

const mongosh: Program = (command) => {
  const script = command.values("--eval").join("\n") || command.input?.text || "";
  const calls = script.match(/(?<!\w)\w+\(/g) ?? [];
  const details = { host: databaseHost(command) };
  if (MONGO_DESTROYS.test(script)) return [command.asEffect("destroy", details)];
  const others = calls.filter((call) => !MONGO_READS.test(call));
  const hidesCall = /\] ?\(|\w \(/.test(script);
  if (script !== "" && others.length === 0 && !hidesCall) return [command.asEffect("read", details)];
  const writes = calls.length > 0 && others.every((call) => /^(insert\w*|updateOne)\($/.test(call));
  return [command.asEffect(writes ? "write" : "unknown", details)];
};

const dropdb: Program = (command) => {
  const [name = ""] = command.operands("-h -p -U");
  const statement = `drop database "${name.replaceAll('"', "")}"`;
  return sqlEffects(statement, databaseHost(command), command.shell.knowledge).map((effect) => command.own(effect));
};

/** `gh api` and `az rest` take a method, and fields make a POST. */
const withRawRequests: Program = (command) => {
  if (!/^(api|rest)$/.test(command.operation.words[0] ?? "")) return listedEffects(command);
  const hasFields = command.has("-f -F --field --raw-field --input --body");
  const method = command.values("-X --method -m").at(-1)?.toUpperCase() ?? (hasFields ? "POST" : "GET");
  const isQuery = command.args.includes("graphql") && !/mutation|@|--input/.test(command.text);
  const change = method === "DELETE" ? "destroy" : "send";
  return [command.asEffect(method === "GET" || isQuery ? "read" : change, { reachesWire: true })];
};

export const CLIENT_PARSERS: Record<string, Program> = {
  "redis-cli": redis,
  mongosh,
  dropdb,
  gh: withRawRequests,
  az: withRawRequests,
};
