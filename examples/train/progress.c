#include "examples/train/progress.h"

#include "examples/common/program.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define ERASE_LINE "\033[K"

static const char full_bar[] = "##############################";
static const double redraw_seconds = 0.1;

progress_bar progress_start(bool wanted, const char *unit, int64_t number, int64_t count) {
    return (progress_bar){
        .visible = wanted && isatty(STDERR_FILENO), .unit = unit, .number = number, .count = count};
}

void progress_show(progress_bar *bar, double fraction) {
    if (!bar->visible || seconds_now() - bar->drawn_at < redraw_seconds) {
        return;
    }
    bar->drawn_at = seconds_now();
    int width = (int)sizeof full_bar - 1;
    /* The cursor goes back to the line's start, so that a message overwrites the bar. */
    fprintf(stderr, "%s %" PRId64 "/%" PRId64 " [%-*.*s] %3d%%" ERASE_LINE "\r", bar->unit,
            bar->number, bar->count, width, (int)(fraction * width), full_bar,
            (int)(100 * fraction));
}

void progress_erase(const progress_bar *bar) {
    if (bar->visible) {
        fputs(ERASE_LINE, stderr);
    }
}
