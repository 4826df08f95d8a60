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
  return (
    <a href={useLinkWith('view', page.view)} aria-current={isCurrent ? 'page' : undefined}>
      <page.icon size={18} />
      {page.title}
    </a>
  );
}
