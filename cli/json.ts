/** JSON and YAML may carry these as they are, and a terminal would obey them. */
const RAW_CONTROLS = /[\u007f-\u009f\u200b-\u200f\u2028-\u202e\u2060-\u206f\ufeff]/g;

/** For text in which they can stand only inside double quotes. */
export const escapeControls = (text: string): string =>
  text.replace(RAW_CONTROLS, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);

export const jsonText = (value: unknown, indent?: number): string =>
  escapeControls(JSON.stringify(value, null, indent));
