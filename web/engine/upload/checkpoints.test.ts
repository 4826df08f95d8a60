import { expect, test } from 'vitest';
import { digest, fetchFile, seededBytes, sourcesOf, startRig } from '../../testing/rig.ts';
import { eventually } from '../../testing/virtual-time.ts';
import { KIB } from '../util/bytes.ts';

const STRIPE = 10 * KIB;
const BYTES = seededBytes(41 * STRIPE);

/** An upload that has sent forty stripes, and waits to read its last. */
async function beforeItsEnd() {
  const rig = await startRig(3);
  const vault = await rig.create({
    k: 2,
    r: 1,
    tuning: { stripeBytes: STRIPE, tailRecords: 1000 },
  });
  let proceed: () => void;
  const gate = new Promise<void>((resolve) => {
    proceed = resolve;
  });
  const [source] = sourcesOf({ big: BYTES });
  const read = async (offset, target) => {
    if (offset >= 40 * STRIPE) await gate;
    return source.read(offset, target);
  };
  const upload = vault.upload([{ ...source, read }]);
  const checkpointed = async () => (await vault.pendingUploads())[0]?.doneBytes;
  await eventually(checkpointed).toBe(40 * STRIPE);
  return { rig, upload, proceed };
}

test('stripes share checkpoints, and all are in one once no more follow', async () => {
  const { rig, upload, proceed } = await beforeItsEnd();
  expect((await rig.objects(0, 'records')).length).toBeLessThan(30);
  proceed();
  await upload.settled;
  expect(digest(await fetchFile(await rig.open(), 'big'))).toBe(digest(BYTES));
});

test('a pause checkpoints every stripe that it counts as sent, and resuming stores the file', async () => {
  const rig = await startRig(3);
  const vault = await rig.create({ k: 2, r: 1, tuning: { stripeBytes: STRIPE } });
  const [source] = sourcesOf({ big: BYTES });
  let hasPaused = false;
  const read = (offset, target) => {
    // Eight are in flight, so this comes between two checkpoints that are due.
    if (offset === 38 * STRIPE && !hasPaused) {
      hasPaused = true;
      upload.pause();
    }
    return source.read(offset, target);
  };
  const upload = vault.upload([{ ...source, read }]);
  const beyondCheckpoint = async () =>
    hasPaused && upload.progress().sentBytes - (await vault.pendingUploads())[0]?.doneBytes;
  await eventually(beyondCheckpoint).toBe(0);
  expect(upload.progress()).toMatchObject({ isHeld: true, storedFiles: 0 });
  upload.resume();
  await upload.settled;
  expect(digest(await fetchFile(await rig.open(), 'big'))).toBe(digest(BYTES));
});
