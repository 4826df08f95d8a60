import { StrewError } from '../errors.ts';
import { quote } from '../util/index.ts';
import { aesRs } from './aes-rs.ts';
import { aontRs } from './aont-rs.ts';
import { caontRs } from './caont-rs.ts';
import { chachaRs } from './chacha-rs.ts';
import { ida } from './ida.ts';
import { lamassu } from './lamassu.ts';
import { rs } from './rs.ts';
import type { Layout, Scheme } from './scheme.ts';
import { secureRaid } from './secure-raid.ts';
import { shamir } from './shamir.ts';
import { ssms } from './ssms.ts';

const ALL = [aesRs, chachaRs, ssms, aontRs, shamir, secureRaid, caontRs, lamassu, rs, ida] as const;

export type SchemeId = (typeof ALL)[number]['id'];

/** A scheme with its layout. */
export interface Coding extends Layout {
  scheme: SchemeId;
}

export const SCHEMES: readonly Scheme<SchemeId>[] = ALL;
/** The schemes that a vault may store files with. */
export const SECRET_SCHEMES = SCHEMES.filter((scheme) => scheme.family !== 'baseline');
export const DEFAULT_SCHEME: SchemeId = aesRs.id;

export function schemeById(id: string): Scheme<SchemeId> {
  const scheme = SCHEMES.find((candidate) => candidate.id === id);
  if (scheme) return scheme;
  const known = SECRET_SCHEMES.map((candidate) => candidate.id).join(', ');
  throw new StrewError('invalid', `There is no scheme ${quote(id)}. Choose one of ${known}.`);
}
