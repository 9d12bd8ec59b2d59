/*
 * Copies of an agent's files, in STORE/sessions/ID/kept/. docs/journal.md has the format.
 *
 *   DIGEST.zst    a segment: one zstd frame, named by the sfs_digest() of the bytes it unpacks to
 *   DIGEST.json   a manifest, named by the sfs_digest() of itself: how one snapshot of the files
 *                 is made from the snapshot before it and from segments
 *
 * 1. No file is ever changed or removed, except by a purge, which removes the whole directory.
 * 2. Two files of one name mean the same, so two copies of the directory merge by plain union.
 *    Any other name, such as .sesfs-*.tmp, is unfinished and no part of it.
 * 3. A snapshot counts once the journal's register session/kept names its manifest. Files are
 *    written under the journal's lock and synced before that entry; whoever copies a session
 *    likewise copies this directory before the journal.
 */
#ifndef SFS_SESSION_KEPT_H
#define SFS_SESSION_KEPT_H

#include "core/formats/format.h"

#define SFS_KEPT_NAME "kept"

#endif
