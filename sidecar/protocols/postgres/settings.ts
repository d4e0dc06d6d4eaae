import { randomUUID } from "node:crypto";
import { serialize } from "pg-protocol";
import type { JsonObject } from "#core/contract/json.ts";
import { CallFailure } from "../../pipeline/outcomes.ts";
import type { Backend } from "./backend.ts";
import { BACKEND, errorField, type Message, rowValues } from "./messages.ts";

/** These decide which objects a statement names, whose rights it has, and what its literals mean. */
const ALWAYS_BOUND = {
  role: "role",
  // Under its own name it would be redacted as a credential.
  session_user: "session_authorization",
  search_path: "search_path",
  timezone: "timezone",
  datestyle: "datestyle",
  client_encoding: "client_encoding",
};
const MAX_OWN_SETTINGS = 64;
/** An agent that knew it could have the server keep a statement of ours in place of its own. */
const OWN_NAME = `cb4a_${randomUUID().replaceAll("-", "")}`;

/**
 * The settings that an approval binds. They are asked of the server, because a function, a rollback or a role's
 * defaults can change them unseen.
 */
export class BoundSettings {
  /** The application's own settings, such as `app.tenant`, on which row security often rests. No server lists them. */
  readonly #own = new Set<string>();

  add(name: string | undefined): void {
    const isOwn = name !== undefined && /^[\w$]{1,63}(\.[\w$]{1,63}){1,3}$/.test(name);
    if (isOwn && this.#own.size < MAX_OWN_SETTINGS) this.#own.add(name.toLowerCase());
  }

  /** In a pipeline that has begun, a Sync of ours would commit it, and an error of ours is the agent's too. */
  async read(backend: Backend, inPipeline: boolean): Promise<JsonObject> {
    const settings: JsonObject = {};
    let failure: string | undefined;
    const hearing = (name: string) => (message: Message) => {
      if (message.type === BACKEND.dataRow) settings[name] = rowValues(message)[0]?.toString() ?? null;
      if (message.type !== BACKEND.error) return null;
      failure ??= errorField(message, "M");
      return inPipeline ? undefined : null;
    };
    // SHOW takes no snapshot, but fails on a name that was never set.
    const queries = [
      ...Object.entries(ALWAYS_BOUND).map(([name, setting]) => [name, `SHOW ${setting}`] as const),
      ...[...this.#own].map((name) => [name, `SELECT pg_catalog.current_setting('${name}', true)`] as const),
    ];
    for (const [name, text] of queries) {
      for (const bytes of runAndClose(text)) backend.send({ bytes, hear: hearing(name) });
    }
    if (!inPipeline) backend.send({ bytes: serialize.sync(), hear: () => null });
    await backend.catchUp();
    if (failure === undefined && backend.unanswered === 0) return settings;
    throw new CallFailure("settings-unknown", `the session's settings could not be read (${failure ?? "it ended"})`);
  }
}

/** Under a name of our own, which leaves the agent's unnamed statement and portal as they are. */
const runAndClose = (text: string): Buffer[] => [
  serialize.close({ type: "S", name: OWN_NAME }),
  serialize.parse({ name: OWN_NAME, text }),
  serialize.bind({ portal: OWN_NAME, statement: OWN_NAME }),
  serialize.execute({ portal: OWN_NAME }),
  serialize.close({ type: "P", name: OWN_NAME }),
  serialize.close({ type: "S", name: OWN_NAME }),
];
