import type { ReactNode } from 'react';
import { useLinkWith } from '../state/address.ts';
import { type Page, usePage } from './pages.tsx';

export function ViewLinks({ pages }: { pages: Page[] }): ReactNode {
  const page = usePage();
  const current = pages.includes(page) ? page : pages[0];
  return (
    <nav className="view-links" aria-label="Views">
      {pages.map((it) => (
        <ViewLink key={it.view} page={it} isCurrent={it === current} />
      ))}
    </nav>
  );
}

function ViewLink({ page, isCurrent }: { page: Page; isCurrent: boolean }): ReactNode {
  // From another page, "Files" leads back to the last folder. From a folder, it leads to the top.
  const link = useLinkWith(isCurrent && page.view === '' ? 'folder' : 'view', page.view);
  return (
    <a href={link} aria-current={isCurrent ? 'page' : undefined}>
      <page.icon size={18} />
      {page.title}
    </a>
  );
}
