import type { LucideIcon } from 'lucide-react';
import { type ReactNode, useLayoutEffect, useRef } from 'react';
import { stageOf } from './viewer.ts';

interface Props {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
}

/** Stands where the file would be shown. */
export function Message({ icon: Icon, title, children }: Props): ReactNode {
  const message = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = message.current;
    // Keeps the focus in the preview when the pressed button goes, so that its keys still work.
    return () => {
      if (element?.matches(':focus-within')) stageOf(element).focus();
    };
  }, []);
  return (
    <div ref={message} className="preview-message">
      <span className="emblem">
        <Icon size={26} />
      </span>
      <strong role="status">{title}</strong>
      {children}
    </div>
  );
}
