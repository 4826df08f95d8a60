import { gridFigures } from '../bench/wan/figures.ts';
import { describeCoding } from '../web/engine/schemes/describe.ts';
import { StripeShape } from '../web/engine/schemes/stripe-shape.ts';
import { DISTURBANCE_NOTES, LOOPBACK_NOTE } from '../web/lab/notes.ts';
import { DEVICE_TEST, OPERATIONS } from '../web/lab/settings.ts';
import { KIB, MIB } from './support/files.ts';
import { LabPage } from './support/lab-page.ts';
import { expect, test } from './support/test.ts';

// A busy machine only makes things slower, so these check counts and upper limits, never speeds.

const BYTES = MIB;
const LINK_MBIT = 20;

test.use({ nodeCount: 6 });

test('the WAN benchmark’s harness moves the right bytes, no faster than its link', {
  tag: '@soak',
}, async ({ page, tryOut }) => {
  test.slow();
  const lab = new LabPage(page);
  await lab.open(tryOut.url);
  await lab.run({
    ...DEVICE_TEST,
    survey: false,
    schemes: ['aes-rs', 'secure-raid'],
    devices: ['laptop'],
    links: ['20'],
    operations: [...OPERATIONS],
    bytes: BYTES,
    repeats: 1,
  });
  const report = await lab.exportJson();

  // Other tests may keep the machine busy.
  const { disturbance } = report;
  expect(report.notes).toEqual([
    LOOPBACK_NOTE,
    ...(disturbance ? [DISTURBANCE_NOTES[disturbance]] : []),
  ]);
  expect(report.cells).toHaveLength(8);
  for (const { operation, coding, bytes, wireBytes, speed, emulated } of report.cells) {
    const shape = new StripeShape(coding, BYTES);
    const needed = (coding.k + coding.z) * shape.packBytes;
    const perSmallRead = describeCoding(coding).smallReadPieces * shape.spans(0).length;
    const [least, most] = {
      write: [shape.storedBytes, shape.storedBytes],
      read: [needed, needed],
      'greedy-read': [needed + 1, shape.storedBytes],
      'random-read': Array(2).fill((bytes / (4 * KIB)) * perSmallRead),
    }[operation];
    expect(wireBytes, `${coding.scheme} ${operation}`).toBeGreaterThanOrEqual(least);
    expect(wireBytes, `${coding.scheme} ${operation}`).toBeLessThanOrEqual(most);
    expect((8 * speed.value * wireBytes) / bytes).toBeLessThan(LINK_MBIT);
    expect(emulated).toBe(true);
  }

  const { results, ratios } = gridFigures(report);
  expect(results.filter(({ name }) => name === 'probe')).toHaveLength(2);
  expect(Object.values(ratios).every(Number.isFinite)).toBe(true);
  expect(ratios.cellsBelowTippingPoint).toBe(2);
  expect(await lab.exportHtml()).toContain('<svg');
});
