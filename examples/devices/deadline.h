/* Ends the program if the check hangs, even inside the driver, and says where it was. */
#ifndef EXAMPLES_DEVICES_DEADLINE_H
#define EXAMPLES_DEVICES_DEADLINE_H

void start_deadline(unsigned seconds);

/* Names what runs from now on. The text must be a literal. */
void enter_stage(const char *description);

#endif
