/* Reads an open source by a schema, whatever its format. */
#ifndef EXAMPLES_TRAIN_SOURCE_ROWS_H
#define EXAMPLES_TRAIN_SOURCE_ROWS_H

#include "examples/train/columns/describe.h"
#include "examples/train/columns/labels.h"
#include "examples/train/source.h"

/* One of these three comes first, and the schema must outlive the source. The first works out its
 * columns. The second is for more training: the schema takes over the file's names and notation. */
bool source_describe(row_source *source, row_selection training, schema *meaning);
bool source_adopt(row_source *source, bool may_rename, schema *meaning);
bool source_match(row_source *source, const schema *meaning);

/* Sets source->values: the inputs, unscaled and with NaN for a gap, and after them any target. */
bool source_read_row(row_source *source, int64_t row);
bool source_read_labels(row_source *source, label_list *labels);

/* The second tells of the gaps in the rows read since the first. */
void source_forget_gaps(row_source *source);
void source_report_gaps(row_source *source);

#endif
