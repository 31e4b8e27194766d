/* A small problem as IDX files: 4 by 3 images in three classes, each class bright in one column. */
#ifndef DPAR_TESTS_PROGRAMS_IDX_FIXTURE_H
#define DPAR_TESTS_PROGRAMS_IDX_FIXTURE_H

enum { FIXTURE_TRAIN_ROWS = 100, FIXTURE_TEST_ROWS = 31 };

/* Writes the four files, not gzipped, into a new folder in the scratch folder. */
void write_idx_folder(const char *name);

/* The same numbers as the trainer reads from those, with fp32 images and 32-bit labels. */
void write_wide_idx_folder(const char *name);

/* The same problem in images of 4 by 4. */
void write_square_idx_folder(const char *name);

#endif
