import { unique } from "#core/contract/group.ts";
import { BAR } from "./evidence.ts";
import { matches, withIds } from "./shapes.ts";
import type { Stop } from "./stops.ts";

/** In `POST https://host/path`, the method, scheme and host, and what separates them. */
const PARTS_BEFORE_PATH = 7;

/** True of a request whose target is not its URL, as when it is a recipient. Git's and Kubernetes's follow from the URL. */
export function needsRoute({ proposal, effect: { http, git, kubernetes, target } }: Stop): boolean {
  if (!http || git || kubernetes) return false;
  const url = URL.parse(proposal.destination);
  return target.split("?")[0]?.replace(/\/$/, "") !== `${url?.host}${http.path}`.replace(/\/$/, "");
}

/** The method, origin and path of such a request, with any id in its path. */
export const routePattern = (stop: Stop): string =>
  needsRoute(stop) ? withIds(stop.effect.text, PARTS_BEFORE_PATH) : "";

/** For stops that have one pattern. */
export function routeConditions(stops: [Stop, ...Stop[]]): string[] {
  const pattern = routePattern(stops[0]);
  if (!pattern) return [];
  const routes = unique(stops.map(({ effect }) => effect.text)).sort();
  return [routes.length >= BAR.variants ? matches("effect.text", pattern) : `effect.text in ${JSON.stringify(routes)}`];
}
