import { type Coding, formatLayout } from '../schemes/index.ts';
import { count, formatBytes, quote, sum } from '../util/index.ts';
import type { RecodePlan } from './plan.ts';
import type { RecodeReport } from './recode.ts';

// The sentences that the page and the command line both use for recoding.

function nameOf(coding: Coding): string {
  return `${coding.scheme} (${formatLayout(coding)})`;
}

function losses(r: number): string {
  return r === 0 ? 'no loss' : count(r, 'loss', 'losses');
}

/** Empty if there is nothing to move or change. */
export function describeRecodePlan(plan: RecodePlan): string[] {
  const { path, moves, key, newDefault, sharedBytes, keptBytes, weakerLinks } = plan;
  const total = (field: 'heldBytes' | 'newBytes'): string =>
    formatBytes(sum(moves.map((move) => move[field])));
  const sentences = [
    ...moves.map(({ from, to, bytes }) => {
      const less = to.r < from.r ? `, where it now survives ${from.r}` : '';
      return `${formatBytes(bytes)} will move from ${nameOf(from)} to ${nameOf(to)}, and survive ${losses(to.r)}${less}.`;
    }),
    moves.length > 0 &&
      `That includes versions, trash and history. It passes through this device, and will take about ${total('newBytes')} at the providers in place of ${total('heldBytes')}.`,
    key &&
      `The key and the catalog will survive ${losses(key.to.r)}. It will take ${count(key.to.k, 'provider')} to open the vault${key.to.k < key.from.k ? `, where it now takes ${key.from.k}` : ''}.`,
    newDefault && `New files will use ${nameOf(newDefault)}.`,
    plan.startsZone &&
      'caont-rs and lamassu will get a new zone, which shares nothing with other vaults of the old one.',
    sharedBytes > 0 &&
      `Files outside ${quote(path)} share ${formatBytes(sharedBytes)} of this data, which moves for them too.`,
    keptBytes > 0 &&
      `${formatBytes(keptBytes)} stays as it is, since files outside ${quote(path)} share it and would lose protection.`,
    weakerLinks > 0 &&
      `Share links keep their own protection: ${weakerLinks} will survive less than the vault, until made again.`,
  ];
  return sentences.filter((it) => typeof it === 'string');
}

export function describeRecoded({ plan, movedBytes, markedStripes }: RecodeReport): string {
  const isIdle = movedBytes === 0 && plan.bytes === 0 && !plan.key && !plan.newDefault;
  return [
    isIdle ? 'There was nothing to recode.' : `Recoded ${formatBytes(movedBytes)}.`,
    markedStripes > 0 &&
      'The old copies are freed by a collection once a day has passed: WebDAV and rclone can show changes late.',
  ]
    .filter(Boolean)
    .join(' ');
}
