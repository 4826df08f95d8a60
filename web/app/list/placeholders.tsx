import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';

interface Props {
  icon: LucideIcon;
  title: ReactNode;
  takesDrops?: boolean;
  children: ReactNode;
}

export function EmptyList({ icon: Icon, title, takesDrops, children }: Props): ReactNode {
  return (
    <div className={takesDrops ? 'empty-list takes-drops' : 'empty-list'}>
      <span className="emblem">
        <Icon size={26} />
      </span>
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function LoadingList({ text }: { text: string }): ReactNode {
  return (
    <div className="loading-list" role="status">
      <span className="unseen">{text}</span>
    </div>
  );
}
