import { FolderPlus, FolderUp, PanelRight, Upload } from 'lucide-react';
import type { ReactNode } from 'react';
import { ActionBar } from '../list/action-bar.tsx';
import { MenuButton } from '../list/menu-button.tsx';
import { FileButton } from '../parts/file-button.tsx';
import { useStore } from '../state/store.ts';
import { FILE_ACTIONS } from './actions.tsx';
import { Breadcrumbs } from './breadcrumbs.tsx';
import type { FolderCommands, FolderView } from './use-folder-commands.tsx';

type Props = FolderView & { commands: FolderCommands; isSearching: boolean };

export function FilesBar({ drive, folder, list, commands, isSearching }: Props): ReactNode {
  const showsDetails = useStore(drive.showsDetails);
  const upload = (files: File[]): void => drive.upload(files, folder);
  return (
    <div className="list-bar">
      {isSearching ? <h1>Search results</h1> : <Breadcrumbs drive={drive} folder={folder} />}
      <ActionBar drive={drive} list={list} actions={FILE_ACTIONS} />
      <button type="button" className="button" title="New folder" onClick={commands.newFolder}>
        <FolderPlus size={16} />
        <span>New folder</span>
      </button>
      <FileButton
        ref={commands.folderInput}
        icon={FolderUp}
        label="Upload folder"
        picks="folder"
        onFiles={upload}
      />
      <FileButton
        ref={commands.filesInput}
        icon={Upload}
        label="Upload files"
        picks="files"
        isPrimary
        onFiles={upload}
      />
      <button
        type="button"
        className="icon-button details-button"
        aria-label="Show details"
        title="Show details"
        aria-pressed={showsDetails}
        onClick={commands.toggleDetails}
      >
        <PanelRight size={18} />
      </button>
      <MenuButton label="Folder menu" overlays={drive.overlays} commands={commands.all} />
    </div>
  );
}
