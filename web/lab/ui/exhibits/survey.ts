import * as Plot from '@observablehq/plot';
import { BUILD_NAMES, capitalised } from '../../../app/words.ts';
import { count } from '../../../engine/util/index.ts';
import type { Survey } from '../../report.ts';
import { codingName, formatFigure } from '../words.ts';
import type { Chart } from './exhibit.ts';
import { dots, logAxis, logDomain, schemeSeries, whiskerOf } from './marks.ts';
import { type Bar, barPlot } from './rows.ts';

const BY_K = [
  [
    'encode',
    'Encoding by k',
    'MB/s',
    'One worker, with r = 2, and z = 2 for secret sharing. Spans are not hashed, as in Shor et al. Upright lines are as long as the interquartile range.',
  ],
  ['decode', 'Decoding by k', 'MB/s', 'From the first shares, with no provider lost.'],
  [
    'degradedDecode',
    'Degraded decoding by k',
    'MB/s',
    'From the last shares, as if two providers were lost.',
  ],
  [
    'randomReadMs',
    'Random-read latency by k',
    'ms',
    'Decoding 4 KiB, with no network. Lower is better.',
  ],
] as const;

export function chartsByK({ byK }: Survey): Chart[] {
  if (byK.length === 0) return [];
  return BY_K.map(([measure, title, unit, caption]) => {
    const points = byK.map(({ coding, [measure]: figure }) => ({
      series: coding.scheme,
      x: coding.k,
      y: figure.value,
      ...whiskerOf(figure),
      title: `${codingName(coding)}: ${formatFigure(figure)} ${unit}`,
    }));
    const ks = [...new Set(points.map(({ x }) => x))];
    return {
      title,
      caption,
      series: schemeSeries(byK),
      plot: () => ({
        x: { ...logAxis('Data shares (k)', logDomain(ks, 1.1)), ticks: ks },
        y: logAxis(unit, logDomain(points.map(({ y }) => y))),
        marks: [
          Plot.line(points, { x: 'x', y: 'y', stroke: 'series' }),
          Plot.ruleX(points, { x: 'x', y1: 'low', y2: 'high', stroke: 'series' }),
          dots(points, { r: 3.5 }),
        ],
      }),
    };
  });
}

export function buildingBlocks({ primitives, kernels, scaling }: Survey): Chart[] {
  return [
    bars(
      'Primitives',
      'One worker. Every scheme is made of some of these. ± is half the interquartile range.',
      primitives
        .toSorted((a, b) => a.speed.value - b.speed.value)
        .map(({ primitive, speed }) => ({ label: primitive, figure: speed })),
    ),
    bars(
      'Scaling with workers',
      'All workers encode aes-rs 4+2 at once.',
      scaling.map(({ workers, speed }) => ({ label: count(workers, 'worker'), figure: speed })),
    ),
    bars(
      'SIMD against scalar',
      'Reed-Solomon 8+2 alone, in each build of the kernel that this browser runs.',
      kernels.map(({ build, speed }) => ({
        label: capitalised(BUILD_NAMES[build]),
        figure: speed,
      })),
    ),
  ].flat();
}

function bars(title: string, caption: string, items: Bar[]): Chart[] {
  return items.length > 0 ? [{ title, caption, plot: () => barPlot('MB/s', items) }] : [];
}
