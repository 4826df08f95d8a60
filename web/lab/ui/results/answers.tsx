import type { ReactNode } from 'react';
import { withoutAddresses } from '../../../app/words.ts';
import type { Answer } from '../../model/answer.ts';

const QUESTIONS = [
  ['limit', 'What limits me?'],
  ['time', 'How long would 10 GB take?'],
  ['change', 'What would change that?'],
] as const;

/** `action` follows the last answer. */
export function Answers({ answer, action }: { answer: Answer; action?: ReactNode }): ReactNode {
  return (
    <div className="answers">
      {QUESTIONS.map(([key, question]) => (
        <div key={key}>
          <h3>{question}</h3>
          {answer[key].map((text, i) => (
            <p key={text} className={i === 0 ? 'answer' : undefined}>
              {withoutAddresses(text)}
            </p>
          ))}
          {key === 'change' && action}
        </div>
      ))}
    </div>
  );
}
