import * as Plot from '@observablehq/plot';
import type { Chart } from './exhibit.ts';

/** The legend, if there is one, and the picture. */
export function drawChart(chart: Chart, width: number): Element[] {
  const { series = [], title, isEmulated } = chart;
  const domain = series.map(({ label }) => label);
  const scales = series.length > 0 && {
    color: { domain, range: series.map(({ colour }) => colour) },
    symbol: { domain, range: series.map(({ symbol }) => symbol) },
  };
  const frame = {
    className: 'plot',
    width,
    height: 280,
    marginTop: 28,
    marginRight: 20,
    marginBottom: 40,
    marginLeft: 46,
  };
  const picture = Plot.plot({ ...frame, ...scales, ...chart.plot(width) });
  // Plot labels each group of marks, which ARIA forbids for an element without a role.
  for (const group of picture.querySelectorAll('[aria-label]')) group.removeAttribute('aria-label');
  picture.setAttribute('role', 'img');
  picture.setAttribute('aria-label', isEmulated ? `${title}, with emulated figures` : title);
  const parts: Element[] = [picture];
  if (scales)
    parts.unshift(Plot.legend({ ...scales, className: 'plot', fill: 'color', swatchSize: 13 }));
  // The CSP would refuse these once they are in the page. exhibits.css stands in for them.
  for (const part of parts) part.querySelector('style')?.remove();
  return parts;
}
