import { FolderPlus, FolderUp, PanelRight, Upload } from 'lucide-react';
import type { ReactNode } from 'react';
import { MenuButton } from '../list/menu-button.tsx';
import { FileButton } from '../parts/file-button.tsx';
import { IconButton } from '../parts/icon-button.tsx';
import { useStore } from '../state/store.ts';
import { Breadcrumbs } from './breadcrumbs.tsx';
import type { FolderCommands, FolderView } from './use-folder-commands.tsx';

type Props = FolderView & { commands: FolderCommands; isSearching: boolean };

export function FilesBar({ drive, folder, commands, isSearching }: Props): ReactNode {
  const showsDetails = useStore(drive.showsDetails);
  const upload = (files: File[]): void => drive.upload(files, folder);
  return (
    <div className="list-bar">
      {isSearching ? <h1>Search results</h1> : <Breadcrumbs drive={drive} folder={folder} />}
      <button type="button" className="button" title="New folder" onClick={commands.newFolder}>
        <FolderPlus size={16} />
        New folder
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
      <IconButton
        icon={PanelRight}
        size={18}
        label="Show details"
        className="icon-button details-button"
        aria-pressed={showsDetails}
        onClick={commands.toggleDetails}
      />
      <MenuButton label="Folder menu" overlays={drive.overlays} commands={commands.all} />
    </div>
  );
}
