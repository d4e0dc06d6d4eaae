const RECENT = { texts: 256, characters: 512 * 1024 };

/** For a pure function of a text. One call has several stages read the same texts, and names recur from call to call. */
export function recently<Value>(compute: (text: string) => Value): (text: string) => Value {
  const known = new Map<string, { value: Value }>();
  let characters = 0;
  return (text) => {
    if (text.length > RECENT.characters) return compute(text);
    const found = known.get(text);
    if (found) return found.value;
    characters += text.length;
    if (known.size === RECENT.texts || characters > RECENT.characters) {
      known.clear();
      characters = text.length;
    }
    const value = compute(text);
    known.set(text, { value });
    return value;
  };
}

/** For a pure function of an object, for as long as that object lives. */
export function remembered<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new WeakMap<Key, { value: Value }>();
  return (key) => {
    const found = known.get(key) ?? { value: compute(key) };
    known.set(key, found);
    return found.value;
  };
}
