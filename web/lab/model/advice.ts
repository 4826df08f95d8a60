import type { Scheme } from '../../engine/schemes/index.ts';
import {
  type Coding,
  chooseCoding,
  DEFAULT_SCHEME,
  describeCoding,
  formatLayout,
  LayoutError,
  type LayoutLimits,
  schemeById,
} from '../../engine/schemes/index.ts';
import { formatBytes } from '../../engine/util/index.ts';
import type { Bottleneck, DeviceCoding, DeviceResult, LinkResult } from '../report.ts';
import { conditionsOf, steadyState } from './ceilings.ts';

export const GOALS = ['vault-key', 'no-key', 'secret-sharing', 'deduplication'] as const;
/**
 * Who may be able to read a file: whoever unlocks the vault, any k providers, or more than z.
 * Deduplication shows providers which parts are equal, so speed alone never leads to it.
 */
export type Goal = (typeof GOALS)[number];

/** Speeds within this share of the best differ by no more than two runs of the test do. */
const NEAR_TIE = 0.85;

export const LIMIT_WORDS: Record<Bottleneck, string> = {
  coding: 'coding',
  link: 'the link',
  stack: 'the browser’s network stack',
  provider: 'the slowest provider',
};

export interface Question {
  goal: Goal;
  device: DeviceResult;
  link: LinkResult | undefined;
  /** Typed by the user. Each replaces the measured link's rate. */
  upMbit?: number | undefined;
  downMbit?: number | undefined;
  /** Of the vault that the advice is for. */
  limits?: LayoutLimits | undefined;
}

export interface Advice {
  coding: Coding;
  upload: ReturnType<typeof steadyState>;
  download: ReturnType<typeof steadyState>;
}

/** Undefined for a baseline, which hides nothing. */
export function goalMetBy({ family, keyHolder, deduplication }: Scheme): Goal | undefined {
  if (family === 'baseline') return undefined;
  if (deduplication) return 'deduplication';
  if (family === 'secret-sharing') return 'secret-sharing';
  return keyHolder === 'catalog' ? 'vault-key' : 'no-key';
}

/** Undefined if nothing was measured that meets the goal and fits the vault. */
export function advise(question: Question): Advice | undefined {
  const { goal, device, limits } = question;
  const options = device.codings
    .filter(({ coding }) => goalMetBy(schemeById(coding.scheme)) === goal && fits(coding, limits))
    .map((speeds) => expectationOf(speeds, question))
    .sort((a, b) => roundTripSpeed(b) - roundTripSpeed(a));
  const best = Math.max(...options.map(roundTripSpeed));
  const near = options.filter((option) => roundTripSpeed(option) >= NEAR_TIE * best);
  const smallRead = ({ coding }: Advice): number => describeCoding(coding).smallReadPieces;
  return (
    near.find(({ coding }) => coding.scheme === DEFAULT_SCHEME) ??
    // The speeds are for new data, and only this kind sends nothing for the rest.
    near.find(({ coding }) => schemeById(coding.scheme).deduplication === 'chunks') ??
    near.toSorted((a, b) => smallRead(a) - smallRead(b))[0]
  );
}

export function adviceSentence({ coding, upload, download }: Advice, question: Question): string {
  const { device, link } = question;
  const emulated = [device.emulated && 'device', link?.emulated && 'link'].filter(Boolean);
  const opening = emulated.length > 0 ? `On this emulated ${emulated.join(' and ')}, use` : 'Use';
  const choice = `${opening} ${schemeById(coding.scheme).title} at ${formatLayout(coding)}`;
  const [up, down] = [upload, download].map(({ speed }) => roughly(speed));
  const [upLimit, downLimit] = [upload, download].map((it) => LIMIT_WORDS[it.bottleneck]);
  const expectation =
    upLimit === downLimit
      ? `${up} up and ${down} down, both limited by ${upLimit}`
      : `${up} up, limited by ${upLimit}, and ${down} down, limited by ${downLimit}`;
  const isLinkKnown = link || (question.upMbit && question.downMbit);
  return `${choice}, and expect about ${expectation}${isLinkKnown ? '' : ', if your link keeps up'}.`;
}

function expectationOf(speeds: DeviceCoding, { device, link, upMbit, downMbit }: Question): Advice {
  const write = conditionsOf(device, speeds, link, 'write');
  const read = conditionsOf(device, speeds, link, 'read');
  // The drive's reads are hedged: they come from the fastest providers, not from the first.
  const providerMbit = read.providerMbit.toSorted((a, b) => (a === b ? 0 : b - a));
  return {
    coding: speeds.coding,
    upload: steadyState({ ...write, linkMbit: upMbit ?? write.linkMbit }),
    download: steadyState({ ...read, providerMbit, linkMbit: downMbit ?? read.linkMbit }),
  };
}

/** Of storing a file and reading it once. */
function roundTripSpeed({ upload, download }: Advice): number {
  return 1 / (1 / upload.speed + 1 / download.speed);
}

function fits(coding: Coding, limits: LayoutLimits = { providers: Infinity }): boolean {
  const { scheme, ...layout } = coding;
  try {
    chooseCoding(scheme, layout, limits);
    return true;
  } catch (error) {
    if (error instanceof LayoutError) return false;
    throw error;
  }
}

function roughly(megabytesPerSecond: number): string {
  return `${formatBytes(Number(megabytesPerSecond.toPrecision(2)) * 1e6)}/s`;
}
