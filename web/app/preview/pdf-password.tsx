import { Lock } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Message } from './message.tsx';
import type { PasswordAsk } from './pdf-document.ts';

export function PdfPassword({ wasWrong, answer }: PasswordAsk): ReactNode {
  const [password, setPassword] = useState('');
  return (
    <Message icon={Lock} title="This PDF has a password of its own">
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          answer(password);
        }}
      >
        <label className="field">
          Password of the PDF
          <input
            type="password"
            autoComplete="off"
            aria-invalid={wasWrong}
            value={password}
            onChange={({ target }) => setPassword(target.value)}
          />
        </label>
        {wasWrong && (
          <p className="text-bad" role="alert">
            That is not its password.
          </p>
        )}
        <button type="submit" className="button primary">
          Open
        </button>
      </form>
    </Message>
  );
}
