import { describeState, isOpen } from "#core/audit/describe.ts";
import { errorMessage, InvalidInput } from "#core/contract/errors.ts";
import { matchesGlob } from "#core/contract/match.ts";
import { count, visible } from "#core/contract/text.ts";
import type { ToolApproval } from "#crds/approval.ts";
import { objectKey } from "#kube/resources.ts";
import { approvalsIn } from "./commands/list.ts";
import { requestText } from "./commands/show.ts";
import { asList, printData } from "./output.ts";
import { Prompt } from "./prompt.ts";
import { approvalNamed, type Session } from "./session.ts";

/** Deciding several requests at once. They are read once, so what is decided is exactly what was shown. */

/** Each decision is followed for a few seconds, and the API server has others to serve. */
const AT_ONCE = 5;

export interface Selectors {
  all?: boolean;
  workload?: string;
  tool?: string;
}

export interface Selection {
  requests: ToolApproval[];
  /** How many of those that were named cannot be decided. Each has been reported. */
  failures: number;
}

const hasSelector = ({ all, workload, tool }: Selectors): boolean =>
  Boolean(all) || workload !== undefined || tool !== undefined;

export const isSelection = (names: string[], selectors: Selectors): boolean =>
  names.length > 1 || hasSelector(selectors);

/** The open requests with these names, or those that meet every selector. */
export async function select(session: Session, names: string[], selectors: Selectors): Promise<Selection> {
  if (names.length > 0 && hasSelector(selectors))
    throw new InvalidInput("give either names, or --all, --workload and --tool");
  // As from a shell variable that is not set.
  if (selectors.workload === "" || selectors.tool === "") throw new InvalidInput("a selector cannot be empty");
  if (names.length > 0) return selectNamed(session, names);
  const requests = (await approvalsIn(session)).filter((one) => isOpen(one, new Date()) && meets(one, selectors));
  return { requests, failures: 0 };
}

function meets({ spec: { request } }: ToolApproval, { workload, tool }: Selectors): boolean {
  const whole = request.origin.workload.toLowerCase();
  const own = workload?.includes("/") ? whole : whole.slice(whole.indexOf("/") + 1);
  return matchesGlob(workload?.toLowerCase() ?? "*", own) && matchesGlob(tool ?? "*", request.tool.name);
}

async function selectNamed(session: Session, names: string[]): Promise<Selection> {
  const found = new Map<string, ToolApproval>();
  let failures = 0;
  for (const name of new Set(names)) {
    try {
      const approval = await approvalNamed(session, name);
      if (!isOpen(approval, new Date())) throw new Error(`it is no longer open. ${describeState(approval)}`);
      found.set(objectKey(approval), approval);
    } catch (error) {
      reportFailure(name, error);
      failures++;
    }
  }
  return { requests: [...found.values()], failures };
}

export interface Deciding {
  /** Given `3 calls`. */
  question(calls: string): string;
  yes?: boolean;
  /** Gives the request as it then is, and a line for the person. */
  decide(request: ToolApproval): Promise<{ decided: ToolApproval; result: string }>;
}

/** Shows them all, asks once, and decides each. One that fails does not stop the others, and fails the command. */
export async function decideSelection(session: Session, selection: Selection, deciding: Deciding): Promise<void> {
  const { requests } = selection;
  // With -o, standard output is for the result alone.
  const tell = session.output ? console.error : console.log;
  for (const [index, request] of requests.entries())
    tell(`(${index + 1} of ${requests.length}) ${requestText(request)}\n`);
  if (requests.length === 0) console.error("No open request is selected.");
  else if (!deciding.yes) {
    const question = deciding.question(count(requests.length, "call"));
    if (!(await Prompt.with((prompt) => prompt.confirm(question))))
      throw new Error("nothing was decided: the requests are still open");
  }

  const done: ToolApproval[] = [];
  for (let start = 0; start < requests.length; start += AT_ONCE) {
    const batch = requests.slice(start, start + AT_ONCE);
    const results = await Promise.allSettled(batch.map(deciding.decide));
    for (const [index, result] of results.entries()) {
      if (result.status === "rejected") reportFailure(objectKey(batch[index] as ToolApproval), result.reason);
      else {
        done.push(result.value.decided);
        tell(result.value.result);
      }
    }
  }
  if (session.output) await printData(session.output, asList(done));
  const total = requests.length + selection.failures;
  if (done.length < total) throw new Error(`${total - done.length} of ${count(total, "request")} could not be decided`);
}

const reportFailure = (name: string, error: unknown): void =>
  console.error(`error: ${visible(`${name}: ${errorMessage(error)}`)}`);
