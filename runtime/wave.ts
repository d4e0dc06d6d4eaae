let next: Promise<void> | undefined;

/**
 * Resolves once the event loop has read every socket that is ready, for all who wait at once. They then take each later
 * step one after another, while its code is in the processor's cache. Nothing waits for work that has not arrived.
 */
export function wave(): Promise<void> {
  next ??= new Promise((resolve) =>
    setImmediate(() => {
      next = undefined;
      resolve();
    }),
  );
  return next;
}
