import { Document, isMap, isScalar, isSeq, type Node, visit } from "yaml";
import { shorten, visible } from "#core/contract/text.ts";
import { learnedName } from "#core/learn/clear.ts";
import { type Draft, values } from "#core/learn/draft.ts";
import { LEARNED } from "#core/learn/evidence.ts";
import { API_VERSION, NAMESPACE_LABEL, POLICIES, WORKLOAD_ANNOTATION } from "#crds/names.ts";
import type { Cb4aPolicy, Mode } from "#crds/policy.ts";
import { clusterNamespace, type Scope } from "./scopes.ts";

const HOLD = "30m";
const MAX_COMMENT_LINE = 200;

export interface LearnedPolicy {
  policy: Cb4aPolicy;
  draft: Draft;
  /** The comment at the top. */
  notes: string[];
}

export function toPolicy(scope: Scope, { lists, role }: Draft, mode: Mode): Cb4aPolicy {
  const { namespace, workload } = scope;
  // Under a cluster policy, these have no effect in a namespace's own.
  const loosens = lists.endpoints.length + lists.passthrough.length + lists.packs.length > 0;
  const home = loosens ? clusterNamespace(scope) : undefined;
  const subject = [home && namespace, workload?.name].filter(Boolean).join("/");
  const filled = Object.entries(lists).filter(([, drafts]) => drafts.length > 0);
  return {
    apiVersion: API_VERSION,
    kind: POLICIES.kind,
    metadata: {
      name: subject ? learnedName(subject.replace(/[A-Z]\w*\//, ""), subject) : LEARNED,
      namespace: home ?? namespace,
      annotations: workload && { [WORKLOAD_ANNOTATION]: workload.name },
    },
    spec: {
      namespaceSelector: home ? { matchLabels: { [NAMESPACE_LABEL]: namespace } } : undefined,
      podSelector: workload?.selector,
      mode,
      approval: { hold: HOLD },
      role: role?.value,
      ...Object.fromEntries(filled.map(([name, drafts]) => [name, values<unknown>(drafts)])),
    },
  };
}

/** Each line is made visible, so that no line break from an agent can end a comment. */
const comment = (lines: string[]): string =>
  lines.map((line) => ` ${shorten(visible(line), MAX_COMMENT_LINE)}`).join("\n");

export function manifestText({ policy, draft, notes }: LearnedPolicy): string {
  // Kubernetes reads YAML 1.1, in which a bare `on` is a boolean.
  const document = new Document(JSON.parse(JSON.stringify(policy)), { version: "1.1" });
  document.commentBefore = comment(notes);
  for (const [list, drafts] of Object.entries(draft.lists)) {
    for (const [index, { evidence }] of drafts.entries())
      (document.getIn(["spec", list, index], true) as Node).commentBefore = comment(evidence);
  }
  const role = document.getIn(["spec", "role"], true);
  if (isMap(role) && draft.role) role.commentBefore = comment(draft.role.evidence);
  visit(document, {
    Pair(_key, { key, value }) {
      if (isScalar(key) && key.value === "when" && isScalar(value)) value.type = "BLOCK_LITERAL";
      if (isSeq(value) && value.items.every(isScalar)) value.flow = true;
    },
  });
  return document.toString({ lineWidth: 0, directives: false, flowCollectionPadding: false });
}
