/** Takes a component binary apart. Engines run only core modules, which a component holds as sections. */

const PREAMBLE = [0x00, 0x61, 0x73, 0x6d, 0x0d, 0x00, 0x01, 0x00];
const CUSTOM = 0;
const CORE_MODULE = 1;

export interface Parts {
  modules: Uint8Array<ArrayBuffer>[];
  /** A hash of the sections that type and connect the modules. Glue fits any build with the same one. */
  wiring: number;
}

export function split(component: Uint8Array): Parts {
  if (PREAMBLE.some((byte, at) => component[at] !== byte)) {
    throw new Error("it is not a WebAssembly component");
  }
  const parts: Parts = { modules: [], wiring: 0 };
  for (let at = PREAMBLE.length; at < component.length;) {
    const [size, start] = readSize(component, at + 1);
    const body = component.subarray(start, start + size);
    if (start + size > component.length) throw new Error("it is cut short");
    if (component[at] === CORE_MODULE) {
      parts.modules.push(new Uint8Array(body));
    } else if (component[at] !== CUSTOM) {
      parts.wiring = body.reduce((hash, byte) => Math.imul(hash ^ byte, 0x01000193) >>> 0, parts.wiring);
    }
    at = start + size;
  }
  return parts;
}

/** The unsigned LEB128 number at `at`, and where it ends. */
function readSize(bytes: Uint8Array, at: number): [number, number] {
  for (let size = 0, scale = 1; ; scale *= 0x80) {
    const byte = bytes[at++] ?? 0;
    size += (byte & 0x7f) * scale;
    if (byte < 0x80) return [size, at];
  }
}
