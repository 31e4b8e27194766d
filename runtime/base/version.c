#include <dpar/status.h>

#define STRINGIFY(text) #text
#define VERSION_TEXT(major, minor, patch) STRINGIFY(major) "." STRINGIFY(minor) "." STRINGIFY(patch)

const char *dp_version(void) {
    return VERSION_TEXT(DP_VERSION_MAJOR, DP_VERSION_MINOR, DP_VERSION_PATCH);
}
