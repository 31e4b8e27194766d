#include "examples/train/files/table.h"

#include "examples/common/program.h"

#include <inttypes.h>
#include <string.h>

void table_free(table *content) {
    dataset_free(&content->data);
    names_free(&content->scheme.feature_names);
    names_free(&content->spellings);
}

bool size_allowed(const char *path, int64_t rows, int64_t columns) {
    if (columns > MAX_COLUMNS) {
        return FAIL("%s: a row has more than the limit of %d values", path, MAX_COLUMNS);
    }
    return rows <= MAX_VALUES / columns ||
           FAIL("%s: it has more than the limit of %" PRId64 " values", path, MAX_VALUES);
}

void mention_label(const table *content, int64_t origin, const char *spelling, const char *remark) {
    name_text shown = excerpt(spelling, strlen(spelling));
    if (content->label_column > 0) {
        complain("%s: line %" PRId64 ", column %" PRId64 ": the label '%s' %s",
                 content->label_file.text, origin, content->label_column, shown.text, remark);
    } else {
        complain("%s: row %" PRId64 ": the label '%s' %s", content->label_file.text, origin,
                 shown.text, remark);
    }
}

bool refuse_label(const table *content, int64_t origin, const char *spelling, const char *fault) {
    mention_label(content, origin, spelling, fault);
    return false;
}

bool set_label(table *content, int64_t row, const char *spelling, int64_t origin) {
    const name_entry *known = names_find(&content->spellings, spelling);
    content->data.targets[row].label = (int32_t)(known ? known->index : content->spellings.count);
    if (known) {
        return true;
    }
    if (spelling[0] == '\0' || strlen(spelling) > MAX_NAME_BYTES) {
        return refuse_label(content, origin, spelling, "must have 1 to 255 bytes");
    }
    if (content->spellings.count == MAX_CLASSES) {
        return refuse_label(
            content, origin, spelling,
            "is past the limit of 65536 classes; to fit a number, use --regression");
    }
    return names_append(&content->spellings, spelling, origin);
}
