/* Writes a file so that its path always holds the whole old one or the whole new one. */
#ifndef EXAMPLES_TRAIN_REPLACE_H
#define EXAMPLES_TRAIN_REPLACE_H

#include <stdbool.h>
#include <stdio.h>

typedef void (*file_writer)(FILE *out, const void *user);

/* A link is followed. A device, a pipe or /dev/stdout cannot be replaced, and is written to. */
bool replace_file(const char *path, file_writer write_content, const void *user);

#endif
