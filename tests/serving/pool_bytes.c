/* Placements: cpu gpu */
/* A module that takes bytes, served directly and through a socket. */
#include "tests/serving/support/service.h"

TEST(bytes_are_served_as_bytes) {
    dp_module *net = empty_module(1);
    dp_output(net, "y", dp_relu(net, dp_input(net, "x", DP_U8, DP_SHAPE(3))));
    dp_pool *pool = open_pool(net, 1);
    const char *path = new_socket_path();
    open_server(pool, path, NULL);
    dp_client *client = open_client(path);
    dp_entry_info entry = DP_SIZED(dp_entry_info);
    ASSERT_OK(dp_get_client_input_info(client, 0, &entry));
    ASSERT_EQUAL(entry.dtype, DP_U8);

    const floats values = FLOATS(0, 1, 127, 128, 254, 255, 7, 8, 9);
    dp_tensor *x = tensor_on(dp_cpu(), DP_U8, DP_SHAPE(3, 3), values);
    ASSERT_SAME_BITS(ask(pool, x, NULL).values, values);
    ASSERT_SAME_BITS(ask(pool, rows_of(x, 1, 1), NULL).values, part_of(values, 3, 3));
    ASSERT_SAME_BITS(ask_through(client, x, NULL).values, values);

    dp_tensor *numbers = tensor_of(DP_SHAPE(3, 3), values);
    dp_tensor *result = NULL;
    ASSERT_REFUSED(dp_pool_forward(pool, &numbers, NULL, &result, NULL), "is f32, but must be u8");
}
