import { MAX_OBJECT_BYTES, type ObjectName, splitName } from '../../web/engine/format/names.ts';
import { Refusal } from '../../web/engine/providers/node-protocol.ts';
import { startCheck } from './object-check.ts';
import type { ObjectStore } from './object-store.ts';
import { slicesOf } from './spare-buffers.ts';

/** Whether a stored object would still pass the check that it passed when it was put. */
export async function isStoredSound(
  store: Pick<ObjectStore, 'read'>,
  name: ObjectName,
): Promise<boolean> {
  const range = { offset: 0, length: MAX_OBJECT_BYTES[splitName(name).kind] };
  const checking = store.read(name, range, async (reader) => {
    const check = startCheck(name);
    for await (const slice of slicesOf(reader)) {
      if (!passes(() => check.update(slice))) return false;
    }
    return passes(() => check.finish());
  });
  return checking.catch((error) => {
    if (error instanceof Refusal && error.refusal === 'wrong-bytes') return false;
    throw error;
  });
}

function passes(step: () => void): boolean {
  try {
    step();
    return true;
  } catch (error) {
    if (error instanceof Refusal) return false;
    throw error;
  }
}
