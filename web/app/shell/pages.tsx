import {
  FlaskConical,
  Folder,
  HardDrive,
  HeartPulse,
  History,
  Link2,
  type LucideIcon,
  Settings,
  Trash2,
} from 'lucide-react';
import { type ComponentType, lazy } from 'react';
import { FilesPage } from '../files/files-page.tsx';
import { useAddressPart } from '../state/address.ts';

export interface Page {
  /** In the address. */
  view: string;
  title: string;
  icon: LucideIcon;
  /** The lab has none: it works without a vault, so `App` shows it. */
  Content?: ComponentType;
}

const FILES: Page = { view: '', title: 'Files', icon: Folder, Content: FilesPage };
export const LAB: Page = { view: 'lab', title: 'Lab', icon: FlaskConical };

/** In the order of the sidebar. All but the first load on demand. */
export const PAGES: Page[] = [
  FILES,
  {
    view: 'links',
    title: 'Shared links',
    icon: Link2,
    Content: lazy(async () => ({ default: (await import('../links/links-page.tsx')).LinksPage })),
  },
  {
    view: 'trash',
    title: 'Trash',
    icon: Trash2,
    Content: lazy(async () => ({ default: (await import('../trash/trash-page.tsx')).TrashPage })),
  },
  {
    view: 'history',
    title: 'History',
    icon: History,
    Content: lazy(async () => ({
      default: (await import('../history/history-page.tsx')).HistoryPage,
    })),
  },
  {
    view: 'storage',
    title: 'Storage',
    icon: HardDrive,
    Content: lazy(async () => ({
      default: (await import('../storage/storage-page.tsx')).StoragePage,
    })),
  },
  {
    view: 'health',
    title: 'Health',
    icon: HeartPulse,
    Content: lazy(async () => ({
      default: (await import('../health/health-view.tsx')).HealthView,
    })),
  },
  LAB,
  {
    view: 'settings',
    title: 'Settings',
    icon: Settings,
    Content: lazy(async () => ({
      default: (await import('../settings/settings-page.tsx')).SettingsPage,
    })),
  },
];

export const PAGES_WITHOUT_VAULT = [FILES, LAB];

/** An address that names no page leads to the files. */
export function usePage(): Page {
  const view = useAddressPart('view');
  return PAGES.find((page) => page.view === view) ?? FILES;
}
