import * as v from 'valibot';
import type { ProviderError } from '../errors.ts';
import { TOKEN_PATTERN } from './node-protocol.ts';
import type { CheckName, Finding } from './probe/report.ts';
import type { Provider, RequestOptions } from './provider.ts';

/** What every entry of a providers file has. */
export interface BaseConfig {
  type: string;
  name?: string;
}

type FieldName<Config> = Exclude<keyof Config, keyof BaseConfig> & string;

/** All that Strew knows about one type of provider. Each is listed in registry.ts. */
export interface ProviderType<Config extends BaseConfig, Field extends string = FieldName<Config>> {
  /** The "type" of its entries in a providers file. */
  id: Config['type'];
  /** What a sentence calls one, after "a". */
  noun: string;
  /** Checks and tidies each field of an entry. No message may quote the value. */
  fields: Record<Field, v.GenericSchema>;
  /** The fields that must not show on a screen. A type without any has no credentials to probe. */
  secrets: readonly Field[];
  /** The field that is blamed when two entries have the same address. */
  addressField: Field;
  /** Where it is, for labels and messages. It never includes a credential. */
  address(config: Config): string;
  /**
   * The same for the common spellings of one address, and for places that are lost together.
   * Roots store a tag of it, so it can never change.
   */
  comparableAddress(config: Config): string;
  /** Absent if only Node can open it. server/platform/local-providers.ts then must. */
  open?(config: Config): Provider;
  /** For a store that serves links only once its owner has published it. */
  bucket?(config: Config): Bucket;
  /** Whether a finished write may show late in its listings, which the collector must allow for. */
  listingsMayLag?: boolean;
  probe: ProbeRules<Config>;
  /** Absent if the page does not offer it. */
  form?: ProviderFormSpec<Field>;
}

/** A type that a page can open too. */
export interface PortableType<Config extends BaseConfig> extends ProviderType<Config> {
  open(config: Config): Provider;
}

export interface Bucket {
  name: string;
  /** Of its top folder. */
  url: string;
  prefix: string | undefined;
}

/** The check that a failure belongs to, and what to do about it. */
export type Remedy = [check: CheckName, fix: string];

/** What a type adds to the checks and the advice that every provider gets. */
export interface ProbeRules<Config> {
  /** For a failure during the check `during`. Undefined leaves it to the general advice. */
  remedy?(config: Config, during: CheckName, error: ProviderError): Remedy | undefined;
  /** Whether the credentials are known, but do not allow the request. */
  isForbidden?(error: ProviderError): boolean;
  /** Completes "Check …" when it cannot be reached. */
  addressAdvice?: string;
  /** Added to the advice when it cannot be reached. It starts with a space. */
  reachHint?(config: Config): string;
  /** Whether it signs requests with the service's time, so that the probe checks the clock. */
  signsWithTime?: boolean;
  /** Where another entry of this type would show the objects of `config`, were both one store. */
  asSeenFrom?(config: Config, other: Config): Config;
  /** Absent if a page never reaches it. */
  cors?: CorsRules<Config>;
}

export interface CorsRules<Config> {
  /** Outside a browser: asks what a browser would ask for a page from `origin`. */
  allowsOrigin(config: Config, origin: string, options: RequestOptions): Promise<boolean>;
  /** In a page: whether CORS caused this failure, though a reply came. */
  isToBlame?(error: ProviderError): boolean;
  /** `isHidden`: the page saw no reply at all, which may also have been a refusal. */
  advice(config: Config, origin: string, isHidden: boolean): CorsAdvice;
}

/** With `check`, something else than CORS is to blame. */
export type CorsAdvice = Omit<Finding, 'check'> & { check?: CheckName };

/** How the page asks for a provider. It adds the field "name" itself. */
export interface ProviderFormSpec<Field extends string = string> {
  title: string;
  examples: string;
  fields: ProviderFormField<Field>[];
  /** Completes "enter …" when the place already holds a vault. */
  otherPlace: string;
}

export interface ProviderFormField<Field extends string = string> {
  name: Field;
  label: string;
  example?: string;
  hint?: string;
  isOptional?: boolean;
}

const ONE_LINE = /^[^\p{Cc}\p{Zl}\p{Zp}]*$/u;

// Every check has its own message, because valibot's quote the value, which may be a token.
export const TextField = v.string('must be text');
export const ExactLineField = v.pipe(
  TextField,
  v.nonEmpty('is empty'),
  v.regex(ONE_LINE, 'must not contain control characters'),
);
export const LineField = v.pipe(TextField, v.trim(), ExactLineField);

export const UrlField = v.pipe(
  TextField,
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

export const TokenField = v.pipe(
  TextField,
  v.trim(),
  v.nonEmpty('is empty'),
  v.regex(TOKEN_PATTERN, 'must be at most 1024 ASCII characters, with no spaces'),
);

/** For `comparableAddress`. */
export function comparableUrl(url: string): string {
  return url.replace(/\/\/localhost(?=[:/]|$)/, '//127.0.0.1');
}

export function withoutTrailingSlashes(text: string): string {
  // A loop, because /\/+$/ takes quadratic time on a long run of slashes.
  let end = text.length;
  while (text[end - 1] === '/') end--;
  return text.slice(0, end);
}
