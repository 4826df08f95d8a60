export { nextTask, timeSlices } from '../engine/util/pace.ts';
