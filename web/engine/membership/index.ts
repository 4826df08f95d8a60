// The vault’s key, its roots, the recovery kit, and who its providers are.

export { newProviderId, rootsOf, secretOf, shareAfresh } from './generation.ts';
export {
  deriveKeys,
  importSealingKey,
  seal,
  sign,
  unseal,
  VAULT_KEY_BYTES,
  type VaultKeys,
} from './keys.ts';
export { isSealedKit, KitSeal } from './kit-seal.ts';
export { adoptKit } from './kit-update.ts';
export { MemberSurvey, NOT_IN_PROVIDERS_FILE, problemOfSlot, type Slot } from './member-survey.ts';
export { Membership } from './membership.ts';
export { checkNewProvider, type NewProvider } from './new-provider.ts';
export { KitInDoubtError, type OutdatedKit } from './outdated-kit.ts';
export {
  acceptPairing,
  checkPairingLink,
  MAX_QR_LENGTH,
  offerPairing,
  PAIRING_MINUTES,
  type Paired,
  type Pairing,
} from './pairing.ts';
export {
  changePassphrase,
  confirmPassphrase,
  describeUnchanged,
} from './passphrase-change.ts';
export {
  type EditReport,
  editLockedProvider,
  editProvider,
  entryCalled,
  FailedProbeError,
  type ProviderEdit,
} from './provider-edit.ts';
export {
  addressTag,
  byGeneration,
  MAX_RETIRED,
  membersOf,
  spareProviderIds,
  stretchingSchema,
  type VaultConfig,
} from './root.ts';
export {
  CHANGING_THE_VAULT,
  describeOldRoots,
  describeSplit,
  publishGeneration,
  repairRoots,
} from './root-repair.ts';
export { type RootSurvey, readRoots, surveyRoots } from './root-survey.ts';
export { Session, type SessionOptions, STRAGGLER_GRACE_MS } from './session.ts';
export {
  type DiscardedRoots,
  describeStrayRoots,
  discardStrayRoots,
  requireUndisputed,
} from './stray-roots.ts';
export { TextSeal } from './text-seal.ts';
export {
  classifyRoots,
  clearMarkers,
  type ExistingRoots,
  holdsUnfinishedVault,
  isMarkedUnfinished,
  markUnfinished,
} from './unfinished.ts';
export { type Credentials, hasEnoughRoots, type Unlocked, unlock } from './unlock.ts';
export { describeSecret, newStretching, protectKey } from './vault-secret.ts';
