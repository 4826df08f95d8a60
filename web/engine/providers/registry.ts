import { FOLDER_TYPE } from './folder.ts';
import { NODE_TYPE } from './node.ts';
import { RCLONE_TYPE } from './rclone.ts';
import { S3_TYPE } from './s3/type.ts';
import { WEBDAV_TYPE } from './webdav/type.ts';

/** Every type that a providers file may name. */
export const PROVIDER_TYPES = [NODE_TYPE, S3_TYPE, FOLDER_TYPE, WEBDAV_TYPE, RCLONE_TYPE] as const;
