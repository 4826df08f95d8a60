import { LabPage } from '../../e2e/support/lab-page.ts';
import { MIB } from '../../web/engine/util/index.ts';
import { LINK_IDS } from '../../web/lab/emulation/links.ts';
import { DISTURBANCE_NOTES, LOOPBACK_NOTE } from '../../web/lab/notes.ts';
import { DEVICE_TEST, type LabSettings, OPERATIONS } from '../../web/lab/settings.ts';
import { combine } from '../harness/report.ts';
import type { Suite } from '../harness/suite.ts';
import { newUserPage } from '../harness/user-page.ts';
import { withWorkbench } from '../harness/workbench.ts';
import { gridFigures, slowLinkFigures } from './figures.ts';

/** A disturbed run is still measured, and `disturbedRuns` tells of it. */
const HARMLESS_NOTES = [LOOPBACK_NOTE, ...Object.values(DISTURBANCE_NOTES)];

const FULL_GRID: LabSettings = {
  ...DEVICE_TEST,
  devices: ['desktop', 'laptop', 'phone', 'low-end-phone'],
  links: [...LINK_IDS],
  operations: [...OPERATIONS],
  seconds: 1,
  repeats: 1,
};
const QUICK_GRID: LabSettings = {
  ...FULL_GRID,
  schemes: ['aes-rs', 'shamir'],
  devices: ['desktop', 'low-end-phone'],
  links: ['20', '300', 'unshaped'],
  seconds: 0.6,
  repeats: 3,
};

const SLOW_LINKS: LabSettings = {
  ...DEVICE_TEST,
  survey: false,
  schemes: ['aes-rs'],
  devices: ['desktop'],
  links: ['5-50', '20', '100'],
  roundTripMs: 100,
  operations: ['write'],
  seconds: 6,
  repeats: 3,
};
/** Four seconds of the link, after brief probes. */
const QUICK_SLOW_LINK: LabSettings = {
  ...SLOW_LINKS,
  links: ['100'],
  bytes: 32 * MIB,
  seconds: 0.6,
};

export const wanSuite: Suite = {
  summary: 'the lab page over device class × link × scheme, against its model; also an HTML report',
  targets: {
    cellsWithin15Percent: 0.9,
    slowLinkUse: 0.95,
    cellsBelowTippingPoint: 1,
    cellsAboveTippingPoint: 1,
    worstShapedRateError: { atMost: 0.05 },
  },

  run({ quick, browser, attach }) {
    return withWorkbench(async ({ tryOut }) => {
      const lab = new LabPage(await newUserPage(browser));
      await lab.open(tryOut.url);
      await lab.run(quick ? QUICK_GRID : FULL_GRID);
      const grid = await lab.exportJson();
      await attach('.html', await lab.exportHtml());
      await attach('.lab.json', JSON.stringify(grid));
      const faults = grid.notes.filter((note) => !HARMLESS_NOTES.includes(note));
      if (faults.length > 0) throw new Error(faults.join(' '));
      await lab.run(quick ? QUICK_SLOW_LINK : SLOW_LINKS);
      return combine([gridFigures(grid), slowLinkFigures(await lab.exportJson())]);
    });
  },
};
