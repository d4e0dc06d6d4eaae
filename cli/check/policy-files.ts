import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { type Document, isMap, isNode, isScalar, LineCounter, parseAllDocuments, visit } from "yaml";
import * as z from "zod";
import { describeProblem, errorMessage, InvalidInput, listProblems, type Problem } from "#core/contract/errors.ts";
import { isJsonObject, type Json, type JsonObject } from "#core/contract/json.ts";
import type { PolicySource } from "#core/contract/link.ts";
import { policyProblems } from "#core/policy/validate.ts";
import { API_VERSION, APPROVALS, GROUP, POLICIES, WORKLOAD_ANNOTATION } from "#crds/names.ts";
import type { PolicySpec } from "#crds/policy.ts";
import { readText, unreadable } from "../files.ts";

/** Kubernetes reads YAML 1.1, in which these are booleans unless they are quoted. */
const OLD_BOOLEAN = /^(?:(y|Y|yes|Yes|YES|on|On|ON)|n|N|no|No|NO|off|Off|OFF)$/;

const Envelope = z.strictObject({
  apiVersion: z.literal(API_VERSION),
  kind: z.literal(POLICIES.kind),
  metadata: z.object({
    name: z
      .string()
      .max(253)
      .regex(/^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$/, "expected lower-case letters, digits, '-' and '.'"),
    namespace: z.string().optional(),
    annotations: z.object({ [WORKLOAD_ANNOTATION]: z.string().optional() }).optional(),
  }),
  spec: z.looseObject({}),
  status: z.unknown().optional(),
});

export interface Namespaces {
  /** For a policy that names none. */
  namespace: string;
  operatorNamespace: string;
}

export interface PolicyFile {
  source: PolicySource;
  /** The one workload that a learned policy is for. */
  workload?: string;
}

type Found = ({ place: string } & PolicyFile) | { place: string; fault: string };

export const readPolicies = async (paths: string[], namespaces: Namespaces): Promise<PolicySource[]> =>
  (await readPolicyFiles(paths, namespaces)).map(({ source }) => source);

/** Every policy in these files and folders. Throws `InvalidInput` with every mistake, by file and line. */
export async function readPolicyFiles(paths: string[], namespaces: Namespaces): Promise<PolicyFile[]> {
  const found: Found[] = [];
  const seen = new Set<string>();
  for (const path of paths) {
    const files = await filesAt(path);
    const fresh = files.filter((file) => !seen.has(file) && seen.add(file));
    const own = (
      await Promise.all(fresh.map(async (file) => policiesIn(file, await readText(file), namespaces)))
    ).flat();
    if (own.length === 0 && fresh.length === files.length)
      found.push({ place: path, fault: `it holds no ${POLICIES.kind}` });
    found.push(...own);
  }
  const places = new Map<string, string>();
  const faults = found.flatMap((one) => {
    if ("fault" in one) return `${one.place}: ${one.fault}`;
    const key = `${one.source.namespace}/${one.source.name}`;
    const earlier = places.get(key);
    places.set(key, one.place);
    return earlier ? `${one.place}: the policy ${key} is also defined at ${earlier}` : [];
  });
  if (faults.length > 0) throw new InvalidInput(faults.join("\n"));
  return found.flatMap((one) => ("source" in one ? one : []));
}

async function filesAt(path: string): Promise<string[]> {
  const entry = await stat(path).catch((error) => Promise.reject(unreadable(path, error)));
  if (!entry.isDirectory()) return [join(path)];
  const names = await readdir(path, { recursive: true });
  return names
    .filter((name) => /\.(ya?ml|json)$/i.test(name) && !/(^|\/)\./.test(name))
    .sort()
    .map((name) => join(path, name));
}

