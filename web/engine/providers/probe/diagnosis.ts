import type { ProviderError } from '../../errors.ts';
import { formatDuration } from '../../util/text.ts';
import { isBucketInHost, type ProviderConfig, type S3Config } from '../config.ts';
import { isMixedContent } from '../loopback.ts';
import { Refusal } from '../node-protocol.ts';
import { corsRuleFor } from '../s3-cors.ts';
import { S3Refusal } from '../s3-replies.ts';
import type { CheckName, Finding } from './report.ts';

// Turns each failure into the check that it belongs to, and what to do about it.

const S3_ACTIONS: Partial<Record<CheckName, string>> = {
  reach: 'list the bucket (s3:ListBucket)',
  write: 'write (s3:PutObject)',
  read: 'read (s3:GetObject)',
  delete: 'delete (s3:DeleteObject)',
};

/** Whether the credentials are known, but do not go so far. */
export function isForbidden(error: ProviderError): boolean {
  if (error instanceof S3Refusal) return error.reason === 'denied';
  return error instanceof Refusal && error.refusal === 'not-allowed';
}

/** For a failure during the check `during`. */
export function diagnose(config: ProviderConfig, during: CheckName, error: ProviderError): Finding {
  const cause = `${error.message.charAt(0).toUpperCase()}${error.message.slice(1)}.`;
  const [check, fix] =
    (error instanceof S3Refusal && config.type === 's3' && bucketFix(config, during, error)) ||
    (error instanceof Refusal && storeFix(config, during, error)) ||
    generalFix(config, during, error);
  return { check, cause, fix: during === 'reach' ? fix + namesakeHint(config) : fix };
}

/** `isHidden`: the page saw no reply at all, which may also have been a refusal. */
export function corsFinding(config: ProviderConfig, origin: string, isHidden: boolean): Finding {
  if (config.type !== 's3') {
    return {
      check: 'cors',
      cause: `It answers, but not to pages from ${origin}.`,
      fix: 'Check that the address is a Strew node’s. If it is, add this to its "strew provider" command and restart it:',
      paste: `--origin ${origin}`,
    };
  }
  const doubt = isHidden
    ? ' If it has this rule already, check the bucket’s name, the region and the key: some services hide those refusals from a page.' +
      namesakeHint(config)
    : '';
  return {
    check: 'cors',
    cause: `The bucket has no CORS rule that lets pages from ${origin} do all that Strew needs.`,
    fix: `Put this rule first in the bucket’s CORS settings. For "aws s3api put-bucket-cors", wrap it in {"CORSRules": …}.${doubt}`,
    paste: formatRules(corsRuleFor(origin)),
  };
}

export function clockFinding(offsetMs: number): Finding {
  const gap = formatDuration(Math.abs(offsetMs) / 1000);
  return {
    check: 'clock',
    cause: `This device’s clock is ${gap} ${offsetMs > 0 ? 'behind' : 'ahead of'} the service’s.`,
    fix: 'Strew signs with the service’s time, so it works. Set the clock, or files get wrong dates.',
  };
}

/** What keeps a page from even asking, where there is such a thing. */
export function pageObstacle(url: string, origin: string): Finding | undefined {
  if (!isMixedContent(origin, url)) return undefined;
  return {
    check: 'reach',
    cause: 'Browsers do not let an HTTPS page use a plain HTTP address.',
    fix: 'Serve the provider over HTTPS, and enter its https:// address.',
  };
}

/** The host name may only happen to start with the bucket's. */
function namesakeHint(config: ProviderConfig): string {
  if (config.type !== 's3' || !isBucketInHost(config)) return '';
  return ` If the service takes the bucket in the path, add "/${config.bucket}" to the endpoint.`;
}

type Remedy = [CheckName, string];

/** A provider that denies the first request has been reached. */
function deniedCheck(during: CheckName): CheckName {
  return during === 'reach' ? 'credentials' : during;
}

function bucketFix(config: S3Config, during: CheckName, error: S3Refusal): Remedy | undefined {
  switch (error.reason) {
    case 'no-bucket':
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

function storeFix(config: ProviderConfig, during: CheckName, error: Refusal): Remedy | undefined {
  switch (error.refusal) {
    case 'bad-token':
      return [
        'credentials',
        'Copy the token again. If it was revoked, create a new one on the node.',
      ];
    case 'not-allowed':
      return [
        deniedCheck(during),
        'Use a token with full access: "strew provider token add" issues one.',
      ];
    case 'over-quota':
      return [during, 'Raise the quota on the node, with "strew provider tenant set".'];
    case 'disk-full':
      return [during, 'Free some space on its disk.'];
    case 'not-readable':
    case 'not-writable':
      return [during, 'Let the user that runs Strew there read and write the folder.'];
    case 'folder-missing':
      return [
        'reach',
        config.type === 'folder'
          ? 'Mount its disk, or create the folder.'
          : 'Mount the disk that holds the node’s data folder.',
      ];
    default:
      return undefined;
  }
}

function generalFix(config: ProviderConfig, during: CheckName, error: ProviderError): Remedy {
  const address =
    config.type === 's3'
      ? 'the endpoint: it is the service’s S3 address for the bucket’s region, not its console'
      : 'the address and its port';
  if (during === 'reach' && error.fault !== 'transient') {
    const isCertificate = error.message.includes('certificate');
    return [
      during,
      isCertificate
        ? 'Give it a certificate for this name from a public authority, or name your own authority in NODE_EXTRA_CA_CERTS.'
        : `Check ${address}.`,
    ];
  }
  if (during === 'reach') {
    return [
      during,
      `Check ${address}. Then check that the server is running, that its certificate is valid, ` +
        'and that no firewall or browser prompt is in the way. Safari lets no HTTPS page use a ' +
        'plain HTTP address, even on this computer.',
    ];
  }
  return [
    during,
    error.fault === 'transient'
      ? 'Try again. If it keeps failing, look at the provider’s log or status page.'
      : 'Check any proxy or cache in front of it: it must pass requests, ranges and bytes unchanged.',
  ];
}

function formatRules(rule: object): string {
  const lines = Object.entries(rule).map(
    ([name, value]) => `    "${name}": ${JSON.stringify(value).replaceAll('","', '", "')}`,
  );
  return `[\n  {\n${lines.join(',\n')}\n  }\n]`;
}
