// Share links: making, opening, repairing and revoking them.

export { cleanAppAddress, REACH_WARNINGS } from './addresses.ts';
export { describeEnforcement, parseExpiry } from './expiry.ts';
export type { LinkHost, LinkPlan } from './hosts.ts';
export { LinkCopies } from './link-copies.ts';
export {
  describeLinkPlan,
  describeLinkSurvival,
  describeLinkTrouble,
  describeNewLink,
  type Link,
  Links,
} from './links.ts';
export type { LinkProgress } from './make-link.ts';
export { openLink } from './open-link.ts';
export { pairingWarnings } from './pairing-reach.ts';
export { linkCoding, packBytesOfCopy, readLinks } from './records.ts';
export { describeRevocation, finishRevocations, type Revocation } from './revocation.ts';
export type { SharedEntry, SharedFile, SharedFiles } from './shared-files.ts';
export { linkIdOf, parseLinkUrl } from './ticket.ts';
