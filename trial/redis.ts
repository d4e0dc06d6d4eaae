import { once } from "node:events";
import { mkdir, writeFile } from "node:fs/promises";
import { connect } from "node:net";
import { join } from "node:path";
import { Child } from "./child.ts";

export async function isListening(port: number): Promise<boolean> {
  const socket = connect(port, "127.0.0.1");
  return once(socket, "connect")
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

export async function startRedis(
  program: string,
  folder: string,
  { port, password }: { port: number; password: string },
  extra: string[] = [],
): Promise<Child> {
  await mkdir(folder, { recursive: true });
  const file = join(folder, "redis.conf");
  const lines = [
    `port ${port}`,
    "bind 127.0.0.1",
    `requirepass ${password}`,
    `masterauth ${password}`,
    `dir ${JSON.stringify(folder)}`,
    'save ""',
    ...extra,
  ];
  await writeFile(file, lines.join("\n"), { mode: 0o600 });
  return new Child(join(folder, "redis.log"), [program, file]).ready(() => isListening(port));
}
