import type { ReactNode } from 'react';
import { usePage } from '../shell/pages.tsx';
import type { Drive } from './vault-watch.ts';

/** The page of an open vault that the address names. */
export function DriveView({ drive }: { drive: Drive }): ReactNode {
  const { Content } = usePage();
  return Content && <Content drive={drive} />;
}
