import { recently, remembered } from "./memo.ts";
import type { Tool } from "./proposal.ts";

const NO_SCHEMA = {};

/** For a pure function of a tool's name and definition, which are the same from call to call. */
export function perDefinition<Value>(compute: (tool: Tool) => Value): (tool: Tool) => Value {
  const slots = remembered((_schema: object) => recently((_name): { last?: Tool & { value: Value } } => ({})));
  return (tool) => {
    const slot = slots(tool.inputSchema ?? NO_SCHEMA)(tool.name);
    const { server, name, description, annotations } = tool;
    const { last } = slot;
    if (last?.server === server && last.description === description && last.annotations === annotations)
      return last.value;
    slot.last = { server, name, description, annotations, value: compute(tool) };
    return slot.last.value;
  };
}
