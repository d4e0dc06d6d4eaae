import type { Effect } from "#core/contract/effect.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import type { Knowledge } from "#core/knowledge/knowledge.ts";
import { awsEffects } from "./aws.ts";
import { completeEffect, type EffectDraft, type HttpCall, readHttpCall, requestPayload } from "./call.ts";
import { gitEffects } from "./git.ts";
import { graphqlEffects } from "./graphql.ts";
import { kubernetesEffects } from "./kubernetes.ts";
import { restEffects } from "./rest.ts";
import { isMoreThanRead, taughtEffects } from "./routes.ts";
import { grpcEffects, socketEffects } from "./rpc.ts";
import { HTTP_RULES } from "./rules.ts";
import { messageEffects } from "./socket-message.ts";

export { type HttpRequest, httpProposal } from "./proposal.ts";
export { HTTP_RULES };

/** What a request does: at least one effect. Throws `InvalidInput`. */
export function httpEffects(proposal: Proposal, knowledge: Knowledge): Effect[] {
  const call = readHttpCall(proposal, knowledge);
  const effects = taughtEffects(call, draftEffects(call)).map((draft) => completeEffect(call, draft));
  // The request's data is charged once, to its first change, so that a batch is not scanned once for each part.
  const carrier = effects.find((effect) => effect.class !== "read") ?? effects[0];
  const { unscanned } = call.arguments;
  const ruleMatches = typeof unscanned === "string" ? [{ rule: HTTP_RULES.unscanned, detail: unscanned }] : [];
  return effects.map((effect) =>
    effect === carrier
      ? {
          ...effect,
          payload: effect.payload.length > 0 ? effect.payload : requestPayload(call),
          ruleMatches: [...effect.ruleMatches, ...ruleMatches],
        }
      : effect,
  );
}

/** Each reader answers only for requests that are surely its own, and leaves the rest to the next. */
function draftEffects(call: HttpCall): EffectDraft[] {
  switch (call.proposal.protocol) {
    case "kubernetes":
      return kubernetesEffects(call) ?? socketEffects(call) ?? restEffects(call);
    case "git":
      return gitEffects(call) ?? restEffects(call);
    case "grpc":
      return grpcEffects(call) ?? restEffects(call);
    case "websocket":
      if ("frame" in call.arguments) return messageEffects(call);
      // A server that ignores the Upgrade header does what the request says.
      return [...apiEffects(call).filter(isMoreThanRead), ...(socketEffects(call) ?? [])];
    default:
      return apiEffects(call);
  }
}

const apiEffects = (call: HttpCall): EffectDraft[] => awsEffects(call) ?? graphqlEffects(call) ?? restEffects(call);
