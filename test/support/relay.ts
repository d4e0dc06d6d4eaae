import { connect, createServer, type Socket } from "node:net";
import { pause } from "#runtime/backoff.ts";
import { listen } from "#runtime/listen.ts";
import { Turns } from "#runtime/turns.ts";

/** A TCP relay on loopback: a Service in front of replicas, and the place where a test breaks the network. */
export class Relay {
  port = 0;
  /** Ports to balance over. */
  targets: number[];
  delayMs = 0;
  /** While it returns true, a reply is dropped and its connection cut, after the server has acted. */
  losesReply = (_request: string) => false;
  /** Changes what a client sends. */
  rewrite = (bytes: Buffer): Buffer | string => bytes;
  #pairs = new Set<{ client: Socket; server: Socket; silent: boolean }>();
  #turn = 0;
  #server = createServer({ noDelay: true }, (client) => this.#join(client, this.targets.length));

  constructor(targets: number[]) {
    this.targets = targets;
  }

  async start(port = 0) {
    this.port = await listen(this.#server.unref(), port, "127.0.0.1");
    return this;
  }

  cut() {
    for (const { client, server } of this.#pairs) for (const socket of [client, server]) socket.destroy();
  }

  /** The connections that are open now stay open, and carry nothing more. */
  silence() {
    for (const pair of this.#pairs) pair.silent = true;
  }

  /** As on a real connection, nothing overtakes what was delayed. Redis's replies would otherwise reach the wrong commands. */
  #inOrder() {
    const turns = new Turns();
    let waiting = 0;
    return (action) => {
      if (this.delayMs === 0 && waiting === 0) return void action();
      waiting++;
      const due = pause(this.delayMs);
      void turns.take(async () => {
        await due;
        waiting--;
        action();
      });
    };
  }

  #join(client: Socket, tries: number) {
    client.on("error", () => client.destroy());
    if (tries === 0) return client.destroy();
    const server = connect({
      port: this.targets[this.#turn++ % this.targets.length],
      host: "127.0.0.1",
      noDelay: true,
    });
    const next = () => this.#join(client, tries - 1);
    server.once("error", next).once("connect", () => {
      const pair = { client, server, silent: false };
      let [request, answered] = ["", true];
      this.#pairs.add(pair);
      server.off("error", next).on("error", () => server.destroy());
      const later = this.#inOrder();
      client.on("data", (bytes) => {
        // A large request comes in several pieces, and only the first names the command.
        request = (answered ? "" : request) + bytes.toString("latin1", 0, 500);
        answered = false;
        if (!pair.silent) later(() => server.write(this.rewrite(bytes)));
      });
      server.on("data", (bytes) => {
        answered = true;
        if (this.losesReply(request)) server.destroy();
        else if (!pair.silent) later(() => client.write(bytes));
      });
      for (const [one, other] of [
        [client, server],
        [server, client],
      ]) {
        one.on("close", () => {
          this.#pairs.delete(pair);
          if (!pair.silent) later(() => other.destroySoon());
        });
      }
    });
  }
}
