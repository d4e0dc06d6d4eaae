import type { Editor } from "./apis/editor.ts";

/** All that changes while a turn is answered. */
export class Progress {
  /** Makes one stream of the model's answers. */
  readonly join?: ReturnType<Editor["joiner"]>;
  #answers = 0;
  #wasTold: boolean;
  readonly #waitedOut = new Set<string>();

  constructor(editor: Editor | undefined, wasTold: boolean) {
    this.join = editor?.joiner();
    this.#wasTold = wasTold;
  }

  /** How many answers the model has begun. */
  get answers(): number {
    return this.#answers;
  }

  /** True once the model has been told something that the agent's history will not hold. */
  get wasTold(): boolean {
    return this.#wasTold;
  }

  beginAnswer(): void {
    this.#answers++;
  }

  toldModel(): void {
    this.#wasTold = true;
  }

  /** A turn waits for a request for approval only until its hold has run out once. */
  waitedOut(name: string): void {
    this.#waitedOut.add(name);
  }

  hasWaitedOut(name: string): boolean {
    return this.#waitedOut.has(name);
  }
}
