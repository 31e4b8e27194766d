/* Every struct that may grow works at every length that an older or a newer header could give it.
 */
#include "tests/api/struct_uses.h"

#include <sys/mman.h>
#include <unistd.h>

#define ADDRESS_OF_USE(type) &use_of_##type,
static const struct_use *const uses[] = {FOR_EACH_SIZED_STRUCT(ADDRESS_OF_USE)};

enum { WORD = sizeof(uint64_t), SHORTEST = 2 * WORD, NEWER_FIELDS = 2 * WORD, UNSET = 0xA5 };

/* `size` bytes, starting with that number, that end where the process may not read or write. */
static uint64_t *at_the_edge(size_t size) {
    static char *edge = NULL;
    if (edge == NULL) {
        const size_t page = (size_t)sysconf(_SC_PAGESIZE);
        char *pages =
            mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        ASSERT(pages != MAP_FAILED && mprotect(pages + page, page, PROT_NONE) == 0);
        edge = pages + page;
    }
    uint64_t *block = memset(edge - size, UNSET, size);
    block[0] = size;
    return block;
}

/* Frees what the call made, since there are many calls. */
static dp_status call(const struct_use *use, uint64_t *argument) {
    set_context("%s of %d bytes", use->name, (int)argument[0]);
    const dp_status status = use->call(argument);
    release_owned();
    return status;
}

static uint64_t *sample_of(const struct_use *use, size_t size) {
    uint64_t whole[64] = {0};
    ASSERT(size <= sizeof whole && use->size <= sizeof whole);
    use->set_sample(whole);
    uint64_t *block = at_the_edge(size);
    memcpy(block + 1, whole + 1, size - WORD);
    return block;
}

static void check_options(const struct_use *use) {
    for (size_t size = SHORTEST; size < use->size; size += WORD) {
        uint64_t *zeroed = sample_of(use, use->size);
        memset((char *)zeroed + size, 0, use->size - size);
        const dp_status expected = call(use, zeroed);
        ASSERT_EQUAL(call(use, sample_of(use, size)), expected);
    }
    ASSERT_OK(call(use, sample_of(use, use->size)));

    uint64_t *longer = sample_of(use, use->size + NEWER_FIELDS);
    ASSERT_OK(call(use, longer));
    longer[use->size / WORD + 1] = 1;
    ASSERT_FAILS(call(use, longer), DP_ERROR_UNSUPPORTED, "newer than dpar");
}

static void check_result(const struct_use *use) {
    uint64_t unset = 0;
    memset(&unset, UNSET, sizeof unset);
    for (size_t size = SHORTEST; size <= use->size + NEWER_FIELDS; size += WORD) {
        uint64_t *block = at_the_edge(size);
        ASSERT_OK(call(use, block));
        ASSERT_EQUAL(block[0], size);
        for (size_t i = 1; i < size / WORD; i++) {
            ASSERT(i < use->size / WORD ? block[i] != unset : block[i] == 0);
        }
    }
}

TEST_EACH(a_struct_may_be_shorter_or_longer, COUNT_OF(uses)) {
    const struct_use *use = uses[iteration];
    if (use->set_sample != NULL) {
        check_options(use);
    } else {
        check_result(use);
    }
}

TEST_EACH(a_size_that_no_struct_has_had_is_refused, COUNT_OF(uses)) {
    const int sizes[] = {0, sizeof(void *), 12, 20, 1 << 30};
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        uint64_t *block = at_the_edge(WORD);
        block[0] = (uint64_t)sizes[i];
        ASSERT_REFUSED(call(uses[iteration], block), "DP_SIZED");
        ASSERT_CONTAINS(dp_last_error(), text("`size` is %d;", sizes[i]));
    }
}
