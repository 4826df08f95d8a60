import { legibleName } from '../../web/engine/index.ts';

/** Controls, line breaks, unpaired surrogates, and the marks that reorder text. */
const UNSAFE = /[\p{Cc}\p{Zl}\p{Zp}\p{Cs}\p{Bidi_Control}]/gu;
const SHORT_ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/** One line that a terminal shows rather than obeys. The escapes are JSON's, but for bytes. */
export function printable(text: string): string {
  return legibleName(text).replace(
    UNSAFE,
    (character) =>
      SHORT_ESCAPES[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/**
 * A field with no value is null, never left out. JSON leaves C1 controls and bidi marks as they
 * are; escaped, they parse to the same value.
 */
export function printableJson(value: unknown): string {
  return JSON.stringify(value, (_, field) => field ?? null, 2)
    .split('\n')
    .map(printable)
    .join('\n');
}

/** Pads every column but the last to its widest cell. */
export function alignColumns(rows: readonly string[][], toRight: readonly number[] = []): string[] {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [i, cell] of row.entries()) widths[i] = Math.max(widths[i] ?? 0, cell.length);
  }
  const pad = (cell: string, i: number): string => {
    if (i === widths.length - 1) return cell;
    return toRight.includes(i) ? cell.padStart(widths[i] ?? 0) : cell.padEnd(widths[i] ?? 0);
  };
  return rows.map((row) => row.map(pad).join('  '));
}
