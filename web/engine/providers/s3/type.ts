import * as v from 'valibot';
import type { ProviderError } from '../../errors.ts';
import { type CheckName, deniedCheck } from '../probe/report.ts';
import {
  type CorsAdvice,
  comparableUrl,
  type PortableType,
  type Remedy,
  TextField,
  TokenField,
  UrlField,
  withoutTrailingSlashes,
} from '../provider-type.ts';
import { bucketUrl, isBucketInHost, type S3Config, s3Address } from './address.ts';
import { bucketAllowsOrigin, corsRuleFor } from './cors.ts';
import { S3Provider } from './provider.ts';
import { HiddenHeaderError, S3Refusal } from './replies.ts';

const MAX_PREFIX_LENGTH = 200;

const CONSOLES =
  /(^|\.)(console\.(aws\.amazon|cloud\.google|wasabisys)|dash\.cloudflare|secure\.backblaze)\.com$/;
const NAME_RULE =
  'A bucket’s name has 3 to 63 small letters, digits, dots and dashes. Copy it from the service’s list of buckets.';

const EndpointField = v.pipe(
  UrlField,
  v.check(
    (url) => !URL.canParse(url) || !CONSOLES.test(new URL(url).hostname),
    'is the address of a console, and must be the service’s S3 address',
  ),
);

