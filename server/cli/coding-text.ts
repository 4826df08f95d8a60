import {
  type Coding,
  count,
  describeCoding,
  formatBytes,
  formatLayout,
  pieceCount,
} from '../../web/engine/index.ts';

export function formatCoding(coding: Coding): string {
  return `${coding.scheme}, ${formatLayout(coding)}`;
}

/** Completes "It survives …". */
export function formatLosses(losses: number): string {
  return losses < 1 ? 'no loss of a provider' : `the loss of any ${count(losses, 'provider')}`;
}

export function codingJson({ scheme, k, r, z }: Coding): object {
  return { scheme, k, r, z };
}

/** What `explainCoding` says. */
export function explainedJson(coding: Coding): object {
  const { storageFactor, readers, smallReadBytes } = describeCoding(coding);
  return { coding: codingJson(coding), storageFactor, readers, smallReadBytes };
}

/** Indented lines, to go under a heading. */
export function explainCoding(coding: Coding): string[] {
  const { storageFactor, readers, smallReadBytes } = describeCoding(coding);
  const providers = count(pieceCount(coding), 'provider');
  return [
    `  Stores:        ${Number(storageFactor.toFixed(2))}× the data, on ${providers}`,
    `  Survives:      ${formatLosses(coding.r)}`,
    `  Who can read:  ${readers}`,
    `  A small read:  fetches ${formatBytes(smallReadBytes)}`,
  ];
}
