import type { ReactNode } from 'react';
import {
  type Coding,
  count,
  describeCoding,
  formatBytes,
  schemeById,
  type Vault,
} from '../../engine/index.ts';
import { formatFactor } from '../words.ts';
import { describeDeduplication, WHAT_DEDUPLICATION_SHOWS } from './deduplication-words.ts';
import { SharePicture } from './share-picture.tsx';

interface Props {
  vault: Pick<Vault, 'k' | 'keyless'>;
  coding: Coding;
}

export function CodingFacts({ vault, coding }: Props): ReactNode {
  const { roles, storageFactor, readers, smallReadPieces, smallReadBytes } = describeCoding(coding);
  const scheme = schemeById(coding.scheme);
  const repeats = describeDeduplication(scheme);
  const fetched =
    scheme.deduplication === 'chunks' ? 'a chunk or two' : formatBytes(smallReadBytes);
  return (
    <>
      <SharePicture roles={roles} />
      <dl className="coding-facts">
        <dt>Space</dt>
        <dd>
          {formatFactor(storageFactor)} the size: 1 GB{repeats && ' of new data'} takes{' '}
          {formatBytes(1e9 * storageFactor)} in all.
        </dd>
        {repeats && (
          <>
            <dt>Repeats</dt>
            <dd>{repeats}</dd>
            <dt>What shows</dt>
            <dd>{WHAT_DEDUPLICATION_SHOWS}</dd>
          </>
        )}
        <dt>May fail</dt>
        <dd>
          {coding.r === 0
            ? 'None. Losing one provider loses the file.'
            : `Any ${coding.r} of the ${roles.length} providers that hold a share.`}
        </dd>
        <dt>Who could read it</dt>
        <dd>
          {readers}
          {vault.keyless &&
            ` This vault has no passphrase, so any ${vault.k} providers together can open everything in it.`}
        </dd>
        <dt>A small read</dt>
        <dd>
          Fetches {fetched} from {count(smallReadPieces, 'provider')}.
        </dd>
      </dl>
    </>
  );
}
