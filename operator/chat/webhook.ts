import * as z from "zod";
import { parseInput } from "#core/contract/errors.ts";
import { parseJson } from "#core/contract/parse-json.ts";
import { Duration } from "#crds/scalars.ts";
import { HttpError } from "../api/http.ts";
import type { Channel, ChannelPorts } from "./channel.ts";
import { callService, isSigned, sign } from "./http.ts";

const MAX_AGE_SECONDS = 300;

const Answer = z.strictObject({
  ref: z.string(),
  person: z.string(),
  choice: z.enum(["Approve", "Deny"]),
  message: z.string().max(1000).optional(),
  validFor: Duration.optional(),
});

const Command = z.strictObject({ person: z.string(), command: z.string() });

/** For any other service. Each direction signs `DIRECTION.TIMESTAMP.BODY`, so neither can be played back as the other. */
export function webhook({ url }: { url: string }, { dispatcher, secret }: ChannelPorts): Channel {
  async function post(event: object): Promise<void> {
    const [body, timestamp] = [JSON.stringify({ version: 1, ...event }), String(Math.floor(Date.now() / 1000))];
    const headers = {
      "x-cb4a-timestamp": timestamp,
      "x-cb4a-signature": sign(await secret("token"), `event.${timestamp}.${body}`),
    };
    await callService(dispatcher, { method: "POST", url, headers, body });
  }

  return {
    paceMs: 20,
    check: () => post({ event: "ping" }),
    async send(person, { subject, ...card }) {
      const ref = `${subject}/${person}`;
      await post({ event: "message", ref, person, ...card });
      return ref;
    },
    update: (person, ref, { subject: _, ...card }) => post({ event: "update", ref, person, ...card }),
    async callback(request, onReply, onCommand) {
      const [timestamp = "", signature = ""] = [request.get("x-cb4a-timestamp"), request.get("x-cb4a-signature")];
      const isFresh = Math.abs(Date.now() / 1000 - Number(timestamp)) <= MAX_AGE_SECONDS;
      if (!isFresh || !isSigned(await secret("token"), `answer.${timestamp}.${request.body}`, signature)) {
        throw new HttpError(403, "forbidden", "the signature is wrong, or over five minutes old");
      }
      const sent = parseJson(String(request.body));
      const { data: typed } = Command.safeParse(sent);
      if (typed) return onCommand(typed.person, typed.command);
      return (
        (await onReply(parseInput(Answer, sent))) ?? {
          decided: false,
          text: "This request no longer exists.",
        }
      );
    },
  };
}
