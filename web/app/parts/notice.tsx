import './notice.css';
import { CircleAlert, CircleCheck, Info, TriangleAlert, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { IconButton } from './icon-button.tsx';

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
      {dismiss && <IconButton icon={X} {...dismiss} />}
    </div>
  );
}
