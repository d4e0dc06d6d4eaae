import { LRUCache } from "lru-cache";
import { errorMessage, InvalidInput } from "#core/contract/errors.ts";
import { shorten, visible } from "#core/contract/text.ts";
import { ApiError } from "#kube/client.ts";
import type { Log } from "#runtime/log.ts";
import { type ChatFreezePorts, runFreezeCommand } from "../freezes/from-chat.ts";
import { noticeCard } from "./cards.ts";
import type { CommandHandler, CommandListener } from "./channel.ts";
import type { Receiver, Receivers } from "./receivers.ts";

const MAX_ANSWER_LENGTH = 3000;

type Ports = ChatFreezePorts & { log: Log };

/** Runs the commands that people type in chat, as who they are to Kubernetes. */
export class ChatCommands {
  readonly #ports: Ports;
  readonly #receivers: Receivers;
  /** Receivers that share a bot each hear every command. */
  readonly #heard = new LRUCache<string, true>({ max: 1000 });

  constructor(ports: Ports, receivers: Receivers) {
    this.#ports = ports;
    this.#receivers = receivers;
  }

  handler({ settings }: Receiver): CommandHandler {
    return async (person, text) => {
      try {
        const { user, groups } = settings.people.find(({ id }) => id === person) ?? {};
        if (!user && !groups) throw new InvalidInput("you are not mapped to a Kubernetes user or group");
        const told = await runFreezeCommand(
          this.#ports,
          { username: user ?? `${settings.type}:${person}`, groups },
          text,
        );
        return { decided: true, text: shorten(told, MAX_ANSWER_LENGTH) };
      } catch (error) {
        const cause = errorMessage(error);
        this.#ports.log.warn({ receiver: settings.name, user: person, cause }, "a command did nothing");
        const refused = error instanceof InvalidInput || error instanceof ApiError;
        const told = refused ? visible(cause) : "The cluster cannot be reached. Try again.";
        return { decided: false, text: shorten(told, MAX_ANSWER_LENGTH) };
      }
    };
  }

  /** A stranger gets no answer, so that nobody can make the bot open rooms. */
  listener({ settings: { type, url } }: Receiver): CommandListener {
    return async (person, text, id) => {
      const receiver = this.#receivers.all.find(
        ({ settings }) =>
          settings.type === type && settings.url === url && settings.people.some(({ id }) => id === person),
      );
      if (!receiver || this.#heard.has(id)) return;
      this.#heard.set(id, true);
      const { decided, text: told } = await this.handler(receiver)(person, text);
      const card = {
        ...noticeCard(decided ? "Done" : "Not done", ""),
        facts: [{ label: "Detail", lines: told.split("\n") }],
      };
      // `use` has logged and counted a failure.
      await receiver.use((channel) => channel.send(person, card)).catch(() => undefined);
    };
  }
}
