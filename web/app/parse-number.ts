/** Undefined for an empty field. Some phones' keypads have only a decimal comma. */
export function parseNumber(text: string): number | undefined {
  if (text.trim() === '') return undefined;
  // "1,000" could be either, and so is no number.
  return Number(text.replace(/,(?!\d{3}\s*$)/, '.'));
}
