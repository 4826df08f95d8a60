import type { LabReport } from '../../report.ts';
import type { Focus } from '../focus.ts';
import { cellExhibits } from './cells.ts';
import { deviceTables } from './devices.ts';
import type { Exhibit } from './exhibit.ts';
import { linkExhibits } from './links.ts';
import { bottleneckMap } from './map.ts';
import { buildingBlocks, chartsByK } from './survey.ts';
import { throughputChart, tippingTable } from './throughput.ts';

export interface Section {
  title: string;
  hint: string;
  exhibits: Exhibit[];
}

export function mainExhibits(focus: Focus, others: LabReport[]): Exhibit[] {
  return [bottleneckMap(focus, others), throughputChart(focus), tippingTable(focus)];
}

/** Only those that the report has something for. */
export function detailSections(report: LabReport, focus: Focus | undefined): Section[] {
  const { survey, links } = report;
  return [
    {
      title: 'Measured transfers',
      hint: 'Predicted against measured, and random reads',
      exhibits: cellExhibits(report),
    },
    {
      title: 'Links and providers',
      hint: 'Rate and latency',
      exhibits: linkExhibits(links, focus?.link),
    },
    {
      title: 'Schemes by k',
      hint: 'Encoding, decoding and random reads',
      exhibits: survey ? chartsByK(survey) : [],
    },
    {
      title: 'Building blocks',
      hint: 'Primitives, workers and SIMD',
      exhibits: survey ? buildingBlocks(survey) : [],
    },
    {
      title: 'Devices and environment',
      hint: 'Coding speeds, slowdown and browser',
      exhibits: deviceTables(report),
    },
  ].filter(({ exhibits }) => exhibits.length > 0);
}
