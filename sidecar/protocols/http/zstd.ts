/**
 * Expands a whole zstd body with the reference decoder, since Node 20 has none. In one step it needs no window, so it
 * takes no more memory than the body and the limit, whatever the frame claims. Absent if the body is damaged or expands
 * past the limit: the library answers both with no bytes.
 */
export async function expandZstd(bytes: Buffer, limit: number): Promise<Buffer | undefined> {
  // The library takes a limit of 0 as leave to trust the frame.
  if (limit <= 0) return undefined;
  // Loaded on first use: most pods never send zstd.
  const { ZSTDDecoder } = await import("zstddec");
  const decoder = new ZSTDDecoder();
  await decoder.init();
  const { buffer, byteOffset, length } = decoder.decode(bytes, limit);
  return length === 0 ? undefined : Buffer.from(buffer, byteOffset, length);
}
