#include "examples/train/files/date.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define LONGEST_DATE 63
#define SECONDS_IN_DAY 86400.0

/* For strptime. The program never leaves the C locale, so months have their English names. */
static const char *const plain_dates[] = {"%Y-%m-%d", "%Y/%m/%d",  "%Y.%m.%d", "%d %b %Y",
                                          "%d-%b-%Y", "%b %d, %Y", "%b %d %Y", NULL};
static const char *const day_first_dates[] = {"%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", NULL};
static const char *const month_first_dates[] = {"%m/%d/%Y", "%m.%d.%Y", "%m-%d-%Y", NULL};
static const char *const short_dates[] = {"%d/%m/%y", "%m/%d/%y", "%y/%m/%d", NULL};
static const char *const months[] = {"%Y-%m", NULL};
static const char *const clocks[] = {"%I:%M:%S %p", "%I:%M %p", "%H:%M:%S", "%H:%M", NULL};

/* strptime knows no fractions of a second. Moves past one, if it is there. */
static double take_fraction(const char **rest) {
    double fraction = 0;
    if ((**rest == '.' || **rest == ',') && isdigit((unsigned char)(*rest)[1])) {
        double unit = 1;
        for ((*rest)++; isdigit((unsigned char)**rest); (*rest)++) {
            unit /= 10;
            fraction += unit * (**rest - '0');
        }
    }
    return fraction;
}

/* Seconds since midnight in UTC, or NaN. */
static double seconds_of(const char *text) {
    for (const char *const *format = clocks; *format; format++) {
        struct tm time = {0};
        const char *rest = strptime(text, *format, &time);
        double fraction = rest ? take_fraction(&rest) : 0;
        if (rest && *rest != '\0' && strcmp(rest, " UTC") != 0) {
            rest = strptime(rest, " %z", &time);
            rest = rest && *rest == '\0' ? rest : NULL;
        }
        if (rest) {
            return (double)(3600L * time.tm_hour + 60L * time.tm_min + time.tm_sec -
                            time.tm_gmtoff) +
                   fraction;
        }
    }
    return NAN;
}

/* By the first of the formats that fits, or NaN. */
static double days_of(const char *text, const char *const *formats) {
    for (; *formats; formats++) {
        struct tm day = {.tm_mday = 1};
        const char *rest = strptime(text, *formats, &day);
        if (!rest || day.tm_year + 1900 < 1000 || (*rest != '\0' && !strchr("T ", *rest))) {
            continue;
        }
        int month = day.tm_mon;
        double midnight = (double)timegm(&day); /* it moves 30 February into March */
        if (day.tm_mon == month) {
            return (midnight + (*rest == '\0' ? 0 : seconds_of(rest + 1))) / SECONDS_IN_DAY;
        }
    }
    return NAN;
}

/* False for what cannot be a date or a time, which spares most words the trials. */
static bool copy_candidate(const char *text, size_t length, char copy[LONGEST_DATE + 1]) {
    if (length > LONGEST_DATE) {
        return false;
    }
    memcpy(copy, text, length);
    copy[length] = '\0';
    return strpbrk(copy, "0123456789") && strpbrk(copy, "-/.: ");
}

bool parse_date(const char *text, size_t length, date *result) {
    char copy[LONGEST_DATE + 1];
    if (!copy_candidate(text, length, copy)) {
        return false;
    }
    double plain = days_of(copy, length == strlen("2024-01") ? months : plain_dates);
    if (!isnan(plain)) {
        *result = (date){plain, plain};
        return true;
    }
    *result = (date){days_of(copy, day_first_dates), days_of(copy, month_first_dates)};
    return !isnan(result->day_first) || !isnan(result->month_first) ||
           !isnan(days_of(copy, short_dates));
}

bool parse_time(const char *text, size_t length, double *days) {
    char copy[LONGEST_DATE + 1];
    *days = copy_candidate(text, length, copy) ? seconds_of(copy) / SECONDS_IN_DAY : NAN;
    return !isnan(*days);
}
