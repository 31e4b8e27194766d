/* Dates and times as numbers of days. */
#ifndef EXAMPLES_TRAIN_FILES_DATE_H
#define EXAMPLES_TRAIN_FILES_DATE_H

#include <stdbool.h>
#include <stddef.h>

typedef enum date_order { ORDER_UNKNOWN, ORDER_DAY_FIRST, ORDER_MONTH_FIRST } date_order;

/* Days since 1970 in UTC by each reading, or NaN if that gives no date. They are equal where the
 * order is plain, as in ISO 8601, and both NaN for 01/02/03, whose year could be any of the three.
 */
typedef struct date {
    double day_first;
    double month_first;
} date;

/* Whether all of the text is a date, perhaps with a time and a zone after it. */
bool parse_date(const char *text, size_t length, date *result);

/* Whether all of it is a time of day. */
bool parse_time(const char *text, size_t length, double *days);

#endif
