import { ChevronRight, Ellipsis, Folder } from 'lucide-react';
import { type ReactNode, useEffect, useRef } from 'react';
import { MenuButton } from '../list/menu-button.tsx';
import { nameOfFolder, trailTo } from './places.ts';

interface Props {
  folder: string;
  linkTo(folder: string): string;
}

/** Deep down, the top folder and the nearest are links, and those between are in a menu. */
export function Breadcrumbs({ folder, linkTo }: Props): ReactNode {
  const [top, ...between] = trailTo(folder).slice(0, -1);
  const nearest = between.splice(between.length > 2 ? -1 : 0);
  const heading = useRef<HTMLHeadingElement>(null);
  const shownFolder = useRef(folder);
  useEffect(() => {
    // The link that had the focus is gone, so the heading takes the focus.
    if (shownFolder.current !== folder) heading.current?.focus();
    shownFolder.current = folder;
  }, [folder]);
  const crumb = (path: string): ReactNode => (
    <span key={path} className="crumb">
      <a href={linkTo(path)} title={nameOfFolder(path)} data-folder={path} draggable={false}>
        <bdi>{nameOfFolder(path)}</bdi>
      </a>
      <ChevronRight size={16} />
    </span>
  );
  return (
    <nav className="breadcrumbs" aria-label="Breadcrumbs">
      {top !== undefined && crumb(top)}
      {between.length > 0 && (
        <span className="crumb">
          <MenuButton
            label="Folders between"
            icon={Ellipsis}
            commands={between.map((path) => ({
              label: nameOfFolder(path),
              icon: Folder,
              run: () => location.assign(linkTo(path)),
            }))}
          />
          <ChevronRight size={16} />
        </span>
      )}
      {nearest.map(crumb)}
      <h1 ref={heading} tabIndex={-1}>
        <bdi>{nameOfFolder(folder)}</bdi>
      </h1>
    </nav>
  );
}
