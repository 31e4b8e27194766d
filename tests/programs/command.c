#include "tests/programs/command.h"

#include <ftw.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static char scratch[1024];

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

static void remove_scratch(void) {
    nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

/* Each test has its own folder, even where they share a process. */
const char *scratch_path(const char *name) {
    static int owner;
    if (owner == 0) {
        atexit(remove_scratch);
    }
    if (owner != tests_begun()) {
        remove_scratch();
        owner = tests_begun();
        const char *temporary = getenv("TMPDIR");
        snprintf(scratch, sizeof scratch, "%s/dpar-test-XXXXXX", temporary ? temporary : "/tmp");
        ASSERT(mkdtemp(scratch) != NULL);
    }
    return text("%s/%s", scratch, name);
}

static const char *read_text(const char *path) {
    struct stat status;
    ASSERT(stat(path, &status) == 0);
    size_t size = (size_t)status.st_size;
    char *content = allocate(size + 1);
    FILE *file = fopen(path, "rb");
    ASSERT(file != NULL);
    ASSERT_EQUAL(fread(content, 1, size, file), size);
    fclose(file);
    return content;
}

outcome shell(const char *format, ...) {
    char command[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(command, sizeof command, format, arguments);
    va_end(arguments);

    const char *script = text("cd \"$1\" && PATH=\"$2:$PATH\" SOURCE=\"$3\" && "
                              "{ %s\n} </dev/null >.output 2>.errors",
                              command);
    const char *words[] = {"bash",           "-c",           script,        "bash",
                           scratch_path(""), PROGRAM_FOLDER, SOURCE_FOLDER, NULL};
    pid_t child = 0;
    int status = 0;
    ASSERT_EQUAL(posix_spawnp(&child, "bash", NULL, NULL, (char *const *)words, environ), 0);
    ASSERT_EQUAL(waitpid(child, &status, 0), child);

    outcome result = {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                      read_text(scratch_path(".output")), read_text(scratch_path(".errors"))};
    set_context("`%s`, with errors: %s and output: %s", command, result.errors, result.output);
    return result;
}

outcome expect_status(outcome result, int status) {
    ASSERT_EQUAL(result.status, status);
    return result;
}

void assert_refused(outcome result, int status, const char *part) {
    expect_status(result, status);
    ASSERT_CONTAINS(result.errors, part);
    ASSERT_EQUAL(strlen(result.output), 0);
    /* A sanitizer's report has the same exit status as a refusal. */
    ASSERT(!strstr(result.errors, "Sanitizer") && !strstr(result.errors, "runtime error"));
}
