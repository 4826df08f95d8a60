import './screen.css';
import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';

interface Props {
  icon: LucideIcon;
  title: string;
  children: ReactNode;
}

/** One card in the middle of the page, for when there is one thing to do. */
export function Screen({ icon: Icon, title, children }: Props): ReactNode {
  return (
    <div className="screen card">
      <span className="emblem">
        <Icon size={24} />
      </span>
      <h1>{title}</h1>
      {children}
    </div>
  );
}
