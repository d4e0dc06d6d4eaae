import { LRUCache } from "lru-cache";
import * as z from "zod";
import { parseInput } from "#core/contract/errors.ts";
import { parseJson } from "#core/contract/parse-json.ts";
import { HttpError } from "../api/http.ts";
import { factText } from "./cards.ts";
import type { Card, Channel, ChannelPorts } from "./channel.ts";
import { isSigned, jsonApi, sign } from "./http.ts";

const Created = z.object({ id: z.string() });
const Click = z.object({
  user_id: z.string(),
  post_id: z.string(),
  context: z.object({
    person: z.string(),
    subject: z.string(),
    choice: z.enum(["Approve", "Deny"]),
    signature: z.string(),
  }),
});

/** Nothing inside a fence is Markdown, and no run of backticks in the text can close this one. */
function fenced(text: string): string {
  const fence = "`".repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return `${fence}\n${text}\n${fence}`;
}

/** A bot's direct message with buttons. A click carries no proof of its own, so each button holds a signature. */
export function mattermost(
  { name, url, callbackUrl }: { name: string; url: string; callbackUrl: string },
  { dispatcher, secret, signingKey }: ChannelPorts,
): Channel {
  const api = jsonApi(dispatcher, `${url.replace(/\/$/, "")}/api/v4`, () => secret("token"));
  const lookUpId = async (...call: Parameters<typeof api>): Promise<string> => Created.parse(await api(...call)).id;
  const users = new LRUCache<string, string>({
    max: 100,
    fetchMethod: (person) => lookUpId("GET", `/users/username/${encodeURIComponent(person)}`),
  });
  const channels = new LRUCache<string, string>({
    max: 100,
    fetchMethod: async (person) =>
      lookUpId("POST", "/channels/direct", [await lookUpId("GET", "/users/me"), await users.forceFetch(person)]),
  });
  const signed = (person: string, subject: string, choice: string): string => JSON.stringify([person, subject, choice]);

  function renderCard(person: string, { subject, title, facts, footer, choices }: Card): object {
    const actions = choices.map((choice) => ({
      id: choice.toLowerCase(),
      name: choice,
      type: "button",
      style: choice === "Approve" ? "primary" : "danger",
      integration: {
        url: `${callbackUrl.replace(/\/$/, "")}/chat/${name}`,
        context: { person, subject, choice, signature: sign(signingKey, signed(person, subject, choice)) },
      },
    }));
    return {
      message: `**${title}**\n${fenced(factText(facts))}\n${footer}`,
      props: actions.length > 0 ? { attachments: [{ actions }] } : {},
    };
  }

  return {
    paceMs: 100,
    check: async () => void (await lookUpId("GET", "/users/me")),
    send: async (person, card) =>
      lookUpId("POST", "/posts", { channel_id: await channels.forceFetch(person), ...renderCard(person, card) }),
    update: async (person, ref, card) =>
      void (await api("PUT", `/posts/${encodeURIComponent(ref)}/patch`, renderCard(person, card))),
    async callback({ body }, onReply) {
      const {
        user_id: clicker,
        post_id: ref,
        context: { person, subject, choice, signature },
      } = parseInput(Click, parseJson(String(body)));
      if (
        !isSigned(signingKey, signed(person, subject, choice), signature) ||
        clicker !== (await users.forceFetch(person))
      ) {
        throw new HttpError(403, "forbidden", "this button was not made for this user");
      }
      const heard = await onReply({ person, ref, choice, subject });
      return { ephemeral_text: fenced(heard?.text ?? "This request no longer exists.") };
    },
  };
}
