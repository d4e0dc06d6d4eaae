import type { Effect } from "#core/contract/effect.ts";
import { isJsonObject, type Json } from "#core/contract/json.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import type { Knowledge } from "#core/knowledge/knowledge.ts";
import { postgresEffects } from "./sql.ts";

/** A parameter that was sent in binary is an object, with what it most likely means as its `text`. */
export function parameterText(parameter: Json): string | undefined {
  const text = isJsonObject(parameter) ? parameter.text : parameter;
  return typeof text === "string" ? text : undefined;
}

/** The effects of what was read on PostgreSQL's wire. A change carries its parameters away with it. */
export function wireEffects({ arguments: args = {}, host, tool }: Proposal, knowledge: Knowledge): Effect[] {
  const parameters = Array.isArray(args.parameters) ? args.parameters.map(parameterText) : [];
  const prepared = new Map(Object.entries((args.prepared ?? {}) as Record<string, string>));
  const effects = postgresEffects(String(args.sql), host, knowledge, { parameters, prepared });
  if (tool.name === "copy") {
    // The rest of the query has been judged. All that is new is the data, which is written as an INSERT's values are.
    const copies = effects.filter((effect) => effect.sql?.statement === "copy" && effect.class === "write");
    const writes = copies.length > 0 ? copies : postgresEffects("COPY unknown FROM STDIN", host, knowledge);
    return writes.map((effect) => ({ ...effect, payload: [{ path: "data", text: String(args.data) }] }));
  }
  const values = parameters.flatMap((text, index) => (text ? { path: `parameters.${index}`, text } : []));
  return effects.map((effect) =>
    effect.class === "read" ? effect : { ...effect, payload: [...effect.payload, ...values] },
  );
}
