import type { S3Config } from '../providers/config.ts';
import { corsRuleFor } from '../providers/s3-cors.ts';

/** Something about one provider that bears on links. */
export interface Advice {
  /** One sentence. */
  cause: string;
  /** What to do about it. */
  fix?: string;
  /** Text to paste where `fix` says. */
  paste?: string;
}

const json = (value: unknown): string => JSON.stringify(value, null, 2);

export const IS_FOLDER: Advice = { cause: 'A folder cannot serve links.' };

export const IS_LISTABLE: Advice = {
  cause:
    'Anyone can list this bucket. That shows them every link, and may give them its share of the ' +
    'vault’s key.',
  fix: 'Take s3:ListBucket away from the public, and leave only s3:GetObject on links/.',
};

export function isInsecure(origin: string): Advice {
  return {
    cause: `A page from ${origin} may not read from a plain http:// address.`,
    fix: 'Serve it over HTTPS.',
  };
}

export function isPrivate({ bucket, prefix }: S3Config): Advice {
  const statement = {
    Effect: 'Allow',
    Principal: '*',
    Action: 's3:GetObject',
    Resource: `arn:aws:s3:::${[bucket, prefix, 'links/*'].filter(Boolean).join('/')}`,
  };
  return {
    cause: 'The bucket does not serve anonymous reads.',
    fix:
      'On AWS or MinIO, add this bucket policy, which opens only the links (AWS must first stop ' +
      `blocking public policies). On Garage ("garage bucket website --allow ${bucket}") or R2, ` +
      'publish the bucket and give Strew its public URL. On B2, make the bucket public. ' +
      'That opens all of it, with its share of ' +
      'the vault’s key, to whoever learns a name, unless a proxy lets only links/ through.',
    paste: json({ Version: '2012-10-17', Statement: [statement] }),
  };
}

export function isNotAt(publicUrl: string, cause: string): Advice {
  return {
    cause: `The bucket’s files cannot be read at ${publicUrl}: ${cause}.`,
    fix: 'Check that the bucket is published there, from its top folder, and has the app’s CORS rule.',
  };
}

export function lacksCors(origin: string): Advice {
  return {
    cause: `The bucket does not let a page from ${origin} read it.`,
    fix: 'Add this CORS rule to the bucket.',
    paste: json([corsRuleFor(origin)]),
  };
}

export function exposesVault(keyless: boolean, k: number): Advice {
  const gain = keyless ? 'open this vault, which has no passphrase' : 'allow passphrase guessing';
  return {
    cause:
      'The whole bucket is public, not only its links. Whoever learns an object’s name can read ' +
      `it, and the roots of ${k} providers ${gain}. Those names cannot be guessed.`,
    fix:
      'Let only links/ through, by a bucket policy or in the proxy or CDN in front of it, and ' +
      'never allow listing.',
  };
}
