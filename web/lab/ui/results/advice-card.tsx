import './advice.css';
import { type ReactNode, useState } from 'react';
import { FailureNotice } from '../../../app/parts/failure-notice.tsx';
import { Notice } from '../../../app/parts/notice.tsx';
import { useAction } from '../../../app/state/use-action.ts';
import { useUploads } from '../../../app/transfers/uploads.ts';
import { formatFactor, lossOf } from '../../../app/words.ts';
import { describeCoding } from '../../../engine/schemes/index.ts';
import type { Option, Question } from '../../model/advice.ts';
import { answer, optionName } from '../../model/answer.ts';
import { crossoverChart } from '../exhibits/crossover.ts';
import { Exhibits } from '../exhibits/exhibit-view.tsx';
import type { Choice, Focus } from '../focus.ts';
import { basisOf } from '../question.ts';
import { Answers } from './answers.tsx';
import { WhatIf } from './what-if.tsx';

interface Props {
  focus: Focus;
  question: Question;
  choice: Choice;
  /** False for an imported result, and without a vault. */
  canApply: boolean;
  onChoose(change: Choice): void;
}

export function AdviceCard({ canApply, ...props }: Props): ReactNode {
  const { focus, question, choice } = props;
  const found = answer(question);
  if (!found) return null;
  return (
    <section className="card lab-card" aria-label="Advice">
      <small>{basisOf(focus, question, choice)}</small>
      <div aria-live="polite">
        <Answers answer={found} action={canApply && <Apply option={found.better} />} />
      </div>
      <div className="crossover">
        <WhatIf {...props} />
        <Exhibits exhibits={[crossoverChart(question, found)]} />
      </div>
    </section>
  );
}

function Apply({ option }: { option: Option | undefined }): ReactNode {
  const uploads = useUploads();
  const [applied, setApplied] = useState<string>();
  const { isBusy, error, run } = useAction();
  if (!option) return applied && <Notice tone="good" title={`New files now use ${applied}`} />;
  const { coding } = option.speeds;
  const apply = async (): Promise<void> => {
    await uploads.setCoding(coding);
    setApplied(optionName(option));
  };
  return (
    <>
      <p>
        Files would take {formatFactor(describeCoding(coding).storageFactor)} their size, and
        survive {lossOf(coding.r)}.
      </p>
      <button type="button" className="button primary" disabled={isBusy} onClick={() => run(apply)}>
        {isBusy ? 'Saving…' : 'Use for all new files'}
      </button>
      <FailureNotice title="The choice could not be saved" error={error} />
    </>
  );
}
