import { FolderPlus, FolderUp, PanelRight, Upload } from 'lucide-react';
import type { ReactNode } from 'react';
import { MenuButton } from '../list/menu-button.tsx';
import { FileButton } from '../parts/file-button.tsx';
import { IconButton } from '../parts/icon-button.tsx';
import { ViewSwitch } from '../photos/view-switch.tsx';
import { linkToFolder } from '../state/address.ts';
import { useStore } from '../state/store.ts';
import { useUploads } from '../transfers/uploads.ts';
import { Breadcrumbs } from './breadcrumbs.tsx';
import { useFilesView } from './files-view.ts';
import type { FolderCommands } from './use-folder-commands.tsx';

interface Props {
  folder: string;
  commands: FolderCommands;
  isSearching: boolean;
}

export function FilesBar({ folder, commands, isSearching }: Props): ReactNode {
  const uploads = useUploads();
  const filesView = useFilesView();
  const showsDetails = useStore(filesView.showsDetails);
  const upload = (files: File[]): void => {
    filesView.leaveSearch();
    uploads.start(files, folder);
  };
  return (
    <div className="list-bar">
      {isSearching ? (
        <h1>Search results</h1>
      ) : (
        <Breadcrumbs folder={folder} linkTo={linkToFolder} />
      )}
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
      <ViewSwitch />
      <IconButton
        icon={PanelRight}
        size={18}
        label="Show details"
        className="icon-button details-button"
        aria-pressed={showsDetails}
        onClick={commands.toggleDetails}
      />
      <MenuButton label="Folder menu" commands={commands.all} />
    </div>
  );
}
