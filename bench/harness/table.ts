import type { Measurements, Result } from './report.ts';
import type { Target } from './suite.ts';

const figures = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });

/** The results, then each ratio with its target. */
export function formatTables(
  { results, ratios }: Measurements,
  targets: Record<string, Target>,
): string {
  const ratioRows = Object.entries(ratios).map(([name, value]) => [
    name,
    value.toFixed(3),
    verdict(value, targets[name]),
  ]);
  return `${align(results.map(resultRow), 2)}\n\n${align(ratioRows, 1)}`;
}

function resultRow({ name, parameters, value, unit, spread }: Result): string[] {
  const settings = Object.entries(parameters).map(([key, setting]) => `${key}=${setting}`);
  const variation = spread === 0 ? '' : `spread ${Math.round(spread * 100)}%`;
  return [name, settings.join(' '), figures.format(value), unit, variation];
}

function verdict(value: number, target: Target | undefined): string {
  if (target === undefined) return '';
  const [isMet, words] =
    typeof target === 'number'
      ? [value >= target, `${target} or more`]
      : [value <= target.atMost, `${target.atMost} or less`];
  return `${isMet ? 'meets' : 'MISSES'} its target of ${words}`;
}

function align(rows: string[][], numberColumn: number): string {
  const width = (column: number) => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const pad = (cell: string, column: number) =>
    column === numberColumn ? cell.padStart(width(column)) : cell.padEnd(width(column));
  return rows.map((row) => row.map(pad).join('  ').trimEnd()).join('\n');
}
