import type { Effect } from "#core/contract/effect.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import type { Endpoint } from "#crds/policy.ts";
import { awsActs } from "./aws.ts";
import { type Act, callOf, effectOf, type HttpCall, payloadOf } from "./call.ts";
import { gitActs } from "./git.ts";
import { graphqlActs } from "./graphql.ts";
import { kubernetesActs } from "./kubernetes.ts";
import { restActs } from "./rest.ts";
import { grpcActs, socketActs } from "./rpc.ts";
import { HTTP_RULES } from "./rules.ts";

export { type HttpRequest, httpProposal } from "./proposal.ts";
export { HTTP_RULES };

/** What a request does: at least one effect. Throws `InvalidInput`. */
export function httpEffects(proposal: Proposal, endpoints: Endpoint[] = []): Effect[] {
  const call = callOf(proposal, endpoints);
  const effects = actsOf(call).map((act) => effectOf(call, act));
  // The request's data is charged once, to its first change, so that a batch is not scanned once for each part.
  const carrier = effects.find((effect) => effect.class !== "read") ?? effects[0];
  const { unscanned } = call.arguments;
  const ruleMatches = typeof unscanned === "string" ? [{ rule: HTTP_RULES.unscanned, detail: unscanned }] : [];
  return effects.map((effect) =>
    effect === carrier
      ? {
          ...effect,
          payload: effect.payload.length > 0 ? effect.payload : payloadOf(call),
          ruleMatches: [...effect.ruleMatches, ...ruleMatches],
        }
      : effect,
  );
}

/** Each reader answers only for requests that are surely its own, and leaves the rest to the next. */
function actsOf(call: HttpCall): Act[] {
  switch (call.proposal.protocol) {
    case "kubernetes":
      return kubernetesActs(call) ?? socketActs(call) ?? restActs(call);
    case "git":
      return gitActs(call) ?? restActs(call);
    case "grpc":
      return grpcActs(call) ?? restActs(call);
    case "websocket":
      // A server that ignores the Upgrade header does what the request says.
      return [...restActs(call).filter(({ ruleMatches }) => ruleMatches?.length), ...(socketActs(call) ?? [])];
    default:
      return awsActs(call) ?? graphqlActs(call) ?? restActs(call);
  }
}
