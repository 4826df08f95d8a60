import * as Plot from '@observablehq/plot';
import type { Chart, Series } from './exhibit.ts';

const LEAST_WIDTH = 260;
const FRAME = {
  className: 'plot',
  height: 280,
  marginTop: 28,
  marginRight: 20,
  marginBottom: 40,
  marginLeft: 46,
};

/** The legend, if there is one, and the picture. */
export function drawChart(chart: Chart, width: number): Element[] {
  const { series, title, isEmulated } = chart;
  const scales = series && scalesOf(series);
  const picture = Plot.plot({
    ...FRAME,
    width: Math.max(LEAST_WIDTH, width),
    ...scales,
    ...chart.plot(),
  });
  // Plot labels each group of marks, which ARIA forbids for an element without a role.
  for (const group of picture.querySelectorAll('[aria-label]')) group.removeAttribute('aria-label');
  picture.setAttribute('role', 'img');
  picture.setAttribute('aria-label', isEmulated ? `${title}, with emulated figures` : title);
  const parts = scales ? [drawLegend(scales), picture] : [picture];
  // The CSP would refuse these once they are in the page. exhibits.css stands in for them.
  for (const part of parts) part.querySelector('style')?.remove();
  return parts;
}

function scalesOf(series: Series[]): Pick<Plot.PlotOptions, 'color' | 'symbol'> {
  const domain = series.map(({ label }) => label);
  const color = { domain, range: series.map(({ colour }) => colour) };
  const symbols = series.flatMap(({ symbol }) => symbol ?? []);
  return symbols.length > 0 ? { color, symbol: { domain, range: symbols } } : { color };
}

function drawLegend(scales: ReturnType<typeof scalesOf>): Element {
  const fill = scales.symbol && 'color';
  const legend = Plot.legend({ ...scales, fill, className: 'plot', swatchSize: 13 });
  for (const swatch of legend.querySelectorAll('svg')) swatch.setAttribute('aria-hidden', 'true');
  return legend;
}
