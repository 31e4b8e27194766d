#include "runtime/onnx/obstacles.h"

#include "runtime/io/printable.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* The path, the function's name and the advice need the rest of the message. */
enum { LIST_BYTES = DP_MESSAGE_BYTES - 720 };

void dp_add_obstacle(dp_obstacles *obstacles, const char *subject, const char *name,
                     const char *reason) {
    dp_obstacle added = {dp_printable(subject), dp_printable(name), .count = 1};
    (void)snprintf(added.reason, sizeof added.reason, "%s", reason);
    for (int32_t i = 0; i < obstacles->count; i++) {
        dp_obstacle *known = &obstacles->kinds[i];
        if (strcmp(known->subject.text, added.subject.text) == 0 &&
            strcmp(known->reason, added.reason) == 0) {
            known->count++;
            return;
        }
    }
    if (obstacles->count < DP_MAX_OBSTACLES) {
        obstacles->kinds[obstacles->count++] = added;
    } else {
        obstacles->unlisted++;
    }
}

/* Returns how many nodes there was no room for. Only the end of a long name tells it apart. */
static int64_t list(const dp_obstacles *obstacles, size_t name_bytes, char text[LIST_BYTES]) {
    int64_t unlisted = obstacles->unlisted;
    size_t length = 0;
    for (const dp_obstacle *at = obstacles->kinds; at < obstacles->kinds + obstacles->count; at++) {
        char others[40] = "";
        if (at->count > 1) {
            (void)snprintf(others, sizeof others, " and %" PRId64 " more", at->count - 1);
        }
        const char *name = at->first.text;
        while (strlen(name) > name_bytes || (name[0] & 0xC0) == 0x80) {
            name++;
        }
        int added = snprintf(text + length, LIST_BYTES - length, "\n  %s \"%s%s\"%s%s%s",
                             at->subject.text, name != at->first.text ? "..." : "", name, others,
                             at->reason[0] != '\0' ? ": " : "", at->reason);
        if (length + (size_t)added < LIST_BYTES) {
            length += (size_t)added;
        } else {
            text[length] = '\0';
            unlisted += at->count;
        }
    }
    return unlisted;
}

dp_status dp_report_obstacles(const dp_obstacles *obstacles, const char *advice) {
    char text[LIST_BYTES] = "";
    char rest[64] = "";
    if (obstacles->count == 0) {
        return DP_OK;
    }
    int64_t unlisted = list(obstacles, sizeof(dp_label), text);
    unlisted = unlisted > 0 ? list(obstacles, 16, text) : 0;
    if (unlisted > 0) {
        (void)snprintf(rest, sizeof rest, "\n  and %" PRId64 " more nodes", unlisted);
    }
    return DP_FAIL(DP_ERROR_UNSUPPORTED, "dpar does not support:%s%s%s%s", text, rest,
                   advice[0] != '\0' ? "\n" : "", advice);
}
