const RECENT = { texts: 256, characters: 512 * 1024 };
const LARGE = { texts: 4, from: 128 * 1024 };

/**
 * For a pure function of a text. One call has several stages read the same texts, and names recur from call to call.
 * Large texts are kept apart, where small ones do not push them out, and only until garbage is next collected.
 */
export function recently<Value>(compute: (text: string) => Value): (text: string) => Value {
  const small = new Map<string, Value>();
  let characters = 0;
  let large: WeakRef<Map<string, Value>> | undefined;

  const ofLarge = (text: string): Value => {
    const known = large?.deref() ?? new Map<string, Value>();
    large = new WeakRef(known);
    if (known.has(text)) return known.get(text) as Value;
    if (known.size === LARGE.texts) known.clear();
    const value = compute(text);
    known.set(text, value);
    return value;
  };

  return (text) => {
    if (text.length >= LARGE.from) return ofLarge(text);
    const found = small.get(text);
    if (found !== undefined || small.has(text)) return found as Value;
    characters += text.length;
    if (small.size === RECENT.texts || characters > RECENT.characters) {
      small.clear();
      characters = text.length;
    }
    const value = compute(text);
    small.set(text, value);
    return value;
  };
}

/** For a pure function of an object, for as long as that object lives. */
export function remembered<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new WeakMap<Key, Value>();
  return (key) => {
    const found = known.get(key);
    if (found !== undefined || known.has(key)) return found as Value;
    const value = compute(key);
    known.set(key, value);
    return value;
  };
}
