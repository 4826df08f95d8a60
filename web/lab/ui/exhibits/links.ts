import { withoutAddresses } from '../../../app/words.ts';
import type { Figure, LinkResult } from '../../report.ts';
import { formatDeviation, formatFigure, formatNumber, linkName } from '../words.ts';
import type { Chart, Exhibit, Table } from './exhibit.ts';
import { seriesAt } from './marks.ts';
import { barPlot, dotRowPlot } from './rows.ts';

export function linkExhibits(links: LinkResult[], chosen = links[0]): Exhibit[] {
  if (!chosen) return [];
  return [...providerCharts(chosen), rateTable(links), providerTable(links)];
}

function providersOf({ up, down }: LinkResult) {
  return up.providers.flatMap((sending, index) => {
    const receiving = down.providers[index];
    return receiving
      ? { label: withoutAddresses(sending.label), up: sending, down: receiving }
      : [];
  });
}

function rateOf({ rate, mbit }: { rate?: Figure | undefined; mbit: number }): Figure {
  return rate ?? { value: mbit, spread: 0, samples: 1 };
}

function providerCharts(link: LinkResult): Chart[] {
  const providers = providersOf(link);
  if (providers.length === 0) return [];
  const isEmulated = link.emulated;
  const rates = providers.map(({ label, up, down }) => ({
    label,
    isEmulated,
    figures: [
      { series: 'Up', figure: rateOf(up) },
      { series: 'Down', figure: rateOf(down) },
    ],
  }));
  return [
    {
      title: `Each provider’s rate: ${linkName(link.id)}`,
      caption:
        'With all providers busy at once, as they are in a transfer. Small differences are noise.',
      isEmulated,
      series: [seriesAt(0, 'Up'), seriesAt(1, 'Down')],
      plot: () => dotRowPlot('Mbit/s', rates),
    },
    {
      title: `Each provider’s latency: ${linkName(link.id)}`,
      caption: 'Of a tiny download. ± is half the interquartile range.',
      isEmulated,
      plot: () =>
        barPlot(
          'ms',
          providers.map(({ label, down }) => ({ label, figure: down.latencyMs })),
        ),
    },
  ];
}

function rateTable(links: LinkResult[]): Table {
  return {
    title: 'Shaped against probed rate',
    caption:
      'In Mbit/s, for all providers together. A dash means that the link was not shaped, or that the probe did not reach that limit.',
    isEmulated: links.some(({ emulated }) => emulated),
    columns: [
      'Link',
      'Direction',
      'Shaped',
      'Probed',
      'Difference',
      'Link’s limit',
      'Network stack’s limit',
    ],
    textColumns: 2,
    rows: links.flatMap(({ id, up, down }) =>
      Object.entries({ Up: up, Down: down }).map(([direction, it]) => [
        linkName(id),
        direction,
        formatNumber(it.shapedMbit),
        formatFigure(rateOf({ rate: it.rate, mbit: it.totalMbit })),
        it.shapedMbit ? formatDeviation(it.totalMbit, it.shapedMbit) : '–',
        formatNumber(it.linkMbit),
        formatNumber(it.stackMbit),
      ]),
    ),
  };
}

function providerTable(links: LinkResult[]): Table {
  return {
    title: 'All providers',
    caption:
      'Rates are in Mbit/s. A provider shows a limit of its own only if nothing else held the probe back first.',
    isEmulated: links.some(({ emulated }) => emulated),
    columns: [
      'Link',
      'Provider',
      'Up',
      'Down',
      'Own limit up',
      'Own limit down',
      'Tiny upload (ms)',
      'Tiny download (ms)',
    ],
    textColumns: 2,
    rows: links.flatMap((link) =>
      providersOf(link).map(({ label, up, down }) => [
        linkName(link.id),
        label,
        ...[up, down].map(rateOf).map(formatFigure),
        ...[up.limitMbit, down.limitMbit].map(formatNumber),
        ...[up.latencyMs, down.latencyMs].map(formatFigure),
      ]),
    ),
  };
}
