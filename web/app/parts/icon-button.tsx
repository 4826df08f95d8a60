import type { LucideIcon } from 'lucide-react';
import type { ButtonHTMLAttributes, MouseEventHandler, ReactNode } from 'react';

interface Props extends ButtonHTMLAttributes<HTMLButtonElement> {
  icon: LucideIcon;
  size?: number;
  label: string;
  /** Without one the button is off, but can keep the focus. */
  onClick: MouseEventHandler<HTMLButtonElement> | undefined;
}

export function IconButton({ icon: Icon, size = 16, label, ...attributes }: Props): ReactNode {
  return (
    <button
      type="button"
      className="icon-button"
      aria-label={label}
      title={label}
      aria-disabled={attributes.onClick ? undefined : true}
      {...attributes}
    >
      <Icon size={size} />
    </button>
  );
}
