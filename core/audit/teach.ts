import { createHash } from "node:crypto";
import { visible } from "#core/contract/text.ts";
import { HTTP_RULES } from "#core/effect/http/rules.ts";
import { packProblems } from "#core/policy/pack-problems.ts";
import { Pack } from "#crds/pack.ts";
import { ToolDeclaration } from "#crds/policy.ts";
import type { ShownCall, Untaught } from "#crds/request.ts";

/** The part of a policy's spec that says what some operations do. */
export interface Teaching {
  tools?: ToolDeclaration[];
  packs?: Pack[];
}

/** An approval shows that a call may run, and not that it only reads. So it goes on being reviewed. */
const CLASS = "write";
/** The names are an agent's text, and in a pack these characters alone stand only for themselves. */
const PLAIN_WORD = /^\w[\w.:+@-]*$/;
const PLAIN_PATH = /^\/[\w.:+@~=/-]*$/;

/** The entries with which a policy would let this call, and its like, run unasked. Absent where none would. */
export function teachingFor({ tier, effects, findings, cut }: ShownCall): Teaching | undefined {
  const hasOtherCause = findings.some((one) => one.tier >= 3 && one.rule !== HTTP_RULES.externalChange.name);
  if (tier !== 3 || hasOtherCause || cut.includes("effects") || cut.includes("findings")) return undefined;
  const gated = effects.filter((effect) => effect.gated).map(({ untaught }) => untaught);
  const distinct = [...new Map(gated.map((one) => [JSON.stringify(one), one])).values()];
  const entries = distinct.map((one) => one && entryFor(one));
  if (entries.length === 0 || entries.includes(undefined)) return undefined;
  const tools = entries.flatMap((entry) => entry?.tools ?? []);
  const packs = entries.flatMap((entry) => entry?.packs ?? []);
  return { ...(tools.length > 0 && { tools }), ...(packs.length > 0 && { packs }) };
}

function entryFor(untaught: Untaught): Teaching | undefined {
  const { kind, system, words } = untaught;
  const [first = "", path = ""] = words;
  if (!PLAIN_WORD.test(system)) return undefined;
  if (kind === "tool") {
    const tool = ToolDeclaration.safeParse({ name: first, server: system, class: CLASS }).data;
    return tool && !first.includes("*") && visible(first) === first ? { tools: [tool] } : undefined;
  }
  const name = `learned-${createHash("sha256")
    .update(JSON.stringify([kind, system, words]))
    .digest("hex")
    .slice(0, 8)}`;
  const program = words.length > 0 ? { name: system, commands: { [first]: CLASS } } : { name: system, class: CLASS };
  const route = { host: system, method: first, path, class: CLASS };
  const pack = Pack.safeParse(kind === "route" ? { name, routes: [route] } : { name, programs: [program] }).data;
  const isPlain = (words.length === 0 || PLAIN_WORD.test(first)) && (kind !== "route" || PLAIN_PATH.test(path));
  return pack && isPlain && packProblems([pack]).length === 0 ? { packs: [pack] } : undefined;
}
