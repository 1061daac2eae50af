export function concat(...parts: Iterable<number>[]) {
  return Uint8Array.from(parts.flatMap((part) => [...part]));
}

export function bigEndian(number: number) {
  const bytes = new Uint8Array(8);
  new DataView(bytes.buffer).setBigUint64(0, BigInt(number));
  return bytes;
}

export function hex(bytes: Uint8Array) {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export const randomText = () => hex(crypto.getRandomValues(new Uint8Array(12)));
