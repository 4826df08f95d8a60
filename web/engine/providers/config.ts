import * as v from 'valibot';
import { newerFormat, StrewError } from '../errors.ts';
import { MIB, utf8 } from '../util/bytes.ts';
import { TOKEN_PATTERN } from './node-protocol.ts';

export interface S3Config {
  type: 's3';
  endpoint: string;
  bucket: string;
  region: string;
  accessKeyId: string;
  secretAccessKey: string;
  /** A folder in the bucket, with no slash at either end. */
  prefix?: string;
  name?: string;
}

export type ProviderConfig =
  | { type: 'node'; url: string; token: string; name?: string }
  | S3Config
  | { type: 'folder'; path: string; name?: string };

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
const MAX_PREFIX_LENGTH = 200;
const ONE_LINE = /^[^\p{Cc}\p{Zl}\p{Zp}]*$/u;

// Every check has its own message, because valibot's quote the value, which may be a token.
const Text = v.string('must be text');
const Line = v.pipe(
  Text,
  v.nonEmpty('is empty'),
  v.regex(ONE_LINE, 'must not contain control characters'),
);

const Name = v.pipe(
  Text,
  v.trim(),
  Line,
  v.maxLength(MAX_NAME_LENGTH, `is longer than ${MAX_NAME_LENGTH} characters`),
);

const Url = v.pipe(
  Text,
  v.trim(),
  v.regex(/^https?:\/\//i, 'must start with http:// or https://'),
  v.url('is not a valid address'),
  v.transform((text) => new URL(text)),
  v.check(
    (url) => !(url.username || url.password || url.search || url.hash),
    'must not contain a user name, a password, "?" or "#"',
  ),
  v.transform((url) => url.origin + withoutTrailingSlashes(url.pathname)),
);

const Token = v.pipe(
  Text,
  v.trim(),
  v.nonEmpty('is empty'),
  v.regex(TOKEN_PATTERN, 'must be at most 1024 ASCII characters, with no spaces'),
);

const Path = v.pipe(
  Line,
  // "/" and "C:/" name other folders without their slash.
  v.transform((path) => (/^([a-z]:)?\/+$/i.test(path) ? path : withoutTrailingSlashes(path))),
);

const Bucket = v.pipe(
  Text,
  v.trim(),
  v.transform((text) => withoutTrailingSlashes(text.replace(/^s3:\/\//i, ''))),
  v.nonEmpty('is empty'),
  v.regex(/^[a-z0-9][\w.-]{1,254}$/i, 'must be a bucket’s name alone, such as "my-files"'),
);

const Region = v.pipe(
  Text,
  v.trim(),
  v.nonEmpty('is empty'),
  v.regex(/^[\w.-]{1,64}$/, 'must be a region’s code, such as "eu-central-1"'),
);

const Prefix = v.pipe(
  Text,
  v.trim(),
  v.maxLength(MAX_PREFIX_LENGTH, `is longer than ${MAX_PREFIX_LENGTH} characters`),
  v.transform((text) => text.split('/').filter(Boolean)),
  v.check(
    (names) => names.every((name) => /^\w[\w.-]*$/.test(name)),
    'must be folder names made of letters, digits, "-", "_" and inner dots',
  ),
  v.transform((names) => names.join('/')),
);

const ENTRY_SCHEMAS = [
  v.object(
    { type: v.literal('node'), url: Url, token: Token, name: v.optional(Name) },
    'is missing',
  ),
  v.object(
    {
      type: v.literal('s3'),
      endpoint: Url,
      bucket: Bucket,
      region: Region,
      accessKeyId: Token,
      secretAccessKey: Token,
      prefix: v.optional(Prefix),
      name: v.optional(Name),
    },
    'is missing',
  ),
  v.object({ type: v.literal('folder'), path: Path, name: v.optional(Name) }, 'is missing'),
] as const;

const SUPPORTED_TYPES = ENTRY_SCHEMAS.map(({ entries }) => `"${entries.type.literal}"`).join(', ');

const Entry = v.variant('type', ENTRY_SCHEMAS, ({ path }) =>
  path ? `must be one of the supported types: ${SUPPORTED_TYPES}` : 'must be a JSON object',
);

const FileSchema = v.object(
  {
    version: v.optional(v.literal(FILE_VERSION, `must be the number ${FILE_VERSION}`)),
    vault: v.optional(
      v.pipe(Text, v.trim(), v.toLowerCase(), v.regex(/^[0-9a-f]{32}$/, 'must be 32 hex digits')),
    ),
    app: v.optional(v.pipe(Text, v.trim(), Line)),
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

/** Names a provider to a person. It never includes a credential. */
export function describeProvider(config: ProviderConfig): string {
  const address = addressOf(config);
  return config.name ? `${config.name} (${address})` : address;
}

export function addressOf(config: ProviderConfig): string {
  if (config.type === 'node') return config.url;
  if (config.type === 'folder') return config.path;
  return config.prefix ? `${bucketUrl(config)}/${config.prefix}` : bucketUrl(config);
}

/** Consoles may show the endpoint with the bucket's name already in it. */
export function bucketUrl(config: S3Config): string {
  const { endpoint, bucket } = config;
  const hasBucket = isBucketInHost(config) || new URL(endpoint).pathname.endsWith(`/${bucket}`);
  return hasBucket ? endpoint : `${endpoint}/${bucket}`;
}

/**
 * Virtual-hosted style, which is all that some services take. Three more labels must follow, since
 * a bucket "backup" at backup.example.com is more likely a namesake of its server.
 */
export function isBucketInHost({ endpoint, bucket }: S3Config): boolean {
  const { hostname, pathname } = new URL(endpoint);
  if (pathname !== '/' || !hostname.startsWith(`${bucket}.`)) return false;
  // No digit, so that the bucket "192" is not found in an IP address.
  return /^[^.]+\.[^.]+\.\D/.test(hostname.slice(bucket.length + 1));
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
    const field = { node: 'url', s3: 'bucket', folder: 'path' }[config.type];
    throw invalid(`"${field}" of provider ${index + 1} is the same as provider ${first + 1}'s`);
  });
}

/** Catches the common second spellings. Only its root tells for sure which provider is which. */
export function comparableAddress(config: ProviderConfig): string {
  if (config.type !== 'folder') {
    // Two folders of one bucket are lost together, so they are one provider.
    const url = config.type === 'node' ? config.url : bucketUrl(config);
    return url.replace(/\/\/localhost(?=[:/]|$)/, '//127.0.0.1');
  }
  const parts = config.path.split('/').filter((part) => part !== '' && part !== '.');
  return (config.path.startsWith('/') ? '/' : './') + parts.join('/');
}

function withoutTrailingSlashes(text: string): string {
  // A loop, because /\/+$/ takes quadratic time on a long run of slashes.
  let end = text.length;
  while (text[end - 1] === '/') end--;
  return text.slice(0, end);
}

function invalid(reason: string): StrewError {
  return new StrewError('invalid', `The providers file cannot be used: ${reason}.`);
}
