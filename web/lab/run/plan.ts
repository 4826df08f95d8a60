import * as v from 'valibot';
import { StrewError } from '../../engine/errors.ts';
import {
  type Coding,
  chooseCoding,
  LayoutError,
  MAX_PIECES,
  type SchemeId,
  schemeById,
} from '../../engine/schemes/index.ts';
import { sum } from '../../engine/util/index.ts';
import { LINK_CLASSES } from '../emulation/links.ts';
import { type LabSettings, SettingsSchema } from '../settings.ts';
import { type Measured, stepSeconds, transferSeconds } from './duration.ts';
import type { LabPlace } from './place.ts';

/** The k of the paper's layouts. */
export const SURVEY_K = [2, 4, 8, 16, 32];
const USUAL_PROVIDERS = 6;

export interface LabPlan {
  settings: LabSettings;
  codings: Coding[];
  seconds: number;
}

/** Throws, with the cause, for settings that cannot be run in this place. */
export function planLab(
  request: unknown,
  place: LabPlace | undefined,
  measured: Measured = {},
): LabPlan {
  const parsed = v.safeParse(SettingsSchema, request, { abortEarly: true });
  if (!parsed.success) throw new StrewError('invalid', parsed.issues[0].message);
  const settings = parsed.output;
  const { links, devices, schemes } = settings;
  if (links.length > 0 && !place) {
    throw new StrewError('invalid', 'Open a vault to measure links, or choose no link.');
  }
  const emulated = links.filter((id) => LINK_CLASSES[id].shape);
  if (emulated.length > 0 && !place?.shapeLink) {
    throw new StrewError(
      'invalid',
      'Links can be emulated only in try-out mode. Choose “Unshaped”.',
    );
  }
  const codings = schemes.map((id) => codingFor(id, settings, place));
  const steps = stepSeconds(settings, measured.host);
  // The unshaped link is probed whenever any is; emulated ones also need the shaper's own limit.
  const probes = Math.sign(links.length) + emulated.length + Math.sign(emulated.length);
  const seconds = sum([
    steps.surveyPart,
    settings.survey ? 2 * steps.surveyPart + schemes.length * SURVEY_K.length * steps.schemeByK : 0,
    schemes.length * sum(devices.map(steps.coding)),
    probes * steps.link,
    ...(place
      ? codings.map((coding) => transferSeconds(settings, { place, ...measured }, coding))
      : []),
  ]);
  return { settings, codings, seconds };
}

/** Coding alone needs no providers, so a layout that the settings state may then be any size. */
function codingFor(
  id: SchemeId,
  { k, r, z, links }: LabSettings,
  place: LabPlace | undefined,
): Coding {
  const sharesSecret = schemeById(id).family === 'secret-sharing';
  const request = { k: k ?? undefined, r: r ?? undefined, z: (sharesSecret && z) || undefined };
  const providers = place?.providers.length ?? USUAL_PROVIDERS;
  const isFree = links.length === 0 && (k !== null || r !== null || z !== null);
  try {
    return chooseCoding(id, request, { providers: isFree ? MAX_PIECES : providers }, place?.layout);
  } catch (error) {
    if (!(error instanceof LayoutError)) throw error;
    throw new StrewError('invalid', `${id}: ${error.message}`);
  }
}
