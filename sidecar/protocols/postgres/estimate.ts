import { randomUUID } from "node:crypto";
import { serialize } from "pg-protocol";
import * as z from "zod";
import type { Proposal } from "#core/contract/proposal.ts";
import { count } from "#core/contract/text.ts";
import type { PreviewDraft } from "#core/decide/preview.ts";
import { isSafeToPlan } from "#core/effect/sql/plannable.ts";
import type { Previewer, PreviewMeans, ReplyChecks } from "../../pipeline/codec.ts";
import type { Backend } from "./backend.ts";
import { type Identity, proposalOf, StepCodec } from "./codec.ts";
import { BACKEND, errorField, Fields, FRONTEND, frame, HEADER_BYTES, type Message, rowValues } from "./messages.ts";
import type { Peer } from "./peer.ts";

/** No statement, portal or savepoint of the agent's has this name. */
const OWN_NAME = `cb4a_${randomUUID().replaceAll("-", "")}`;
const CLOSE = [serialize.close({ type: "P", name: OWN_NAME }), serialize.close({ type: "S", name: OWN_NAME })];

/** Planning happens where it can write nothing and is rolled back, which also frees its locks and restores the settings. */
const ON_ITS_OWN = { enter: ["BEGIN ISOLATION LEVEL READ COMMITTED"], leave: ["ROLLBACK"] };
const IN_TRANSACTION = { enter: [`SAVEPOINT ${OWN_NAME}`], leave: [`ROLLBACK TO ${OWN_NAME}`, `RELEASE ${OWN_NAME}`] };
const GUARDS = ["transaction_read_only = on", "statement_timeout = '1s'", "client_min_messages = error"];

const PlanNode = z.object({
  Operation: z.string().optional(),
  "Relation Name": z.string().optional(),
  "Parent Relationship": z.string().optional(),
  "Plan Rows": z.number(),
  get Plans() {
    return z.array(PlanNode).optional();
  },
});
type PlanNode = z.infer<typeof PlanNode>;
const Explained = z.tuple([z.object({ Plan: PlanNode })]);

interface Session {
  server: Peer;
  backend: Backend;
  identity: Identity;
}

interface Statement {
  text: string;
  types?: number[];
  /** The agent's own Bind, whose parameters are used byte for byte. */
  bind?: Buffer;
}

/** Estimates the rows that a statement changes. `unsent` carries it. The session must be between pipelines. */
export function rowEstimator(proposal: Proposal, unsent: { bytes: Buffer }[], session: Session): Previewer | undefined {
  const { sql, types, parameters = [] } = proposal.arguments ?? {};
  if (proposal.tool.name !== "query" || typeof sql !== "string" || !isSafeToPlan(sql)) return undefined;
  const bind = unsent.find(({ bytes }) => bytes.toString("latin1", 0, 1) === FRONTEND.bind)?.bytes;
  const explain = { text: `EXPLAIN (FORMAT JSON) ${sql}`, types: types as number[] | undefined, bind };

  async function take({ submit, signal }: PreviewMeans): Promise<PreviewDraft> {
    let planned: Promise<PlanNode> | undefined;
    const step = {
      proposal: proposalOf(session.identity, "query", { sql: explain.text, parameters }),
      async send(checks: ReplyChecks) {
        planned = plan(explain, session, signal);
        await planned.catch(() => checks.done({ said: "failed" }));
      },
      refuse() {},
    };
    await submit(new StepCodec(step, session.identity, signal));
    if (!planned) throw new Error("its EXPLAIN was stopped");
    return describePlan(await planned);
  }
  return { sends: true, take };
}

async function plan(explain: Statement, session: Session, signal: AbortSignal): Promise<PlanNode> {
  const { backend, server } = session;
  const before = backend.transaction;
  if (before === "T") {
    // At a higher level, planning may fix the snapshot that the statement sees once it is approved.
    const level = await ask(backend, [{ text: "SHOW transaction_isolation" }], signal);
    if (level !== "read committed") throw new Error(`its transaction is ${level}`);
  } else if (before !== "I") throw new Error("its transaction has failed");

  signal.throwIfAborted();
  const { enter, leave } = before === "T" ? IN_TRANSACTION : ON_ITS_OWN;
  const statements = (texts: string[]): Statement[] => texts.map((text) => ({ text }));
  // Both are written at once, so that nothing of the agent's can come between them, however long the server takes.
  const planned = ask(
    backend,
    [...statements([...enter, ...GUARDS.map((one) => `SET LOCAL ${one}`)]), explain],
    signal,
  );
  const left = ask(backend, statements(leave), signal, () => {
    // The agent must not go on in a transaction that is not as it believes.
    if (backend.transaction !== before) server.socket.destroy();
  });
  const [result] = await Promise.all([planned, left]);
  return Explained.parse(JSON.parse(result))[0].Plan;
}

/** Runs statements up to a Sync, unseen by the agent, and gives the last value that they returned. */
function ask(backend: Backend, statements: Statement[], signal: AbortSignal, onReady?: () => void): Promise<string> {
  return new Promise((resolve, reject) => {
    let [value, failure] = ["", undefined as string | undefined];
    const hear = (message: Message): null => {
      if (message.type === BACKEND.dataRow) value = String(rowValues(message)[0]);
      // The error's own words may quote a parameter.
      if (message.type === BACKEND.error) failure ??= errorField(message, "C");
      return null;
    };
    const settled = (): void => {
      onReady?.();
      if (failure === undefined) resolve(value);
      else reject(new Error(`the server answered with the error ${failure}`));
    };
    for (const bytes of [...statements.flatMap(messagesFor), ...CLOSE]) backend.send({ bytes, hear, unseen: true });
    backend.send({ bytes: serialize.sync(), hear, settled });
    signal.addEventListener("abort", () => reject(signal.reason), { once: true });
  });
}

/** Under a name of our own, which leaves the agent's unnamed statement and portal as they are. */
const messagesFor = ({ text, types, bind }: Statement): Buffer[] => [
  ...CLOSE,
  serialize.parse({ name: OWN_NAME, text, types }),
  bind ? renamed(bind) : serialize.bind({ portal: OWN_NAME, statement: OWN_NAME }),
  serialize.execute({ portal: OWN_NAME }),
];

/** A Bind with its parameters, our names, and results as text. */
function renamed(bind: Buffer): Buffer {
  const fields = new Fields(bind);
  const names = fields.string().length + fields.string().length + 2;
  fields.list(() => fields.uint16());
  fields.list(() => fields.value());
  const parameters = bind.subarray(HEADER_BYTES + names, bind.length - fields.rest().length);
  return frame(FRONTEND.bind, `${OWN_NAME}\0${OWN_NAME}\0`, parameters, Buffer.alloc(2));
}

const describePlan = (root: PlanNode): PreviewDraft => ({
  source: "Plan",
  parts: [{ label: "Rows", texts: changesIn(root) }],
  notes: ["It rests on statistics and can be far off. Rows that triggers and cascades change are not counted."],
});

/** A node that changes a table is fed its rows by its outer child. */
function changesIn({ Operation: operation, "Relation Name": table, Plans: children = [] }: PlanNode): string[] {
  const rows = children.find((child) => child["Parent Relationship"] === "Outer")?.["Plan Rows"];
  const own = operation && table && rows !== undefined;
  return [
    ...(own ? [`${operation.toLowerCase()} about ${count(rows, "row")} of ${table}`] : []),
    ...children.flatMap(changesIn),
  ];
}
