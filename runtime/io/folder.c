#include "runtime/io/folder.h"

#include "runtime/base/memory.h"
#include "runtime/io/file.h"
#include "runtime/io/printable.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* In order of preference, which for the first two is that of transformers. */
static const char *const forms[] = {"model.safetensors", "model.safetensors.index.json",
                                    "*.safetensors.index.json", "*.safetensors"};

typedef struct candidates {
    size_t form;
    char first[sizeof((struct dirent){0}.d_name)];
    dp_label second; /* of the same form */
    bool has_pickles;
} candidates;

static void consider(candidates *best, const char *name) {
    size_t form = 0;
    while (form < DP_LENGTH(forms) && fnmatch(forms[form], name, FNM_PERIOD) != 0) {
        form++;
    }
    if (form < best->form) {
        best->form = form;
        best->second.text[0] = '\0';
        (void)snprintf(best->first, sizeof best->first, "%s", name);
    } else if (form == best->form && form < DP_LENGTH(forms)) {
        best->second = dp_printable(name);
    }
    best->has_pickles |= fnmatch("pytorch_model*.bin", name, 0) == 0;
}

dp_status dp_locate_checkpoint(const char *path, char **found) {
    struct stat facts;
    if (stat(path, &facts) != 0 || !S_ISDIR(facts.st_mode)) {
        return dp_copy_text(path, found);
    }
    DIR *listing = opendir(path);
    if (listing == NULL) {
        return dp_file_refused("list it");
    }
    candidates best = {.form = DP_LENGTH(forms)};
    for (const struct dirent *entry = readdir(listing); entry != NULL; entry = readdir(listing)) {
        consider(&best, entry->d_name);
    }
    closedir(listing);
    if (best.form == DP_LENGTH(forms)) {
        return DP_FAIL(DP_ERROR_FILE, "it is a directory with no safetensors file or index%s",
                       best.has_pickles ? "; its .bin files are the work of torch.save, which "
                                          "safetensors.torch.save_file must replace"
                                        : "");
    }
    if (best.second.text[0] != '\0') {
        return DP_FAIL(DP_ERROR_FILE,
                       "it is a directory with both \"%s\" and \"%s\": name one file, or for "
                       "shards their index",
                       dp_printable(best.first).text, best.second.text);
    }
    size_t bytes = strlen(path) + strlen(best.first) + 2;
    DP_NEW(*found, bytes);
    (void)snprintf(*found, bytes, "%s%s%s", path, path[strlen(path) - 1] == '/' ? "" : "/",
                   best.first);
    return DP_OK;
}
