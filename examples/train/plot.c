#include "examples/train/plot.h"

#include "examples/train/files/text.h"
#include "examples/train/replace.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { PANEL_WIDTH = 420, HEIGHT = 340, LEFT = 65, RIGHT = 400, TOP = 85, BOTTOM = 290 };
enum { CLASSES_SHOWN = 5, MOST_MARKED_EPOCHS = 50 };

/* Its ticks are the multiples of `step` from `first` to `last` times it. */
typedef struct axis {
    double step;
    int64_t first;
    int64_t last;
} axis;

typedef double (*curve)(const epoch_result *epoch);

static double loss_of(const epoch_result *epoch) {
    return epoch->loss;
}

static double error_of(const epoch_result *epoch) {
    return epoch->test_score;
}

static double percent_of(const epoch_result *epoch) {
    return 100 * epoch->test_score;
}

static void write_text(FILE *out, const char *text) {
    name_text safe = printable(text);
    for (const char *at = safe.text; *at != '\0'; at++) {
        if (strchr("<>&", *at)) {
            fprintf(out, "&#%d;", *at);
        } else {
            fputc(*at, out);
        }
    }
}

/* About five steps of 1, 2 or 5 times a power of ten. */
static axis axis_over(double low, double high, double least_step) {
    double rough = fmax(fmax((high - low) / 5, least_step), fmax(1e-3 * fabs(high), 1e-30));
    double power = pow(10, floor(log10(rough)));
    double step = 10 * power;
    for (int factor = 5; factor >= 1; factor /= 2) {
        step = factor * power >= rough ? factor * power : step;
    }
    axis result = {step, (int64_t)floor(low / step), (int64_t)ceil(high / step)};
    result.first -= result.first == result.last;
    return result;
}

static double place_on(axis scale, double value, double start, double end) {
    double part = (value / scale.step - (double)scale.first) / (double)(scale.last - scale.first);
    return start + part * (end - start);
}

static void write_axes(FILE *out, axis across, axis up) {
    for (int64_t tick = up.first; tick <= up.last; tick++) {
        double y = place_on(up, (double)tick * up.step, BOTTOM, TOP);
        fprintf(out, "<path d='M%d %.1fH%d' stroke='#ddd'/>\n", LEFT, y, RIGHT);
        fprintf(out, "<text x='%d' y='%.1f' text-anchor='end'>%g</text>\n", LEFT - 8, y + 4,
                (double)tick * up.step);
    }
    for (int64_t tick = across.first; tick <= across.last; tick++) {
        double epoch = (double)tick * across.step;
        fprintf(out, "<text x='%.1f' y='%d' text-anchor='middle'>%g</text>\n",
                place_on(across, epoch, LEFT, RIGHT), BOTTOM + 18, epoch);
    }
    fprintf(out, "<text x='%d' y='%d' text-anchor='middle'>epoch</text>\n", (LEFT + RIGHT) / 2,
            BOTTOM + 36);
}

static void write_panel(FILE *out, const train_run *run, int panel, const char *title,
                        curve value_of) {
    double low = INFINITY;
    double high = -INFINITY;
    for (int i = 0; i < run->history.count; i++) {
        double value = value_of(&run->history.points[i]);
        low = isfinite(value) ? fmin(low, value) : low;
        high = isfinite(value) ? fmax(high, value) : high;
    }
    if (low > high) {
        return;
    }
    axis across = axis_over(1, (double)run->epochs_done, 1);
    axis up = axis_over(low, high, 0);
    fprintf(out, "<g transform='translate(%d)'>\n", panel * PANEL_WIDTH);
    fprintf(out, "<text x='%d' y='%d' font-weight='bold'>%s</text>\n", LEFT, TOP - 12, title);
    write_axes(out, across, up);
    fprintf(out, "<polyline fill='none' stroke='#1f5fa8' stroke-width='2' %s points='",
            run->epochs_done <= MOST_MARKED_EPOCHS ? "style='marker:url(#dot)'" : "");
    for (int i = 0; i < run->history.count; i++) {
        double value = value_of(&run->history.points[i]);
        if (isfinite(value)) {
            fprintf(out, "%.1f,%.1f ",
                    place_on(across, (double)run->history.points[i].epoch, LEFT, RIGHT),
                    place_on(up, value, BOTTOM, TOP));
        }
    }
    fputs("'/>\n</g>\n", out);
}

static void write_heading(FILE *out, const problem *task) {
    const name_list *classes = &task->meaning.classes.names;
    fputs("<text x='20' y='26' font-size='16'>", out);
    write_text(out, task->origin);
    fputs("</text>\n<text x='20' y='46' fill='#666'>", out);
    for (int64_t i = 0; i < classes->count && i < CLASSES_SHOWN; i++) {
        fputs(i == 0 ? "classes: " : ", ", out);
        write_text(out, classes->entries[i]->text);
    }
    fprintf(out, "%s</text>\n", classes->count > CLASSES_SHOWN ? ", ..." : "");
}

static void write_picture(FILE *out, const void *user) {
    const train_run *run = user;
    bool regression = run->task.meaning.regression;
    fprintf(out,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' "
            "font-family='sans-serif' font-size='12'>\n"
            "<rect width='100%%' height='100%%' fill='white'/>\n"
            "<marker id='dot' refX='1.5' refY='1.5'>"
            "<circle cx='1.5' cy='1.5' r='1.5' fill='#1f5fa8'/></marker>\n",
            (run->task.test.rows > 0 ? 2 : 1) * PANEL_WIDTH, HEIGHT);
    write_heading(out, &run->task);
    write_panel(out, run, 0, "training loss", loss_of);
    write_panel(out, run, 1, regression ? "test RMSE" : "test accuracy, %",
                regression ? error_of : percent_of);
    fputs("</svg>\n", out);
}

bool write_plot(const train_run *run, const char *path) {
    return replace_file(path, write_picture, run);
}
