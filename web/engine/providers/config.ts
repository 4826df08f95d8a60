import type { Node } from 'jsonc-parser';
import * as v from 'valibot';
import { newerFormat, StrewError } from '../errors.ts';
import { at, MIB, utf8 } from '../util/index.ts';
import type { Provider } from './provider.ts';
import { type Bucket, LineField, type ProviderType, TextField } from './provider-type.ts';
import { PROVIDER_TYPES } from './registry.ts';
import { BACKSLASH_HINT, fieldsOf, isSpelling, lineOf, Mistake, parseTyped } from './typed-json.ts';

type Registered = (typeof PROVIDER_TYPES)[number];
type ConfigOf<Type extends Registered> = Parameters<Type['address']>[0];

/** One entry of a providers file. */
export type ProviderConfig = ConfigOf<Registered>;

/** An entry of a type that the engine cannot open by itself. */
export type LocalProviderConfig = ConfigOf<Exclude<Registered, { open: unknown }>>;

/** The part of a platform that opens providers. */
export interface Connector {
  connect(config: ProviderConfig): Provider;
  /** Under a rate limit: puts a provider that has no entry, such as a link's, under it too. */
  limit?(provider: Provider): Provider;
}

/** With `vault`, the vault's id, this is a recovery kit. */
export interface ProvidersFile {
  vault?: string;
  /** Where the web app is served, for the links that the command line makes. */
  app?: string;
  providers: ProviderConfig[];
}

export const MAX_PROVIDERS = 255;
export const MAX_PROVIDERS_FILE_BYTES = MIB;

const FILE_VERSION = 1;
const MAX_NAME_LENGTH = 100;

const Name = v.pipe(
  TextField,
  v.trim(),
  LineField,
  v.maxLength(MAX_NAME_LENGTH, `is longer than ${MAX_NAME_LENGTH} characters`),
);

const ENTRY_SCHEMAS = PROVIDER_TYPES.map(({ id, fields }) =>
  v.object({ type: v.literal(id), ...fields, name: v.optional(Name) }, 'is missing'),
);

const SUPPORTED_TYPES = PROVIDER_TYPES.map(({ id }) => `"${id}"`).join(', ');

const Entry = v.variant('type', ENTRY_SCHEMAS, ({ path }) =>
  path ? `must be one of the supported types: ${SUPPORTED_TYPES}` : 'must be a JSON object',
) as v.GenericSchema<unknown, ProviderConfig>;

const FileSchema = v.object(
  {
    version: v.optional(v.literal(FILE_VERSION, `must be the number ${FILE_VERSION}`)),
    vault: v.optional(
      v.pipe(
        TextField,
        v.trim(),
        v.toLowerCase(),
        v.regex(/^[0-9a-f]{32}$/, 'must be 32 hex digits'),
      ),
    ),
    app: v.optional(v.pipe(TextField, v.trim(), LineField)),
    providers: v.pipe(v.array(Entry, 'must be a list'), v.nonEmpty('is empty')),
  },
  'is missing',
);

/** An error names the line and the cause. Comments, trailing commas and other capitals are understood. */
export function parseProvidersFile(input: string | Uint8Array): ProvidersFile {
  const text = decodeText(input);
  try {
    const top = parseTyped(text);
    if (!top) throw invalid('it is empty');
    return readFile(top);
  } catch (error) {
    if (!(error instanceof Mistake)) throw error;
    const line = lineOf(text, error.offset);
    throw invalid(error.message, line);
  }
}

/** Tidies one provider as it was typed, or says what is wrong with each of its fields. */
export function parseProvider(
  typed: Record<string, string>,
): { config: ProviderConfig } | { problems: Record<string, string> } {
  const trimmed = Object.entries(typed).map(([name, text]) => [name, text.trim()]);
  const result = v.safeParse(Entry, Object.fromEntries(trimmed), { abortPipeEarly: true });
  if (result.success) return { config: result.output };
  const problems = result.issues.map(({ path, message }) => [path?.[0].key, message]);
  return { problems: Object.fromEntries(problems) };
}

export function formatProvidersFile({ vault, app, providers }: ProvidersFile): string {
  return `${JSON.stringify({ version: FILE_VERSION, vault, app, providers }, null, 2)}\n`;
}

export function providerTypeOf(config: ProviderConfig): ProviderType<ProviderConfig, string> {
  return PROVIDER_TYPES.find(({ id }) => id === config.type) as ProviderType<
    ProviderConfig,
    string
  >;
}

/** Names a provider to a person. It never includes a credential. */
export function describeProvider(config: ProviderConfig): string {
  const address = addressOf(config);
  return config.name ? `${config.name} (${address})` : address;
}

export function addressOf(config: ProviderConfig): string {
  return providerTypeOf(config).address(config);
}

/** Catches the common second spellings. Only its root tells for sure which provider is which. */
export function comparableAddress(config: ProviderConfig): string {
  return providerTypeOf(config).comparableAddress(config);
}

