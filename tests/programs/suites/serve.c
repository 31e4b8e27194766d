/* Placements: cpu */
#include "tests/programs/command.h"

TEST(the_clients_see_the_model_learn_and_both_devices_serve) {
    SUCCEEDS("dpar-serve --devices cpu,cpu --clients 2 --steps 120 --socket served >report; "
             "cat report; test ! -e served");
    SUCCEEDS(
        "awk '$1 == 120 && $3 > 100 && $4 + 0 > 80 { learnt = 1 } END { exit !learnt }' report");
    SUCCEEDS("awk '$1 == \"cpu\" && $2 > 0 && $5 > 0 { count++; shares += $3 } "
             "END { exit !(count == 2 && shares > 99.8 && shares < 100.2) }' report");
}

TEST(a_path_that_is_taken_is_reported) {
    assert_refused(shell("touch taken; dpar-serve --devices cpu --socket taken"), 1,
                   "not a socket");
}
