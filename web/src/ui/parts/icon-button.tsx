import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';

interface Props {
  icon: LucideIcon;
  label: string;
  /** Without one the button is off, but can keep the focus. */
  onClick: (() => void) | undefined;
}

export function IconButton({ icon: Icon, label, onClick }: Props): ReactNode {
  return (
    <button
      type="button"
      className="icon-button"
      aria-label={label}
      title={label}
      aria-disabled={onClick ? undefined : true}
      onClick={onClick}
    >
      <Icon size={16} />
    </button>
  );
}
