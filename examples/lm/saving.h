/* A saved run is a folder that transformers loads, with one more file from which dpar-lm resumes.
 * That holds all it needs, so a save that is cut short leaves a whole run, old or new. */
#ifndef EXAMPLES_LM_SAVING_H
#define EXAMPLES_LM_SAVING_H

#include "examples/lm/run.h"

/* Fills in the run's state, config and counts, and gives the saved options, which the run owns. */
bool open_saved_run(const char *folder, lm_run *run, const json_t **settings);

/* Says so if a resumed run has other tokens than it had. */
void warn_of_other_data(const lm_run *run);

/* Makes the folder, and looks for what would make a save fail or destroy its source. */
bool prepare_to_save(const lm_run *run);

/* Every process makes this call, and the leader writes. */
bool save_lm_run(const lm_run *run);

#endif
