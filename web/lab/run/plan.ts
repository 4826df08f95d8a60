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
import { DEVICE_CLASSES, type DeviceId } from '../emulation/devices.ts';
import { LINK_CLASSES } from '../emulation/links.ts';
import { type LabSettings, SettingsSchema } from '../settings.ts';
import type { LabPlace } from './place.ts';

/** The k of the paper's layouts. */
export const SURVEY_K = [2, 4, 8, 16, 32];
const USUAL_PROVIDERS = 6;

export interface LabPlan {
  settings: LabSettings;
  codings: Coding[];
  /** Roughly, on a desktop. */
  seconds: number;
}

/** Runs with transfers of a second or more also spend longer on what the model is fed. */
export function isThorough({ seconds }: LabSettings): boolean {
  return seconds >= 1;
}

/** What each kind of step roughly takes, in seconds. They only weight the progress bar. */
export function stepSeconds(settings: LabSettings) {
  const thorough = isThorough(settings);
  return {
    surveyPart: 0.8,
    schemeByK: 0.2,
    coding: (id: DeviceId) =>
      (thorough ? 1.4 : 0.5) * (DEVICE_CLASSES[id].emulation?.slowdown ?? 1),
    link: thorough ? 11 : 4,
    cell: 1.4 * settings.seconds * settings.repeats + 0.1,
  };
}

/** Throws, with the cause, for settings that cannot be run in this place. */
export function planLab(request: unknown, place: LabPlace | undefined): LabPlan {
  const parsed = v.safeParse(SettingsSchema, request, { abortEarly: true });
  if (!parsed.success) throw new StrewError('invalid', parsed.issues[0].message);
  const settings = parsed.output;
  const { links, devices, schemes, operations } = settings;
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
  const steps = stepSeconds(settings);
  // The unshaped link is probed whenever any is; emulated ones also need the shaper's own limit.
  const probes = Math.sign(links.length) + emulated.length + Math.sign(emulated.length);
  const seconds = sum([
    steps.surveyPart,
    settings.survey ? 2 * steps.surveyPart + schemes.length * SURVEY_K.length * steps.schemeByK : 0,
    schemes.length * sum(devices.map(steps.coding)),
    probes * steps.link,
    devices.length * links.length * schemes.length * operations.length * steps.cell,
  ]);
  return { settings, codings: schemes.map((id) => codingFor(id, settings, place)), seconds };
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
