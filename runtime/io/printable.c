#include "runtime/io/printable.h"

#include <stdio.h>
#include <string.h>

dp_label dp_printable(const char *text) {
    enum { CONTINUATION_MASK = 0xC0, CONTINUATION = 0x80 };
    dp_label label = {{0}};
    size_t length = strnlen(text, sizeof label.text - sizeof "...");
    while (length > 0 && (text[length] & CONTINUATION_MASK) == CONTINUATION) {
        length--;
    }
    (void)snprintf(label.text, sizeof label.text, "%.*s%s", (int)length, text,
                   text[length] != '\0' ? "..." : "");
    for (size_t i = 0; i < length; i++) {
        if ((unsigned char)text[i] < ' ' || text[i] == '\x7f') {
            label.text[i] = '?';
        }
    }
    return label;
}
