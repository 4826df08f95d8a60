import { ProviderError, StrewError } from '../errors.ts';
import { hashOf, type ObjectName, splitName } from '../format/names.ts';
import type { TrackedProvider } from '../providers/tracked.ts';
import { decodeRoot, type Root } from './root.ts';

/** A provider has one root, or two while a generation is being replaced. */
const MAX_ROOTS = 16;

/** The roots at one provider. None of them is authenticated yet. */
export interface RootSurvey {
  provider: TrackedProvider;
  names: ObjectName[];
  roots: Root[];
  /** Why the other names gave no root. */
  rejections: StrewError[];
}

/** Throws when the provider cannot be reached, which is not the same as having no root. */
export async function surveyRoots(provider: TrackedProvider): Promise<RootSurvey> {
  const names = await provider.listAll('roots');
  const survey: RootSurvey = { provider, names, roots: [], rejections: [] };
  for (const name of names.slice(0, MAX_ROOTS)) {
    try {
      const bytes = await provider.getWhole(name);
      if ((await hashOf(bytes)) !== splitName(name).hash) {
        throw new StrewError('damaged', 'it does not match its name');
      }
      survey.roots.push(decodeRoot(bytes));
    } catch (error) {
      const isUnreachable = error instanceof ProviderError && error.fault !== 'absent';
      if (isUnreachable || !(error instanceof StrewError)) throw error;
      survey.rejections.push(error);
    }
  }
  return survey;
}
