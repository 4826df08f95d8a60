import { range } from '../../engine/util/index.ts';
import type { LinkShape } from '../../platform/try-out.ts';

export const LINK_IDS = ['5-50', '20', '100', '300', '1000', 'unshaped', 'multi-cloud'] as const;
export type LinkId = (typeof LINK_IDS)[number];

type Lane = LinkShape['providers'][number];

export interface LinkClass {
  label: string;
  /** Undefined for the way to the providers as it is. */
  shape: ((providers: number) => LinkShape) | undefined;
}

/** Shor et al. met two regions that gave 1.3 Mbit/s and 100 kbit/s. The others are our choice. */
const SLOW_REGION = region(1.3, 250);
const SLOWEST_REGION = region(0.1, 300);
const FAST_REGIONS = [region(200, 20), region(100, 80), region(50, 140)];

export const LINK_CLASSES: Record<LinkId, LinkClass> = {
  '5-50': sharedLink('5 up, 50 down', 5, 50, 40),
  '20': sharedLink('20 Mbit/s', 20, 20, 40),
  '100': sharedLink('100 Mbit/s', 100, 100, 40),
  '300': sharedLink('300 Mbit/s', 300, 300, 20),
  '1000': sharedLink('1000 Mbit/s', 1000, 1000, 10),
  unshaped: { label: 'Unshaped', shape: undefined },
  'multi-cloud': {
    label: 'Multi-cloud, two slow regions',
    shape: (count) => ({
      upMbit: null,
      downMbit: null,
      providers: range(0, count).map((index) => regionOf(index, count)),
    }),
  },
};

function sharedLink(
  label: string,
  upMbit: number,
  downMbit: number,
  roundTripMs: number,
): LinkClass {
  const lane = { upMbit: null, downMbit: null, roundTripMs };
  const shape = (count: number): LinkShape => ({
    upMbit,
    downMbit,
    providers: range(0, count).map(() => lane),
  });
  return { label, shape };
}

function region(mbit: number, roundTripMs: number): Lane {
  return { upMbit: mbit, downMbit: mbit, roundTripMs };
}

/** The slow region holds data, so a plain read meets it. Only a write must wait for the slowest. */
function regionOf(index: number, count: number): Lane {
  if (index === 1) return SLOW_REGION;
  if (index === count - 1) return SLOWEST_REGION;
  return FAST_REGIONS[index % FAST_REGIONS.length] as Lane;
}
