import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';

interface Props {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
}

/** Stands where the file would be shown. */
export function Message({ icon: Icon, title, children }: Props): ReactNode {
  return (
    <div className="preview-message">
      <span className="emblem">
        <Icon size={26} />
      </span>
      <strong role="status">{title}</strong>
      {children}
    </div>
  );
}
