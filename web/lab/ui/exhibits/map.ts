import * as Plot from '@observablehq/plot';
import { capitalised } from '../../../app/words.ts';
import { LIMIT_WORDS } from '../../model/answer.ts';
import {
  type Conditions,
  conditionsOf,
  tippingPointMbit,
  withCodingSpeed,
} from '../../model/ceilings.ts';
import { type Bottleneck, type LabReport, LIMITS } from '../../report.ts';
import {
  bandwidthOf,
  type Focus,
  focusOn,
  isEmulated,
  linkPhrase,
  measuredDevices,
} from '../focus.ts';
import { codingName, deviceName, formatNumber, linkName, OPERATION_NAMES } from '../words.ts';
import { comparedName } from './comparison.ts';
import type { Chart } from './exhibit.ts';
import { type Domain, logAxis, logDomain } from './marks.ts';
import { bandsOf, limitAt } from './regions.ts';

export const MAIN_HEIGHT = 380;
/** The least distance between two devices' names, as a share of the map's height. */
const NAME_GAP = 0.045;

interface Pin {
  name: string;
  speed: number;
  tippingMbit: number;
  link: { name: string; mbit: number } | undefined;
  isFocus: boolean;
  isEmulated: boolean;
}

export function bottleneckMap(focus: Focus, others: LabReport[]): Chart {
  const { device, speeds, link, operation } = focus;
  const conditions = conditionsOf(device, speeds, link, operation);
  const pins = pinsOf(focus, others);
  const rates = pins.flatMap((pin) => [pin.tippingMbit, pin.link?.mbit ?? pin.tippingMbit]);
  const x = logDomain([3, 3000, ...rates], 3);
  const y = logDomain([10, 300, ...pins.map(({ speed }) => speed)], 4);
  const dot = link ? ` The dot is at ${linkPhrase(focus)}.` : '';
  return {
    title: `Bottleneck map: ${OPERATION_NAMES[operation].toLowerCase()} with ${codingName(speeds.coding)}`,
    caption:
      'The colour says what limits a long transfer. Each solid line is a device, and the diamond ' +
      `its tipping point: past it, coding could not fill the link.${dot}` +
      (others.length > 0 ? ' Other results have their dot at their own link.' : ''),
    isEmulated: pins.some((pin) => pin.isEmulated),
    series: LIMITS.map((limit) => ({
      label: nameOf(limit),
      colour: `var(--limit-${limit})`,
    })),
    plot: () => ({
      height: MAIN_HEIGHT,
      x: { ...logAxis('Bandwidth (Mbit/s)', x), grid: false, clamp: false },
      y: { ...logAxis('Device’s coding speed (MB/s)', y), grid: false },
      marks: [
        Plot.areaY(bandsOf(conditions, x, y), {
          x: 'mbit',
          y1: 'from',
          y2: 'to',
          z: 'limit',
          fill: ({ limit }) => nameOf(limit),
        }),
        tippingLine(conditions, y),
        cornerNames(conditions, x, y),
        pinMarks(pins, y),
      ],
    }),
  };
}

function nameOf(limit: Bottleneck): string {
  return capitalised(LIMIT_WORDS[limit]);
}

/** Every device of the report, and the main one of each other report, if it has the scheme. */
function pinsOf(focus: Focus, others: LabReport[]): Pin[] {
  const { report, operation } = focus;
  const { scheme } = focus.speeds.coding;
  const choice = { scheme, operation };
  const own = measuredDevices(report).map(({ id }) => {
    const other = focusOn(report, { ...choice, device: id });
    return other && { ...other, link: focus.link, isSupposed: focus.isSupposed };
  });
  return [...own, ...others.map((other) => focusOn(other, choice))].flatMap((it) => {
    if (it?.speeds.coding.scheme !== scheme) return [];
    const conditions = conditionsOf(it.device, it.speeds, it.link, operation);
    const name =
      it.report === report ? deviceName(report, it.device.id) : comparedName(it.report, it.device);
    const layout = codingName(it.speeds.coding);
    return {
      name: layout === codingName(focus.speeds.coding) ? name : `${name}, ${layout}`,
      speed: conditions.codingSpeed,
      tippingMbit: tippingPointMbit(conditions),
      link: it.link && {
        name: it.isSupposed ? 'as set' : linkName(it.link.id),
        mbit: bandwidthOf(it.link, operation),
      },
      isFocus: it.device === focus.device,
      isEmulated: isEmulated(it),
    };
  });
}

function tippingLine(conditions: Conditions, speeds: Domain): Plot.Markish {
  const ends = speeds.map((speed) => [tippingPointMbit(withCodingSpeed(conditions, speed)), speed]);
  return Plot.line(ends, {
    strokeWidth: 1,
    strokeOpacity: 0.4,
    strokeDasharray: '3 4',
    clip: true,
  });
}

/** Each region reaches a corner, and is named there for those who cannot tell the colours apart. */
function cornerNames(
  conditions: Conditions,
  [left, right]: Domain,
  [bottom, top]: Domain,
): Plot.Markish {
  const corners = [
    { frameAnchor: 'bottom-right', dx: -8, dy: -8, limit: limitAt(conditions, right, bottom) },
    { frameAnchor: 'top-left', dx: 8, dy: 8, limit: limitAt(conditions, left, top) },
    { frameAnchor: 'top-right', dx: -8, dy: 8, limit: limitAt(conditions, right, top) },
  ] as const;
  return corners
    .filter((corner) => corner === corners.find(({ limit }) => limit === corner.limit))
    .map(({ limit, ...place }) =>
      Plot.text([nameOf(limit)], { ...place, fontWeight: 600, lineWidth: 8, lineHeight: 1.2 }),
    );
}

function pinMarks(pins: Pin[], [bottom, top]: Domain): Plot.Markish {
  // Names of devices with nearly the same speed are pushed apart, downwards.
  const gap = (top / bottom) ** NAME_GAP;
  let ceiling = Infinity;
  const names = pins
    .toSorted((a, b) => b.speed - a.speed)
    .map((pin) => {
      const above = pin.speed * Math.sqrt(gap);
      ceiling = above <= ceiling / gap ? above : Math.min(ceiling / gap, above / gap);
      return { ...pin, y: ceiling };
    });
  const nameStyle = {
    y: 'y',
    text: 'name',
    frameAnchor: 'left',
    dx: 8,
    lineWidth: 22,
    textOverflow: 'ellipsis',
  } as const;
  return [
    Plot.ruleY(pins, { y: 'speed', strokeOpacity: (pin: Pin) => (pin.isFocus ? 1 : 0.35) }),
    Plot.dot(pins, {
      x: 'tippingMbit',
      y: 'speed',
      symbol: 'diamond2',
      r: 5,
      fill: 'var(--surface)',
      stroke: 'currentColor',
      title: (pin: Pin) =>
        `${pin.name}: ${formatNumber(pin.speed)} MB/s, tipping point ${formatNumber(pin.tippingMbit)} Mbit/s`,
    }),
    Plot.dot(
      pins.filter(({ link }) => link),
      {
        x: (pin: Pin) => pin.link?.mbit,
        y: 'speed',
        r: 5,
        fill: 'currentColor',
        stroke: 'var(--surface)',
        title: ({ name, link }: Pin) =>
          `${name}, ${link?.name}: ${formatNumber(link?.mbit)} Mbit/s`,
      },
    ),
    Plot.text(
      names.filter((pin) => !pin.isFocus),
      nameStyle,
    ),
    Plot.text(
      names.filter((pin) => pin.isFocus),
      { ...nameStyle, fontWeight: 600 },
    ),
  ];
}
