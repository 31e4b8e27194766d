#include "examples/train/files/bytes.h"

#include "examples/common/program.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

/* A plain file is mapped, so it takes no memory of its own. Gzipped files and pipes do. */
#define MAX_STREAMED_GIB 4

static bool stream_is_sound(const char *path, gzFile stream) {
    int code = Z_OK;
    gzerror(stream, &code);
    switch (code) {
    case Z_OK:
        return true;
    case Z_ERRNO:
    case Z_MEM_ERROR:
        return FAIL("%s: cannot be read: %s", path, strerror(errno));
    case Z_BUF_ERROR:
        return FAIL("%s: the gzip data is cut short", path);
    default:
        return FAIL("%s: the gzip data is damaged", path);
    }
}

static bool read_stream(gzFile stream, file_bytes *file) {
    for (size_t capacity = 1 << 16;; capacity *= 2) {
        char *grown = realloc(file->buffer, capacity);
        if (!grown) {
            return FAIL("%s: out of memory for %zu bytes", file->path, capacity);
        }
        file->buffer = grown;
        file->data = grown;
        file->size += gzfread(grown + file->size, 1, capacity - file->size, stream);
        if (file->size < capacity) {
            return stream_is_sound(file->path, stream);
        }
        if (capacity >> 30 >= MAX_STREAMED_GIB) {
            return FAIL("%s: a gzipped file or a pipe must hold less than the limit of %d GiB",
                        file->path, MAX_STREAMED_GIB);
        }
    }
}

static bool map_if_plain(int descriptor, size_t size, file_bytes *file) {
    char magic[2];
    if (pread(descriptor, magic, 2, 0) != 2 || memcmp(magic, "\x1f\x8b", 2) == 0) {
        return false;
    }
    void *mapping = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (mapping == MAP_FAILED) {
        return false;
    }
    file->mapping = mapping;
    file->data = mapping;
    file->size = size;
    return true;
}

bool bytes_load(const char *path, file_bytes *file) {
    *file = (file_bytes){.path = path, .data = ""};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    gzFile stream = descriptor < 0 ? NULL : gzdopen(descriptor, "rb");
    if (!stream) {
        return FAIL("%s: %s", path, strerror(errno));
    }
    struct stat status;
    bool regular = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
    bool loaded = (regular && map_if_plain(descriptor, (size_t)status.st_size, file)) ||
                  read_stream(stream, file);
    gzclose(stream);
    return loaded;
}

void bytes_free(file_bytes *file) {
    if (file->mapping) {
        munmap(file->mapping, file->size);
    }
    free(file->buffer);
}

bool bytes_start_with(const file_bytes *file, const char *prefix, size_t length) {
    return file->size >= length && memcmp(file->data, prefix, length) == 0;
}
