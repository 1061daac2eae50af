// SHA-256 (FIPS 180-4) and HMAC are written out because pages served over plain http have no crypto.subtle.

import { bigEndian, concat } from "./bytes.ts";

const PRIMES: number[] = [];
for (let n = 2; PRIMES.length < 64; n++) if (PRIMES.every((prime) => n % prime)) PRIMES.push(n);
const fractionBits = (root: number) => ((root % 1) * 2 ** 32) | 0;
const FIRST_HASH = PRIMES.slice(0, 8).map(Math.sqrt).map(fractionBits);
const ROUND_CONSTANTS = PRIMES.map(Math.cbrt).map(fractionBits);
const rotate = (word: number, by: number) => (word >>> by) | (word << (32 - by));

export function sha256(message: Uint8Array) {
  const zeros = new Uint8Array(63 - ((message.length + 8) % 64));
  const blocks = new DataView(concat(message, [0x80], zeros, bigEndian(message.length * 8)).buffer);
  const words = new Int32Array(64);
  let hash = FIRST_HASH;
  for (let start = 0; start < blocks.byteLength; start += 64) {
    let [a, b, c, d, e, f, g, h] = hash;
    for (let i = 0; i < 64; i++) {
      if (i < 16) {
        words[i] = blocks.getInt32(start + i * 4);
      } else {
        const [x, y] = [words[i - 15], words[i - 2]];
        const stirred =
          (rotate(x, 7) ^ rotate(x, 18) ^ (x >>> 3)) + (rotate(y, 17) ^ rotate(y, 19) ^ (y >>> 10));
        words[i] = words[i - 16] + words[i - 7] + stirred;
      }
      const choice = (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g));
      const majority = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
      const carried = h + choice + ROUND_CONSTANTS[i] + words[i];
      [a, b, c, d, e, f, g, h] = [(carried + majority) | 0, a, b, c, (d + carried) | 0, e, f, g];
    }
    hash = [a, b, c, d, e, f, g, h].map((word, i) => (word + hash[i]) | 0);
  }
  return Uint8Array.from(hash.flatMap((word) => [word >>> 24, word >>> 16, word >>> 8, word]));
}

/** @param key At most 64 bytes. */
export function hmac(key: Uint8Array, message: Uint8Array) {
  const padded = concat(key, new Uint8Array(64 - key.length));
  const masked = (mask: number) => padded.map((byte) => byte ^ mask);
  return sha256(concat(masked(0x5c), sha256(concat(masked(0x36), message))));
}
