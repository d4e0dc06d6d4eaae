import { type Decision, isGated } from "#core/contract/decision.ts";
import type { Effect } from "#core/contract/effect.ts";
import { HTTP_RULES } from "#core/effect/http/rules.ts";

/**
 * Under Proxy capture, `git push origin` may go over SSH, past the sidecar. So it is approved as a proposal, and if it
 * then comes on the wire after all, that approval covers it, unless the wire shows more than the command did.
 */

const FORCES = /^(-[a-z]*[fd][a-z]*$|--(force|delete|mirror|prune)|[+:])/;
const ANY_REF = /^(HEAD$|@$|--(all|branches|tags|follow-tags|mirror)$)|[*$]/;

export const pushesToNamedRemote = ({ shell, host, reachesWire }: Effect): boolean =>
  shell?.program === "git" && shell.args.includes("push") && !host && reachesWire === true;

export const gatedPush = ({ effects }: Decision): Effect | undefined =>
  effects.find((effect) => isGated(effect) && pushesToNamedRemote(effect));

export function pushDoesAsSaid({ shell }: Effect, wire: Decision): boolean {
  const args = shell?.args.slice(shell.args.indexOf("push") + 1) ?? [];
  const [_remote, ...refspecs] = args.filter((word) => !word.startsWith("-"));
  const isNamed = (ref: string): boolean =>
    refspecs.length === 0 ||
    args.some((word) => ANY_REF.test(word)) ||
    refspecs.some((refspec) => `/${ref}`.endsWith(`/${refspec.replace(/^\+|^.*:/, "")}`));
  return wire.effects.every(
    ({ git, findings }) =>
      git?.refs.every(isNamed) &&
      (!git.force || args.some((word) => FORCES.test(word))) &&
      findings.every(
        ({ rule, tier }) => tier < 3 || rule === HTTP_RULES.externalChange.name || rule === HTTP_RULES.forcePush.name,
      ),
  );
}
