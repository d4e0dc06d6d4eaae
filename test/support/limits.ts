/** A limit that refuses what is past it. */
// biome-ignore lint/suspicious/noThenProperty: it is the policy's field.
export const denying = (limit) => ({ ...limit, then: "Deny" });

export const MAIL = { name: "mail", when: 'effect.class == "send"', max: 2, per: "1h" };
export const CLEAR_SENDS = [{ name: "sends", when: 'effect.class == "send"' }];
