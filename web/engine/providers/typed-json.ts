import { type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';

export const BACKSLASH_HINT = 'In a Windows path, type each "\\" twice, or use "/"';

const CAUSES: Partial<Record<ReturnType<typeof printParseErrorCode>, string>> = {
  InvalidEscapeCharacter: `a backslash starts no escape. ${BACKSLASH_HINT}`,
  InvalidUnicode: `a backslash starts no escape. ${BACKSLASH_HINT}`,
  InvalidCharacter: 'a text has a tab or another control character in it',
  UnexpectedEndOfString: 'a closing quote is missing',
  UnexpectedEndOfComment: 'a comment lacks its "*/"',
  PropertyNameExpected: 'a field’s name is missing, or a comma is too many',
  ValueExpected: 'a value is missing, or a comma is too many',
  ColonExpected: 'a ":" is missing',
  CommaExpected: 'a comma is missing before this, or a closing bracket',
  CloseBraceExpected: 'a "}" is missing',
  CloseBracketExpected: 'a "]" is missing',
  EndOfFileExpected: 'there is more after the closing bracket',
};

/** A mistake at a place in the text. Its message never quotes a value, which may be a secret. */
export class Mistake extends Error {
  readonly offset: number;

  constructor(message: string, { offset }: { offset: number }) {
    super(message);
    this.offset = offset;
  }
}

/** JSON as people type it, with comments and trailing commas. Undefined if it holds nothing else. */
export function parseTyped(text: string): Node | undefined {
  const errors: ParseError[] = [];
  let tree: Node | undefined;
  try {
    tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  } catch (error) {
    // Browsers differ in what they throw when the stack runs out.
    if (!(error instanceof Error)) throw error;
    throw new Mistake('it is nested too deeply', { offset: 0 });
  }
  const [first] = errors;
  if (first) throw new Mistake(`it is not valid JSON: ${causeOf(first, text)}`, first);
  return tree;
}

/** An object's fields, under their `known` names. Capitals, spaces, "-" and "_" make no difference. */
export function fieldsOf(object: Node, known: readonly string[], owner: string): Map<string, Node> {
  const fields = new Map<string, Node>();
  for (const { children = [] } of object.children ?? []) {
    const [key, value] = children as [Node, Node];
    const name = known.find((it) => isSpelling(key.value, it));
    if (name === undefined) {
      const shown = /^[a-z$][a-z _-]{0,30}$/i.test(key.value) ? ` "${key.value}"` : '';
      const names = known.map((it) => `"${it}"`).join(', ');
      throw new Mistake(`${owner} has an unknown field${shown}. It takes ${names}`, key);
    }
    if (fields.has(name)) throw new Mistake(`${owner} has "${name}" twice`, key);
    fields.set(name, value);
  }
  return fields;
}

export function isSpelling(typed: string, name: string): boolean {
  return typed.replace(/[\s_-]/g, '').toLowerCase() === name.toLowerCase();
}

/** Undefined for a text of one line. */
export function lineOf(text: string, offset: number): number | undefined {
  if (!/[\r\n]/.test(text.trimEnd())) return undefined;
  return text.slice(0, offset).split(/\r\n?|\n/).length;
}

function causeOf({ error, offset, length }: ParseError, text: string): string {
  const code = printParseErrorCode(error);
  const token = text.slice(offset, offset + length);
  if (/^"([a-z]:|\\)\\/i.test(token)) return `a backslash starts no escape. ${BACKSLASH_HINT}`;
  if (/^[“”„«»'‘’`]/.test(token)) return 'a text needs straight double quotes';
  if (/^[\s\p{Cf}\0]/u.test(token))
    return 'it has an invisible character, such as a no-break space';
  if (/^[#;]/.test(token)) return 'a comment starts with "//"';
  return CAUSES[code] ?? 'a name or a text lacks its double quotes';
}
