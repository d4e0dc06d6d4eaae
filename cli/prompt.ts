import { createInterface } from "node:readline";

/** Asks questions on standard input, which may be a pipe. The end of input answers nothing, and so agrees to nothing. */
export class Prompt {
  readonly #reader = createInterface({ input: process.stdin });
  readonly #lines = this.#reader[Symbol.asyncIterator]();

  async ask(question: string): Promise<string | undefined> {
    process.stderr.write(`${question} `);
    const { value } = await this.#lines.next();
    if (!process.stdin.isTTY || value === undefined) process.stderr.write("\n");
    return value?.trim();
  }

  async confirm(question: string): Promise<boolean> {
    return /^y(es)?$/i.test((await this.ask(`${question} [y/N]`)) ?? "");
  }

  static async with<Result>(use: (prompt: Prompt) => Promise<Result>): Promise<Result> {
    const prompt = new Prompt();
    return use(prompt).finally(() => prompt.#reader.close());
  }
}
