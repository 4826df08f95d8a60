import { ChevronRight } from 'lucide-react';
import { type ReactNode, useState } from 'react';

interface Props {
  title: string;
  hint: string;
  children: ReactNode;
}

/** Its content is rendered only while it is open, so a closed one draws no charts. */
export function Disclosure({ title, hint, children }: Props): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <details className="disclosure" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <ChevronRight size={16} />
        <strong>{title}</strong>
        <small>{hint}</small>
      </summary>
      {isOpen && children}
    </details>
  );
}
