import { ChevronRight } from 'lucide-react';
import { type ReactNode, useEffect, useRef } from 'react';
import { linkWith } from '../state/address.ts';

export function Breadcrumbs({ folder }: { folder: string }): ReactNode {
  const names = folder === '' ? [] : folder.split('/');
  const above = names.map((_, depth) => ({
    name: names[depth - 1] ?? 'All files',
    path: names.slice(0, depth).join('/'),
  }));
  const heading = useRef<HTMLHeadingElement>(null);
  const shownFolder = useRef(folder);
  useEffect(() => {
    // The link that was followed is gone, and the keyboard's place with it.
    if (shownFolder.current !== folder) heading.current?.focus();
    shownFolder.current = folder;
  }, [folder]);
  return (
    <nav className="breadcrumbs" aria-label="Breadcrumbs">
      {above.map(({ name, path }) => (
        <span key={path}>
          <a href={linkWith('folder', path)}>
            <bdi>{name}</bdi>
          </a>
          <ChevronRight size={16} />
        </span>
      ))}
      <h1 ref={heading} tabIndex={-1}>
        <bdi>{names.at(-1) ?? 'All files'}</bdi>
      </h1>
    </nav>
  );
}