const BucketField = v.pipe(
  TextField,
  v.trim(),
  v.transform((text) => withoutTrailingSlashes(text.replace(/^s3:\/\//i, ''))),
  v.nonEmpty('is empty'),
  v.regex(/^[a-z0-9][\w.-]{1,254}$/i, 'must be a bucket’s name alone, such as "my-files"'),
);

const RegionField = v.pipe(
  TextField,
  v.trim(),
  v.nonEmpty('is empty'),
  v.regex(/^[\w.-]{1,64}$/, 'must be a region’s code, such as "eu-central-1"'),
);

const PrefixField = v.pipe(
  TextField,
  v.trim(),
  v.maxLength(MAX_PREFIX_LENGTH, `is longer than ${MAX_PREFIX_LENGTH} characters`),
  v.transform((text) => text.split('/').filter(Boolean)),
  v.check(
    (names) => names.every((name) => /^\w[\w.-]*$/.test(name)),
    'must be folder names made of letters, digits, "-", "_" and inner dots',
  ),
  v.transform((names) => names.join('/')),
);

export const S3_TYPE: PortableType<S3Config> = {
  id: 's3',
  noun: 'bucket',
  fields: {
    endpoint: EndpointField,
    bucket: BucketField,
    region: RegionField,
    accessKeyId: TokenField,
    secretAccessKey: TokenField,
    prefix: v.optional(PrefixField),
  },
  secrets: ['secretAccessKey'],
  addressField: 'bucket',
  address: s3Address,
  // Two folders of one bucket are lost together, so they are one provider.
  comparableAddress: (config) => comparableUrl(bucketUrl(config)),
  open: (config) => new S3Provider(config),
  bucket: (config) => ({ name: config.bucket, url: bucketUrl(config), prefix: config.prefix }),
  probe: {
    remedy,
    isForbidden: (error) => error instanceof S3Refusal && error.reason === 'denied',
    addressAdvice:
      'the endpoint: it is the service’s S3 address for the bucket’s region, not its console',
    reachHint,
    signsWithTime: true,
    asSeenFrom: ({ bucket, prefix }, other) =>
      other.bucket === bucket ? { ...other, prefix } : other,
    cors: {
      allowsOrigin: bucketAllowsOrigin,
      // The client corrects a wrong clock, unless CORS keeps it from seeing the service's.
      isToBlame: (error) =>
        error instanceof HiddenHeaderError ||
        (error instanceof S3Refusal && error.reason === 'clock'),
      advice: corsAdvice,
    },
  },
  form: {
    title: 'S3 bucket',
    examples: 'AWS, Cloudflare R2, Backblaze B2, Garage, MinIO',
    fields: [
      { name: 'endpoint', label: 'Endpoint', example: 'https://s3.eu-central-1.amazonaws.com' },
      { name: 'region', label: 'Region', example: 'eu-central-1', hint: 'On R2 it is “auto”.' },
      { name: 'bucket', label: 'Bucket', example: 'my-files' },
      { name: 'prefix', label: 'Folder in the bucket', isOptional: true },
      { name: 'accessKeyId', label: 'Access key ID' },
      { name: 'secretAccessKey', label: 'Secret access key' },
    ],
    otherPlace: 'another folder in the bucket',
  },
};

const S3_ACTIONS: Partial<Record<CheckName, string>> = {
  reach: 'list the bucket (s3:ListBucket)',
  write: 'write (s3:PutObject)',
  read: 'read (s3:GetObject)',
  delete: 'delete (s3:DeleteObject)',
};

function remedy(config: S3Config, during: CheckName, error: ProviderError): Remedy | undefined {
  if (!(error instanceof S3Refusal)) return undefined;
  switch (error.reason) {
    case 'bad-name':
      return ['reach', NAME_RULE];
    case 'no-bucket':
      if (!hasValidName(config)) return ['reach', NAME_RULE];
      return ['reach', `Create the bucket "${config.bucket}" there, or correct its name.`];
    case 'region':
      return [
        'credentials',
        `Set the region to ${error.region ? `"${error.region}"` : 'the one that the service shows for this bucket'}.`,
      ];
    case 'host-style': {
      const { protocol, host } = new URL(config.endpoint);
      return ['reach', `Set the endpoint to ${protocol}//${config.bucket}.${host}.`];
    }
    case 'locked':
      return [during, 'Use a bucket with no Object Lock retention and no lock rule.'];
    case 'credentials':
      return ['credentials', 'Copy the access key’s id and its secret again, or create a new key.'];
    case 'clock':
      return ['clock', 'Set this device’s clock: it is too far off to be corrected.'];
    case 'capped':
      return [during, 'Raise the account’s cap, or wait until tomorrow.'];
    case 'full':
      return [during, 'Raise the bucket’s quota, or free some space in it.'];
    case 'denied':
      return [deniedCheck(during), `Allow this key to ${S3_ACTIONS[during]}.`];
    default:
      return undefined;
  }
}

/** The host name may only happen to start with the bucket's. */
function reachHint(config: S3Config): string {
  if (!isBucketInHost(config)) return '';
  return ` If the service takes the bucket in the path, add "/${config.bucket}" to the endpoint.`;
}

/** A few old buckets have other names, so this only guides the advice. */
function hasValidName({ bucket }: S3Config): boolean {
  return /^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$/.test(bucket) && !bucket.includes('..');
}

function corsAdvice(config: S3Config, origin: string, isHidden: boolean): CorsAdvice {
  if (isHidden && !hasValidName(config)) {
    return {
      check: 'reach',
      cause: `"${config.bucket}" is not a valid name for a bucket.`,
      fix: NAME_RULE,
    };
  }
  const addRule = `this rule first in the bucket’s CORS settings. For "aws s3api put-bucket-cors", wrap it in {"CORSRules": …}.`;
  const paste = formatRules(corsRuleFor(origin));
  if (!isHidden) {
    const cause = `The bucket has no CORS rule that lets pages from ${origin} do all that Strew needs.`;
    return { cause, fix: `Put ${addRule}`, paste };
  }
  return {
    cause:
      'A server answers, but the browser hides the reply. Either the endpoint, the bucket’s name, ' +
      `the region or the key is wrong, or the bucket has no CORS rule for pages from ${origin}.`,
    fix:
      `Check that the endpoint is the service’s S3 address, not its console or a website.${reachHint(config)} ` +
      `"strew probe" sees the reply, and names the cause. If all is right, put ${addRule}`,
    paste,
  };
}

function formatRules(rule: object): string {
  const lines = Object.entries(rule).map(
    ([name, value]) => `    "${name}": ${JSON.stringify(value).replaceAll('","', '", "')}`,
  );
  return `[\n  {\n${lines.join(',\n')}\n  }\n]`;
}
