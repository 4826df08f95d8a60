// The operations that the app's first screen does without. `loadMaintenance` gives them.

export { Collector, usageOf } from './gc/index.ts';
export {
  changePassphrase,
  discardStrayRoots,
  editProvider,
  MemberSurvey,
} from './membership/index.ts';
export { planRecode, Recode } from './recode/index.ts';
export { announceChange, ProviderChange, repairVault, verifyVault } from './repair/index.ts';
