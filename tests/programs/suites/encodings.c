/* Placements: cpu */
/* Names keep their letters, whatever the file's encoding. */
#include "tests/programs/trainer_fixture.h"

#define TRAIN FIT "--data in --label y --save m --epochs 1 "

static void write_table(const char *first, const char *second, const char *encoding) {
    make_tables("plain");
    SUCCEEDS("sed 's/high/%s/; s/low/%s/' plain | iconv -f UTF-8 -t %s >in", first, second,
             encoding);
}

static void assert_classes(const char *first, const char *second) {
    assert_output(SUCCEEDS(PREDICT_WITH("m") "plain --probabilities | sed 1q"),
                  text("prediction,probability,probability_%s,probability_%s\n", first, second));
}

/* By uchardet's word alone, those in UTF-8 and Windows-1252 would be garbled. */
static const char *const samples[][3] = {
    {"кошка", "собака", "WINDOWS-1251"},
    {"кошка", "собака", "KOI8-R"},
    {"いぬです", "ねこです", "SHIFT_JIS"},
    {"café", "élan", "UTF-16"},
    {"café", "élan", "UTF-16LE"},
    {"café", "élan", "UTF-32"},
    {"ant", "élan", "WINDOWS-1252"},
    {"año", "m²", "WINDOWS-1252"},
    {"ant", "Þór", "WINDOWS-1252"},
    {"hôtel", "—", "WINDOWS-1252"},
    {"ant", "élan", "UTF-8"},
    {"ant", "naïve", "UTF-8"},
};

TEST_EACH(the_encoding_is_found_and_told, COUNT_OF(samples)) {
    const char *const *given = samples[iteration];
    write_table(given[0], given[1], given[2]);
    const char *errors = SUCCEEDS(TRAIN).errors;
    if (strcmp(given[2], "UTF-8") == 0) {
        ASSERT(strstr(errors, "is read as") == NULL);
    } else {
        ASSERT_CONTAINS(errors, text("in is read as %s;", given[2]));
    }
    assert_classes(given[0], given[1]);
}

TEST(the_flag_overrules) {
    write_table("biały", "żółty", "WINDOWS-1250");
    ASSERT_CONTAINS(SUCCEEDS(TRAIN).errors, "give --encoding");
    SUCCEEDS(TRAIN "--encoding windows-1250");
    assert_classes("biały", "żółty");
    assert_refused(shell(TRAIN "--encoding utf-8"), 1, "is not valid in utf-8");
    assert_refused(shell(TRAIN "--encoding runes"), 1, "no encoding called 'runes'");
}

/* One letter is too little to tell by. */
TEST(a_later_file_has_the_training_files_code_page) {
    make_tables("plain");
    SUCCEEDS("sed '1s/a/ż/' plain | iconv -f UTF-8 -t CP1250 >in; " TRAIN "--encoding CP1250");
    const char *expected = SUCCEEDS("printf 'ż,b\\n1,2\\n' >new; " PREDICT_WITH("m") "new").output;
    assert_output(SUCCEEDS(PREDICT_WITH("m") "<(iconv -f UTF-8 -t CP1250 new)"), expected);
}

TEST(unicodes_two_forms_are_one_name) {
    write_table("cafe\\xcc\\x81", "thé", "UTF-8");
    SUCCEEDS("sed -i '60,$s/e\\xcc\\x81/é/; 1s/y/ye\\xcc\\x81/' in; " TRAIN "--label yé");
    assert_classes("café", "thé");
}

TEST(byte_strings_in_an_array_have_an_encoding_too) {
    make_tables("plain");
    SUCCEEDS("npy() { printf '\\x93NUMPY\\1\\0\\x46\\0%%-70s' "
             "\"{'descr': '$1', 'fortran_order': False, 'shape': ($2), }\"; }; "
             "{ npy '|u1' 2,2; printf 1234; } >x.npy; { npy '|S4' 2,; printf 'ant\\0\\xe9lan'; } "
             ">y.npy");
    SUCCEEDS(TRAIN "--data x.npy,y.npy; sed -i 1d plain");
    assert_classes("ant", "élan");
}
