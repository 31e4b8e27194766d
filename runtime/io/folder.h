/* Finding the checkpoint in a model's folder. */
#ifndef DP_IO_FOLDER_H
#define DP_IO_FOLDER_H

#include "runtime/base/error.h"

/* The path itself or, for a folder, that of its weights or their index. The caller frees it. */
dp_status dp_locate_checkpoint(const char *path, char **found);

#endif
