import { ProviderError, StrewError } from '../errors.ts';
import { hashOf, type ObjectName, splitName } from '../format/index.ts';
import type { TrackedProvider } from '../providers/index.ts';
import { decodeRoot, type Root } from './root.ts';

export interface NamedRoot extends Root {
  name: ObjectName;
}

/** The roots at one provider. None of them is authenticated yet. */
export interface RootSurvey {
  provider: TrackedProvider;
  names: ObjectName[];
  roots: NamedRoot[];
  /** Why the other names gave no root. */
  rejections: { name: ObjectName; error: StrewError }[];
}

/** Throws when the provider cannot be reached, which is not the same as having no root. */
export async function surveyRoots(provider: TrackedProvider): Promise<RootSurvey> {
  return readRoots(provider, await provider.listAll('roots'));
}

export async function readRoots(
  provider: TrackedProvider,
  names: ObjectName[],
): Promise<RootSurvey> {
  const survey: RootSurvey = { provider, names, roots: [], rejections: [] };
  // All of them, or a device that may only append could hide the real one behind others.
  for (const name of names) {
    try {
      const bytes = await provider.getWhole(name);
      if ((await hashOf(bytes)) !== splitName(name).hash) {
        throw new StrewError('damaged', 'it does not match its name');
      }
      survey.roots.push({ ...decodeRoot(bytes), name });
    } catch (error) {
      const isUnreachable = error instanceof ProviderError && error.fault !== 'absent';
      if (isUnreachable || !(error instanceof StrewError)) throw error;
      // One that went between the listing and the read was deleted by a change, and is no damage.
      if (!(error instanceof ProviderError)) survey.rejections.push({ name, error });
    }
  }
  return survey;
}
