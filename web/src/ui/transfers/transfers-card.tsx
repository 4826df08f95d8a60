export { TransferPanel as TransfersCard } from './transfer-panel.tsx';
