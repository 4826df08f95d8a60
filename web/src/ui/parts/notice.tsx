import './notice.css';
import { CircleAlert, CircleCheck, Info, TriangleAlert, X } from 'lucide-react';
import type { ReactNode } from 'react';

const ICONS = { good: CircleCheck, info: Info, warn: TriangleAlert, bad: CircleAlert };

interface Props {
  tone: keyof typeof ICONS;
  title: string;
  children?: ReactNode;
  dismiss?: { label: string; onClick(): void };
}

export function Notice({ tone, title, children, dismiss }: Props): ReactNode {
  const Icon = ICONS[tone];
  return (
    <div className={`notice tone-${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
      <Icon size={18} />
      <div className="notice-body">
        <strong>{title}</strong>
        {children}
      </div>
      {dismiss && (
        <button
          type="button"
          className="icon-button"
          aria-label={dismiss.label}
          title={dismiss.label}
          onClick={dismiss.onClick}
        >
          <X size={16} />
        </button>
      )}
    </div>
  );
}
