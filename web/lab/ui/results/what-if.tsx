import { type ReactNode, useId } from 'react';
import { ambiguityOf } from '../../../app/parse-number.ts';
import { at } from '../../../engine/util/index.ts';
import { DEVICE_CLASSES, type DeviceId } from '../../emulation/devices.ts';
import type { Question } from '../../model/advice.ts';
import { bandwidthOf, type Choice, type Focus } from '../focus.ts';
import { BANDWIDTH_MBIT, rateIn } from '../question.ts';
import { formatNumber } from '../words.ts';

const RATES = [1, 10, 100, 1000].flatMap((it) => [1, 2, 3, 5].map((step) => step * it)).concat(1e4);
const SLOWEST_FIRST: DeviceId[] = ['low-end-phone', 'phone', 'laptop', 'this-device', 'desktop'];

interface Props {
  /** As it was measured. */
  focus: Focus;
  question: Question;
  choice: Choice;
  onChoose(change: Choice): void;
}

export function WhatIf(props: Props): ReactNode {
  const { focus, question, choice, onChoose } = props;
  const id = useId();
  const classes = SLOWEST_FIRST.filter((it) => it !== 'this-device' || !focus.device.emulated);
  const name = className(question.device.id);
  const isChanged = Boolean(choice.up || choice.down || choice.deviceClass);
  return (
    <fieldset className="what-if">
      <legend>What if…</legend>
      <Bandwidth {...props} side="up" label="Upload" />
      <Bandwidth {...props} side="down" label="Download" />
      <div className="slider">
        <label htmlFor={id}>Device</label>
        <span>{name}</span>
        <input
          id={id}
          type="range"
          max={classes.length - 1}
          value={classes.indexOf(question.device.id)}
          aria-valuetext={name}
          onChange={({ target }) => onChoose({ deviceClass: at(classes, target.valueAsNumber) })}
        />
      </div>
      <button
        type="button"
        className="button small"
        disabled={!isChanged}
        onClick={() => onChoose({ up: '', down: '', deviceClass: undefined })}
      >
        Back to what was measured
      </button>
    </fieldset>
  );
}

function Bandwidth(props: Props & { side: 'up' | 'down'; label: string }): ReactNode {
  const { focus, question, choice, onChoose, side, label } = props;
  const id = useId();
  const typed = choice[side] ?? '';
  const mbit = bandwidthOf(question.link, side === 'up' ? 'write' : 'read');
  const distances = RATES.map((rate) => Math.abs(Math.log(rate / mbit)));
  const isWrong = typed.trim() !== '' && rateIn(typed) === undefined;
  const bounds = `${BANDWIDTH_MBIT.least} to ${BANDWIDTH_MBIT.most}`;
  return (
    <div className="slider field">
      <label htmlFor={id}>{label} (Mbit/s)</label>
      <input
        id={id}
        inputMode="decimal"
        autoComplete="off"
        placeholder={`${formatNumber(mbit)}, ${focus.link ? 'measured' : 'assumed'}`}
        aria-invalid={isWrong}
        value={typed}
        onChange={({ target }) => onChoose({ [side]: target.value })}
      />
      <input
        type="range"
        max={RATES.length - 1}
        value={distances.indexOf(Math.min(...distances))}
        aria-label={`${label} bandwidth`}
        aria-valuetext={`${formatNumber(mbit)} Mbit/s`}
        onChange={({ target }) => onChoose({ [side]: String(at(RATES, target.valueAsNumber)) })}
      />
      {isWrong && (
        <small className="text-bad" role="alert">
          {ambiguityOf(typed) ?? `Type a number from ${bounds}.`}
        </small>
      )}
    </div>
  );
}

function className(id: DeviceId): string {
  const { label, emulation } = DEVICE_CLASSES[id];
  if (!emulation) return label;
  const { slowdown, workers } = emulation;
  return `${label}: ${slowdown > 1 ? `${slowdown}× slower than this` : `${workers} cores like these`}`;
}
