import { errorMessage } from "#core/contract/errors.ts";
import { type Check, failed, passed } from "#core/contract/health.ts";
import type { CallRecord } from "#core/contract/record.ts";
import { shorten, visible } from "#core/contract/text.ts";
import type { Origin } from "#crds/scalars.ts";
import type { RecentSet } from "../store/recent.ts";

const NAME = "Model replies";
const REMEMBER_MS = 3_600_000;
const MAX_NAMED = 10;
const FIX =
  "declare the endpoint with its protocol under endpoints in a policy, or have the agent use an API that CB4A reads. kubectl cb4a trace gives the cause";

/** Keeps where model replies passed unread, so that `doctor` need not search the records. */
export function noteUnjudged(store: RecentSet, { namespace, workload }: Origin, calls: CallRecord[]): Promise<void> {
  const places = calls.map(({ call }) => `${namespace}/${workload} at ${shorten(visible(call.destination), 200)}`);
  return store.mark(places, REMEMBER_MS);
}

export async function unjudgedCheck(store: RecentSet): Promise<Check> {
  try {
    const places = await store.list();
    if (places.length === 0) return passed(NAME, "none passed unjudged in the last hour");
    const more = places.length > MAX_NAMED ? `, and ${places.length - MAX_NAMED} more` : "";
    const named = places.slice(0, MAX_NAMED).join(", ") + more;
    return failed(NAME, `in the last hour, the tool calls in replies were not judged for ${named}`, FIX);
  } catch (error) {
    return failed(NAME, `cannot be checked: ${errorMessage(error)}`, "check Redis");
  }
}
