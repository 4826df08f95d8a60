import type { ReactNode } from 'react';
import { usePage } from '../shell/pages.tsx';

/** The page of an open vault that the address names. */
export function DriveView(): ReactNode {
  const { Content } = usePage();
  return Content && <Content />;
}
