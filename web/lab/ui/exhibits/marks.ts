import * as Plot from '@observablehq/plot';
import { SCHEMES, type SchemeId } from '../../../engine/schemes/index.ts';
import { at, range } from '../../../engine/util/index.ts';
import type { Figure } from '../../report.ts';
import { formatNumber } from '../words.ts';
import type { Series } from './exhibit.ts';

/** One for each colour in exhibits.css, so that no series is told by its colour alone. */
const SYMBOLS = [
  'circle',
  'square',
  'triangle',
  'diamond',
  'star',
  'cross',
  'wye',
  'hexagon',
  'triangle2',
  'square2',
] as const;
/** No real figure lies outside. It keeps the axes finite for whatever a loaded file holds. */
const FARTHEST = 1e9;

export type Domain = [number, number];

export interface Point {
  series: string;
  x: number;
  y: number;
  /** Shown when the pointer rests on it. */
  title: string;
  isEmulated?: boolean;
}

export const HALO = { stroke: 'var(--surface)', strokeWidth: 3, fill: 'currentColor' };

export function seriesAt(index: number, label: string): Series {
  const place = index % SYMBOLS.length;
  return { label, colour: `var(--series-${place})`, symbol: at(SYMBOLS, place) };
}

/** A scheme looks the same in every chart. */
export function schemeSeries(shown: { coding: { scheme: SchemeId } }[]): Series[] {
  return SCHEMES.map(({ id }, index) => seriesAt(index, id)).filter(({ label }) =>
    shown.some(({ coding }) => coding.scheme === label),
  );
}

/** Holds all the values, with `room` as a factor to spare at each end. */
export function logDomain(values: number[], room = 1.5): Domain {
  const bounded = values.map((value) => Math.min(FARTHEST, Math.max(1 / FARTHEST, value)));
  return [Math.min(...bounded) / room, Math.max(...bounded) * room];
}

export function logAxis(label: string, domain: Domain): Plot.ScaleOptions {
  const [least, most] = domain.map(Math.log10) as Domain;
  const steps = most - least > 2.5 ? [1] : [1, 2, 5];
  const ticks = range(Math.floor(least), Math.ceil(most) + 1)
    .flatMap((power) => steps.map((step) => step * 10 ** power))
    .filter((tick) => tick >= domain[0] && tick <= domain[1]);
  return { ...axis(label), type: 'log', domain, ticks, clamp: true };
}

export function axis(label: string): Plot.ScaleOptions {
  return {
    label,
    labelArrow: 'none',
    grid: true,
    tickSize: 0,
    tickPadding: 6,
    tickFormat: formatNumber,
  };
}

/** `count` values, evenly spread on a logarithmic axis. */
export function logSteps([least, most]: Domain, count: number): number[] {
  return range(0, count).map((step) => least * (most / least) ** (step / (count - 1)));
}

/** As long as the interquartile range, around the median. */
export function whiskerOf({ value, spread }: Figure): { low: number; high: number } {
  return { low: value * Math.max(0.1, 1 - spread / 2), high: value * (1 + spread / 2) };
}

/** Emulated points are hollow. */
export function dots(points: Point[], options: Plot.DotOptions = {}): Plot.Markish {
  const shared = {
    x: 'x',
    y: 'y',
    r: 4,
    symbol: 'series',
    stroke: 'series',
    title: 'title',
    ...options,
  };
  return [
    Plot.dot(
      points.filter((it) => it.isEmulated),
      shared,
    ),
    Plot.dot(
      points.filter((it) => !it.isEmulated),
      { ...shared, fill: 'series', strokeWidth: 0.5 },
    ),
  ];
}
