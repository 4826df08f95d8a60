import {
  goTo,
  linkWith,
  readAddressPart,
  replaceAddress,
  useAddressPart,
} from '../state/address.ts';
import { recall, remember } from '../state/remembered.ts';

export const VIEW_MODES = ['list', 'grid', 'timeline'] as const;
export type ViewMode = (typeof VIEW_MODES)[number];

const modeNamed = (name: string | undefined): ViewMode | undefined =>
  VIEW_MODES.find((mode) => mode === name);

/** Read once, so that Back to an address without a mode shows what it showed before. */
const MODE_AT_START = modeNamed(recall('view-mode')) ?? 'list';

/** How the files are laid out: as the address says, or as this device last chose. */
export function useViewMode(): ViewMode {
  return modeNamed(useAddressPart('mode')) ?? MODE_AT_START;
}

export function chooseViewMode(mode: ViewMode): void {
  remember('view-mode', mode, 'device');
  // After a reload, an address without a mode would show the new one, and Back would do nothing.
  if (!readAddressPart('mode')) replaceAddress(linkWith('mode', MODE_AT_START));
  goTo(linkWith('mode', mode));
}
