// Takes stored data, the key's shares and the catalog to another k, r or scheme.

export { describeRecoded, describeRecodePlan } from './describe.ts';
export { planRecode, type RecodePlan } from './plan.ts';
export { Recode, type RecodeOptions, type RecodeReport } from './recode.ts';
export type { RecodeRequest } from './target.ts';
