import { InvalidInput } from "#core/contract/errors.ts";

const MIB = 2 ** 20;
/** The largest message that is held whole in order to be judged. Model requests reach several MB. */
export const MAX_MESSAGE_BYTES = 16 * MIB;

export const tooLarge = (what: string, limit: number): InvalidInput =>
  new InvalidInput(`${what} is over the limit of ${limit / MIB} MiB`);
