const PLAIN = /^-?(\d+\.?\d*|\.\d+)(e-?\d+)?$/i;
/** Such as 1,000: a thousand in some countries, and one in others. */
const AMBIGUOUS = /^[1-9]\d{0,2},\d{3}$/;
const COMMA_GROUPS = /^[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/;
const POINT_GROUPS = /^[1-9]\d{0,2}((\.\d{3})+,\d*|(\.\d{3}){2,})$/;

/**
 * Undefined for an empty field, and NaN for what is no number or could be two.
 * Some phones' keypads have only a decimal comma.
 */
export function parseNumber(typed: string): number | undefined {
  let text = typed.trim().replace(/(\d)[\s'’](?=\d{3}\b)/g, '$1');
  if (text === '') return undefined;
  if (AMBIGUOUS.test(text)) return Number.NaN;
  if (COMMA_GROUPS.test(text)) text = text.replaceAll(',', '');
  else if (POINT_GROUPS.test(text)) text = text.replaceAll('.', '');
  text = text.replace(',', '.');
  return PLAIN.test(text) ? Number(text) : Number.NaN;
}

/** The question to ask about a number that could be two. */
export function ambiguityOf(typed: string): string | undefined {
  const text = typed.trim();
  if (!AMBIGUOUS.test(text)) return undefined;
  const [large, small] = [text.replace(',', ''), Number(text.replace(',', '.'))];
  return `Do you mean ${large} or ${small}? Type it without the comma.`;
}
