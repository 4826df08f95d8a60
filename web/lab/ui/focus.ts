import { DEFAULT_SCHEME, type SchemeId } from '../../engine/schemes/index.ts';
import type { DeviceId } from '../emulation/devices.ts';
import type { LinkId } from '../emulation/links.ts';
import type { Streaming } from '../model/ceilings.ts';
import type { DeviceCoding, DeviceResult, LabReport, LinkResult } from '../report.ts';
import { linkName } from './words.ts';

export const STREAMING: readonly Streaming[] = ['write', 'read', 'greedy-read'];

/** What the user has picked. A report may lack any of it. */
export interface Choice {
  device?: DeviceId;
  link?: LinkId;
  scheme?: SchemeId;
  operation?: Streaming;
  /** Bandwidths as they are typed, and a class of device, to predict for. */
  up?: string;
  down?: string;
  deviceClass?: DeviceId | undefined;
}

/** The part of a report that the advice and the main charts are about. */
export interface Focus {
  report: LabReport;
  device: DeviceResult;
  speeds: DeviceCoding;
  link: LinkResult | undefined;
  operation: Streaming;
  /** Whether the link's bandwidth is the user's, or assumed. */
  isSupposed?: boolean;
}

export function measuredDevices({ devices }: LabReport): DeviceResult[] {
  return devices.filter(({ codings }) => codings.length > 0);
}

/** Real devices and links come before emulated ones. Undefined if no scheme was measured. */
export function focusOn(report: LabReport, choice: Choice): Focus | undefined {
  const device = pick(measuredDevices(report), choice.device);
  const codings = device?.codings ?? [];
  const withScheme = (id?: SchemeId) => codings.find(({ coding }) => coding.scheme === id);
  const speeds = withScheme(choice.scheme) ?? withScheme(DEFAULT_SCHEME) ?? codings[0];
  if (!device || !speeds) return undefined;
  const link = pick(report.links, choice.link);
  return { report, device, speeds, link, operation: choice.operation ?? 'write' };
}

export function linkPhrase({ link, isSupposed }: Focus): string {
  return link && !isSupposed
    ? `the measured link, “${linkName(link.id)}”`
    : 'the bandwidth set above';
}

export function isEmulated({ device, link }: Focus): boolean {
  return device.emulated || link?.emulated === true;
}

/** Where a link stands on a bandwidth axis. If it set no limit, that is at all the probe moved. */
export function bandwidthOf(link: LinkResult, operation: Streaming): number {
  const { linkMbit, totalMbit } = operation === 'write' ? link.up : link.down;
  return linkMbit ?? totalMbit;
}

function pick<Item extends { id: string; emulated: boolean }>(
  items: Item[],
  id: string | undefined,
): Item | undefined {
  return items.find((it) => it.id === id) ?? items.find((it) => !it.emulated) ?? items[0];
}
