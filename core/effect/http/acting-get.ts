import { isJsonObject } from "#core/contract/json.ts";
import { splitWords, wordSet } from "../tool/verbs.ts";
import type { EffectDraft, HttpCall } from "./call.ts";
import { stringsAt } from "./fields.ts";
import { changeCalled } from "./naming.ts";

/** Verbs that seldom name a thing to be read. */
const ORDERS = wordSet(`delete del remove destroy drop purge erase wipe truncate terminate kill prune flush uninstall
  cancel abort discard clear reset expire evict drain deregister unregister unpublish undeploy deprovision shutdown rm
  send resend publish pay buy sell withdraw donate revoke approve reject deny ban unban disable enable deactivate
  activate suspend restart reboot poweroff stop rollback redeploy unsubscribe impersonate sendsms sendmail`);
/** These are orders only where an amount comes with them. */
const PAYMENTS = wordSet("transfer refund charge purchase deposit payout");
/** These are orders only with an object and arguments, as in `createUser?name=ann`. Alone, they open a form. */
const EDITS = wordSet("create add insert update set save change grant");
const MODIFIERS = wordSet("force hard soft bulk batch do");
/** `cancel-reasons` and `deleteStatus` tell about an act. */
const ABOUT_AN_ACT = wordSet(`status state history log logs policy policies reason reasons preview request requests
  options settings config count stats job jobs task tasks queue form page info list protection rules report check
  quota limit limits time date eligibility as`);
/** Below these, a site keeps its pages, a registry its packages, and a repository its files. */
const SHELVES = wordSet(`doc docs documentation reference ref manual man guide guides tutorial tutorials learn help wiki
  blog questions articles topics tags tagged search commands methods functions library dictionary package packages
  crates gems simple pypi npm formula modules icons latest stable en en-us blob tree raw contents src
  branches labels flags features`);
/** Where `?action=delete` picks among the records of past acts. */
const RECORDS = wordSet(`audit audits auditlog log logs event events history activity activities changes changelog
  search report reports stats metrics permissions deliveries jobs operations notifications`);
const ACTION_FIELDS = ["action", "Action", "do", "cmd", "command", "op", "act", "task", "method"];
/** Fields that choose how a page is shown, or say where its reader came from. */
const PRESENTATION =
  /^(utm_\w+|hl|lang|language|locale|view|tabs?|pivots|ref|source|v|version|format|page|per_page|limit|offset|sort|write|_)$/;
const API_ROOT = /^(api|admin|ajax|rest|cgi-bin|actions?|internal|v\d+)$/;
const SCRIPT = /\.(php|aspx?|ashx|cgi|jsp|do|action|json)$/;
const ID = /^(\d+|[0-9a-f-]{24,40}|[a-z]{1,8}[_-][a-z]*\d[a-z\d]*)$/i;

/** A page or a package may be named `delete` too, so a verb needs a second sign: an id, arguments, or an API's root. */
export function changeByGet(call: HttpCall): EffectDraft | undefined {
  const { query } = call;
  const segments = call.segments.map((segment) => segment.split(";", 1)[0] ?? "");
  const fields = isJsonObject(query) ? Object.keys(query).filter((name) => !PRESENTATION.test(name)) : [];
  const isOrder = (name: string): boolean => namesOrder(name, fields);
  const asked = ACTION_FIELDS.flatMap((field) => stringsAt(query, field)).find(
    (name) => name === "trash" || isOrder(name),
  );
  const isFilter = () =>
    !fields.includes("id") && splitWords(segments.slice(-2).join()).some((word) => RECORDS.has(word));
  const order = asked !== undefined && !isFilter() ? asked : orderInPath(segments, fields.length > 0, isOrder);
  return order === undefined ? undefined : changeCalled(order);
}

function orderInPath(
  segments: string[],
  hasArguments: boolean,
  isOrder: (name: string) => boolean,
): string | undefined {
  const endsInId = ID.test(segments.at(-1) ?? "") || /^(all|confirm)$/.test(segments.at(-1) ?? "");
  const path = endsInId ? segments.slice(0, -1) : segments;
  const name = (path.at(-1) ?? "").replace(SCRIPT, "");
  if (!isOrder(name)) return undefined;
  const before = path.slice(0, -1).map((segment) => segment.toLowerCase());
  const isApi = before.slice(0, 2).some((segment) => API_ROOT.test(segment));
  // The first segment may be a version, as in `/3/delete`, and what follows an article's number is its title.
  const hasId = endsInId || (before.length > 1 && ID.test(before.at(-1) ?? ""));
  if (before.some((segment) => SHELVES.has(segment))) return hasId && API_ROOT.test(before[0] ?? "") ? name : undefined;
  return hasArguments || isApi || (hasId && !name.includes("-")) ? name : undefined;
}

/** `delete`, `deleteUser`, `user.delete` and `purge-cache`, but no file's name and no title of an article. */
function namesOrder(name: string, fields: string[]): boolean {
  if (!/^[a-z_.:-]{2,40}$/i.test(name)) return false;
  const [verb = "", ...rest] = splitWords(name.split(/[.:]/).at(-1) ?? "").filter((word) => !MODIFIERS.has(word));
  const isEdit = EDITS.has(verb) && rest.length > 0 && fields.length > 0 && !name.includes("-");
  const isVerb = ORDERS.has(verb) || isEdit || (PAYMENTS.has(verb) && fields.includes("amount"));
  return isVerb && rest.length <= 2 && !rest.some((word) => ABOUT_AN_ACT.has(word));
}
