import * as v from 'valibot';
import { newerFormat, StrewError } from '../errors.ts';
import { MIB, utf8 } from '../util/index.ts';
import type { Provider } from './provider.ts';
import { type Bucket, LineField, type ProviderType, TextField } from './provider-type.ts';
import { PROVIDER_TYPES } from './registry.ts';

type Registered = (typeof PROVIDER_TYPES)[number];
type ConfigOf<Type extends Registered> = Parameters<Type['address']>[0];

/** One entry of a providers file. */
export type ProviderConfig = ConfigOf<Registered>;

/** An entry of a type that the engine cannot open by itself. */
export type LocalProviderConfig = ConfigOf<Exclude<Registered, { open: unknown }>>;

/** The part of a platform that opens providers. */
export interface Connector {
  connect(config: ProviderConfig): Provider;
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
    providers: v.pipe(
      v.array(Entry, 'must be a list'),
      v.nonEmpty('is empty'),
      v.maxLength(MAX_PROVIDERS, `has more than ${MAX_PROVIDERS} entries`),
    ),
  },
  ({ path }) => (path ? 'is missing' : 'must be a JSON object with a "providers" list'),
);

const NewerFile = v.object({
  version: v.pipe(v.number(), v.integer(), v.gtValue(FILE_VERSION)),
});

export function parseProvidersFile(input: string | Uint8Array): ProvidersFile {
  const json = parseJson(decodeText(input));
  if (v.is(NewerFile, json)) throw newerFormat('The providers file', json.version);
  const result = v.safeParse(FileSchema, json, { abortEarly: true });
  if (!result.success) throw invalid(describeIssue(result.issues[0]));
  const { vault, app, providers } = result.output;
  refuseRepeats(providers);
  return { ...(vault && { vault }), ...(app && { app }), providers };
}

/** Tidies one provider as it was typed, or says what is wrong with each of its fields. */
export function parseProvider(
  typed: Record<string, string>,
): { config: ProviderConfig } | { problems: Record<string, string> } {
  const result = v.safeParse(Entry, typed, { abortPipeEarly: true });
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

function parseJson(text: string): unknown {
  if (text.trim() === '') throw invalid('it is empty');
  try {
    return JSON.parse(text);
  } catch (error) {
    // The parser's own message quotes the text, so only the position is taken from it.
    const position = / at position (\d+)/.exec(String(error))?.[1];
    const line = position && text.slice(0, Number(position)).split('\n').length;
    throw invalid(`it is not valid JSON${line ? ` (line ${line})` : ''}`);
  }
}

function describeIssue({ path, message }: v.BaseIssue<unknown>): string {
  const [field, index, entryField] = path?.map(({ key }) => key) ?? [];
  if (typeof index !== 'number') return `${field ? `"${field}"` : 'it'} ${message}`;
  return `${entryField ? `"${entryField}" of ` : ''}provider ${index + 1} ${message}`;
}

function refuseRepeats(providers: ProviderConfig[]): void {
  const addresses = providers.map(comparableAddress);
  providers.forEach((config, index) => {
    const first = addresses.indexOf(comparableAddress(config));
    if (first === index) return;
    const field = providerTypeOf(config).addressField;
    throw invalid(`"${field}" of provider ${index + 1} is the same as provider ${first + 1}'s`);
  });
}

function invalid(reason: string): StrewError {
  return new StrewError('invalid', `The providers file cannot be used: ${reason}.`);
}