/** Undefined for a provider that is no bucket. */
export function bucketOf(config: ProviderConfig): Bucket | undefined {
  return providerTypeOf(config).bucket?.(config);
}

function decodeText(input: string | Uint8Array): string {
  const limit = MAX_PROVIDERS_FILE_BYTES;
  if (input.length > limit || (typeof input === 'string' && utf8(input).length > limit)) {
    throw invalid('it is larger than 1 MiB');
  }
  if (typeof input === 'string') return input.replace(/^\uFEFF/, '');
  try {
    return new TextDecoder(encodingOf(input), { fatal: true }).decode(input);
  } catch {
    throw invalid('it is not UTF-8 or UTF-16 text');
  }
}

function encodingOf([first, second]: Uint8Array): string {
  if (first === 0xff && second === 0xfe) return 'utf-16le';
  if (first === 0xfe && second === 0xff) return 'utf-16be';
  return 'utf-8';
}

function readFile(top: Node): ProvidersFile {
  if (top.type !== 'object')
    throw new Mistake('it must be a JSON object with a "providers" list', top);
  const version = valueIn(top, 'version')?.value;
  if (Number.isInteger(version) && version > FILE_VERSION) {
    throw newerFormat('The providers file', version);
  }
  const fields = fieldsOf(top, Object.keys(FileSchema.entries), 'it');
  const list = fields.get('providers');
  const nodes = (list?.type === 'array' && list.children) || [];
  if (nodes.length > MAX_PROVIDERS) {
    throw new Mistake(`"providers" has more than ${MAX_PROVIDERS} entries`, top);
  }
  const entries = nodes.map(fieldsOfEntry);
  // Strew wrote a kit's values, and a folder's name may really end in a space.
  const trims = !(fields.has('version') && fields.has('vault'));
  const json = valuesOf(fields, true);
  if (list?.type === 'array') json.providers = entries.map((it) => (it ? valuesOf(it, trims) : 0));

  const result = v.safeParse(FileSchema, json, { abortEarly: true });
  if (!result.success) {
    const [{ path = [], message }] = result.issues;
    const [field, index, entryField] = path.map(({ key }) => key) as [string, number?, string?];
    if (index === undefined) throw new Mistake(`"${field}" ${message}`, fields.get(field) ?? top);
    const value = entryField === undefined ? undefined : entries[index]?.get(entryField);
    // As in "D:\new", where JSON takes the backslash and the "n" for a line break.
    const hint = /^([a-z]:|\\).*\p{Cc}/isu.test(String(value?.value)) ? `. ${BACKSLASH_HINT}` : '';
    const subject = `${entryField ? `"${entryField}" of ` : ''}provider ${index + 1}`;
    throw new Mistake(`${subject} ${message}${hint}`, value ?? at(nodes, index));
  }
  const { vault, app, providers } = result.output;
  refuseRepeats(providers, nodes);
  return { ...(vault && { vault }), ...(app && { app }), providers };
}

/** Undefined for an entry that is no object. Of an unknown type's fields it gives only "type". */
function fieldsOfEntry(entry: Node, index: number): Map<string, Node> | undefined {
  if (entry.type !== 'object') return undefined;
  const typed = valueIn(entry, 'type');
  const type = PROVIDER_TYPES.find(({ id }) => isSpelling(String(typed?.value), id));
  if (!typed || !type) return new Map(typed && [['type', typed]]);
  const known = ['type', ...Object.keys(type.fields), 'name'];
  return fieldsOf(entry, known, `provider ${index + 1}`).set('type', { ...typed, value: type.id });
}

function valueIn({ children = [] }: Node, name: string): Node | undefined {
  return children.find((it) => isSpelling(it.children?.[0]?.value, name))?.children?.[1];
}

/** A field that is null is left out, as is an empty name. */
function valuesOf(fields: ReadonlyMap<string, Node>, trims: boolean): Record<string, unknown> {
  const values = [...fields].map(([name, { value = {} }]) => {
    return [name, trims && typeof value === 'string' ? value.trim() : value];
  });
  return Object.fromEntries(
    values.filter(([name, value]) => value !== null && !(name === 'name' && value === '')),
  );
}

function refuseRepeats(providers: ProviderConfig[], nodes: readonly Node[]): void {
  const addresses = providers.map(comparableAddress);
  providers.forEach((config, index) => {
    const first = addresses.indexOf(comparableAddress(config));
    if (first === index) return;
    const field = providerTypeOf(config).addressField;
    const reason = `"${field}" of provider ${index + 1} is the same as provider ${first + 1}'s`;
    throw new Mistake(reason, at(nodes, index));
  });
}

function invalid(reason: string, line?: number): StrewError {
  const place = line ? `line ${line}: ` : '';
  return new StrewError('invalid', `The providers file cannot be used: ${place}${reason}.`);
}
