/* A file's content in memory, unpacked if it is gzipped. */
#ifndef EXAMPLES_TRAIN_FILES_BYTES_H
#define EXAMPLES_TRAIN_FILES_BYTES_H

#include <stdbool.h>
#include <stddef.h>

typedef struct file_bytes {
    const char *path; /* for messages */
    const char *data;
    size_t size;
    void *mapping; /* what to release: at most one of these two */
    char *buffer;
} file_bytes;

/* Call bytes_free also after a failure. */
bool bytes_load(const char *path, file_bytes *file);
void bytes_free(file_bytes *file);

bool bytes_start_with(const file_bytes *file, const char *prefix, size_t length);

#endif
