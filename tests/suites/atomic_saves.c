/* Whatever happens to a save, its path holds a whole file. */
/* Placements: cpu */
#include "tests/support/support.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { PIECES = 16, PIECE_FLOATS = 16384 };

static dp_module *all_of(double value) {
    dp_module *net = empty_module(1);
    for (int i = 0; i < PIECES; i++) {
        dp_parameter(net, text("w%d", i), DP_SHAPE(PIECE_FLOATS),
                     DP_PARAMETER_OPTIONS(.scale = value));
    }
    return net;
}

/* The one value that the file holds throughout. */
static float value_in(const char *path) {
    static float piece[PIECE_FLOATS];
    dp_module *net = all_of(0);
    ASSERT_OK(load_from(path, net, NULL));
    float value = 0;
    for (int i = 0; i < PIECES; i++) {
        ASSERT_OK(dp_get_parameter(net, text("w%d", i), piece, PIECE_FLOATS));
        value = i == 0 ? piece[0] : value;
        ASSERT_ALL(((floats){PIECE_FLOATS, piece}), value);
    }
    release(net);
    return value;
}

/* Says on the pipe when its first save is done, and from then on does nothing but save. */
static _Noreturn void save_for_ever(dp_module *const *modules, const char *path, int pipe_end) {
    for (unsigned turn = 0; dp_checkpoint_save(modules[turn % 2], path, NULL) == DP_OK; turn++) {
        if (turn == 0 && write(pipe_end, "", 1) != 1) {
            break;
        }
    }
    _exit(1);
}

TEST(a_hundred_kills_leave_a_whole_file_each_time) {
    dp_module *const modules[] = {all_of(1), all_of(2)};
    const char *path = temporary_path("model");
    rng random = {1};
    for (int kills = 0; kills < 100; kills++) {
        int ends[2];
        ASSERT_EQUAL(pipe(ends), 0);
        const pid_t child = fork();
        ASSERT(child >= 0);
        if (child == 0) {
            save_for_ever(modules, path, ends[1]);
        }
        close(ends[1]);
        char word = 0;
        ASSERT_EQUAL(read(ends[0], &word, 1), 1);
        nanosleep(&(struct timespec){.tv_nsec = random_between(&random, 0, 8000000)}, NULL);
        int status = 0;
        ASSERT(kill(child, SIGKILL) == 0 && waitpid(child, &status, 0) == child);
        close(ends[0]);
        ASSERT(WIFSIGNALED(status));
        const float value = value_in(path);
        ASSERT(value == 1 || value == 2);
    }
}

/* The limit is on the whole process, so nothing may be asserted, or logged, while it holds. */
static dp_status save_with_room_for(rlim_t bytes, dp_module *module, const char *path) {
    struct rlimit before;
    ASSERT_EQUAL(getrlimit(RLIMIT_FSIZE, &before), 0);
    const int failed = setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, before.rlim_max});
    const dp_status status = dp_checkpoint_save(module, path, NULL);
    ASSERT(setrlimit(RLIMIT_FSIZE, &before) == 0 && !failed);
    return status;
}

TEST(a_save_that_runs_out_of_room_leaves_the_earlier_file) {
    const char *path = temporary_path("model");
    ASSERT_OK(dp_checkpoint_save(all_of(1), path, NULL));
    const rlim_t whole = read_whole(path).count;
    const rlim_t limits[] = {0, 100, whole / 2, whole - 1};
    for (int i = 0; i < COUNT_OF(limits); i++) {
        ASSERT_FAILS(save_with_room_for(limits[i], all_of(2), path), DP_ERROR_FILE, path,
                     "too large");
        ASSERT(value_in(path) == 1);
        ASSERT_EQUAL(temporary_file_count(), 1);
    }
    ASSERT_OK(save_with_room_for(whole, all_of(2), path));
    ASSERT(value_in(path) == 2);
}

TEST(links_permissions_and_open_checkpoints_survive_a_save) {
    const char *path = temporary_path("model");
    const char *link = temporary_path("latest");
    const mode_t permissions = S_IRUSR | S_IWUSR | S_IWGRP;
    ASSERT_OK(dp_checkpoint_save(all_of(1), path, NULL));
    ASSERT(chmod(path, permissions) == 0 && symlink("model", link) == 0);
    dp_checkpoint *earlier = open_checkpoint(path);
    dp_module *net = all_of(2);
    ASSERT_OK(dp_checkpoint_save(net, link, NULL));
    ASSERT(value_in(path) == 2);
    struct stat facts;
    ASSERT(stat(path, &facts) == 0 && (facts.st_mode & ACCESSPERMS) == permissions);
    ASSERT_OK(dp_checkpoint_load(net, earlier, NULL));
    ASSERT_ALL(parameter_of(net, "w3"), 1);
}

TEST(paths_that_cannot_hold_a_file_are_refused) {
    ASSERT_EQUAL(mkfifo(temporary_path("pipe"), S_IRWXU), 0);
    ASSERT_FAILS(dp_checkpoint_save(mlp(), temporary_path("pipe"), NULL), DP_ERROR_FILE, "regular");
    ASSERT_FAILS(dp_checkpoint_save(mlp(), temporary_path(""), NULL), DP_ERROR_FILE, "directory");
    ASSERT_FAILS(dp_checkpoint_save(mlp(), temporary_path("absent/model"), NULL), DP_ERROR_FILE,
                 "absent/model", "No such file");
    ASSERT_FAILS(dp_checkpoint_save(mlp(), temporary_path(text("%300d", 1)), NULL), DP_ERROR_FILE,
                 "too long");
    ASSERT_FAILS(dp_checkpoint_save(mlp(), "", NULL), DP_ERROR_FILE, "No such file");
    ASSERT_EQUAL(temporary_file_count(), 1);
}