function policiesIn(file: string, text: string, namespaces: Namespaces): Found[] {
  // YAML counts a lone CR as a line break, and the library does not.
  const lines = text.replace(/\r(?!\n)/g, "\n");
  const lineCounter = new LineCounter();
  const locate = (offset = 0): string => `${file}:${lineCounter.linePos(offset).line}`;
  return parseAllDocuments(lines, { lineCounter, merge: true, prettyErrors: false }).flatMap((document): Found[] => {
    const [error] = document.errors;
    if (error) return [{ place: locate(error.pos[0]), fault: error.message + spacingHint(lines, document) }];
    try {
      return objectsIn(storedForm(document), []).flatMap(({ object, path }): Found[] => {
        const read = readPolicy(object, namespaces);
        if (!Array.isArray(read)) return [{ place: locate(nodeAt(document, path).offset), ...read }];
        return read.map((problem) => {
          const { offset, hint } = nodeAt(document, [...path, ...problem.path]);
          return { place: locate(offset), fault: describeProblem(problem) + hint };
        });
      });
    } catch (failure) {
      return [{ place: locate(document.range[0]), fault: errorMessage(failure) }];
    }
  });
}

export function spacingHint(text: string, { range }: Document.Parsed): string {
  const hasNoBreakSpace = text.slice(range[0], range[1]).includes("\u00a0");
  return hasNoBreakSpace ? " (the text has no-break spaces, which YAML does not read as spaces)" : "";
}

/** As the API server would get it, which drops a field that is left empty. */
function storedForm(document: Document): Json {
  visit(document, {
    Scalar(key, node) {
      const match = key !== "key" && node.type === "PLAIN" ? OLD_BOOLEAN.exec(node.source ?? "") : null;
      if (match) node.value = match[1] !== undefined;
    },
  });
  return JSON.parse(JSON.stringify(document.toJS() ?? null), function (this: unknown, key, value) {
    return value === null && key !== "" && !Array.isArray(this) ? undefined : value;
  });
}

/** What is meant as a policy, however wrongly. Other kinds are left alone. */
function objectsIn(value: Json, path: PropertyKey[]): { object: JsonObject; path: PropertyKey[] }[] {
  if (Array.isArray(value)) return value.flatMap((item, index) => objectsIn(item, [...path, index]));
  if (!isJsonObject(value)) return [];
  const { kind, apiVersion, items = null } = value;
  if (String(kind).endsWith("List")) return objectsIn(items, [...path, "items"]);
  const isOurs =
    String(kind).toLowerCase() === POLICIES.singular ||
    (String(apiVersion).startsWith(`${GROUP}/`) && kind !== APPROVALS.kind);
  return isOurs ? [{ object: value, path }] : [];
}

function readPolicy(
  object: JsonObject,
  { namespace: fallback, operatorNamespace }: Namespaces,
): PolicyFile | Problem[] {
  const { data, error } = Envelope.safeParse(object);
  if (!data) return listProblems(error);
  const { name, namespace = data.spec.namespaceSelector ? operatorNamespace : fallback } = data.metadata;
  const cluster = namespace === operatorNamespace;
  const problems = policyProblems(data.spec, { cluster });
  if (problems.length > 0) return problems;
  const source = { namespace, name, generation: 1, cluster, spec: data.spec as PolicySpec };
  return { source, workload: data.metadata.annotations?.[WORKLOAD_ANNOTATION] };
}

/** Where the value stands, or the nearest thing that holds it. */
function nodeAt(document: Document, path: PropertyKey[]): { offset?: number; hint: string } {
  const node = document.getIn(path, true);
  if (!isNode(node)) return path.length > 0 ? nodeAt(document, path.slice(0, -1)) : { hint: "" };
  const parent = document.getIn(path.slice(0, -1), true);
  const key = isMap(parent) ? parent.items.find((pair) => pair.value === node)?.key : undefined;
  const misread = isScalar(node) && typeof node.value === "boolean" && OLD_BOOLEAN.test(node.source ?? "");
  return {
    offset: (isNode(key) ? key : node).range?.[0],
    hint: misread ? ` (Kubernetes reads a bare ${node.source} as a boolean: write "${node.source}")` : "",
  };
}
