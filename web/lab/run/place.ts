import type { ProviderConfig } from '../../engine/providers/index.ts';
import type { Layout, LayoutLimits } from '../../engine/schemes/index.ts';
import type { LinkShape } from '../../platform/try-out.ts';

/** The providers that the lab may use. It stores only random packs there, and deletes them. */
export interface LabPlace {
  vaultId: string;
  /** Whether all the providers have addresses on this computer. */
  isLocal: boolean;
  providers: readonly ProviderConfig[];
  limits: LayoutLimits;
  /** The vault's own k and r, for settings that leave the layout open. */
  layout: Partial<Layout>;
  /** Only in try-out mode. Sets the emulated link, and gives the providers' addresses behind it. */
  shapeLink: ((shape: LinkShape) => Promise<ProviderConfig[]>) | undefined;
}
