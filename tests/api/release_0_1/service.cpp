// Threads call a pool while a trainer steps. Each reply must come from one whole, recent version.
#include <dpar/dpar.h>

#include <array>
#include <atomic>
#include <cmath>
#include <cstdio>
#include <future>
#include <map>
#include <memory>
#include <stdexcept>
#include <vector>

namespace {

void check(dp_status status) {
    if (status != DP_OK) {
        throw std::runtime_error(dp_last_error());
    }
}

template <auto destroy> struct Deleter {
    template <typename T> void operator()(T *handle) const {
        destroy(handle);
    }
};
using Tensor = std::unique_ptr<dp_tensor, Deleter<dp_tensor_destroy>>;
using Module = std::unique_ptr<dp_module, Deleter<dp_module_destroy>>;
using Parallel = std::unique_ptr<dp_parallel, Deleter<dp_parallel_destroy>>;
using Optimizer = std::unique_ptr<dp_optimizer, Deleter<dp_optimizer_destroy>>;
using Trainer = std::unique_ptr<dp_trainer, Deleter<dp_trainer_destroy>>;
using Pool = std::unique_ptr<dp_pool, Deleter<dp_pool_destroy>>;

// Every create function takes its result last.
template <typename Owner, typename Create, typename... Args>
Owner make(Create create, Args... args) {
    typename Owner::pointer handle = nullptr;
    check(create(args..., &handle));
    return Owner(handle);
}

Tensor column(float *values, int64_t rows) {
    return make<Tensor>(dp_tensor_wrap, dp_cpu(), DP_F32, DP_SHAPE(rows, 1), values);
}

using Answers = std::map<uint64_t, float>; // the output for x = 1, by the weights' version

Answers ask(dp_pool *pool, const std::atomic<uint64_t> &finished, const std::atomic<bool> &stop) {
    float x = 1;
    float y = 0;
    Tensor input = column(&x, 1);
    Tensor output = column(&y, 1);
    dp_tensor *inputs[] = {input.get()};
    dp_tensor *outputs[] = {output.get()};
    Answers answers;
    do {
        uint64_t oldest = finished;
        auto reply = DP_SIZED(dp_reply);
        check(dp_pool_forward(pool, inputs, nullptr, outputs, &reply));
        if (reply.version < oldest) {
            throw std::runtime_error("a reply came from stale weights");
        }
        answers[reply.version] = y;
    } while (!stop);
    return answers;
}

float expected_answer(dp_module *net) {
    float weight = 0;
    float bias = 0;
    check(dp_get_parameter(net, "fc.weight", &weight, 1));
    check(dp_get_parameter(net, "fc.bias", &bias, 1));
    return weight + bias;
}

struct StopOnExit {
    std::atomic<bool> &stop;
    ~StopOnExit() {
        stop = true;
    }
};

bool run() {
    auto net = make<Module>(dp_module_create, nullptr);
    dp_value x = dp_input(net.get(), "x", DP_F32, DP_SHAPE(1));
    dp_output(net.get(), "y", dp_linear(net.get(), "fc", x, 1));

    auto parallel_options = DP_SIZED(dp_parallel_options);
    parallel_options.devices = "cpu,cpu";
    auto parallel = make<Parallel>(dp_parallel_create, net.get(), &parallel_options);
    auto optimizer_options = DP_SIZED(dp_optimizer_options);
    optimizer_options.learning_rate = 0.05;
    auto adamw = make<Optimizer>(dp_optimizer_create, parallel.get(), &optimizer_options);
    auto trainer_options = DP_SIZED(dp_trainer_options);
    trainer_options.loss = DP_LOSS_MEAN_SQUARED_ERROR;
    auto trainer = make<Trainer>(dp_trainer_create, adamw.get(), &trainer_options);
    auto pool_options = DP_SIZED(dp_pool_options);
    pool_options.devices = "cpu,cpu";
    auto pool = make<Pool>(dp_pool_create, net.get(), &pool_options);

    std::array<float, 4> xs = {-1, 0, 1, 2};
    std::array<float, 4> ys = {-1, 1, 3, 5};
    Tensor input = column(xs.data(), xs.size());
    Tensor target = column(ys.data(), ys.size());
    dp_tensor *inputs[] = {input.get()};
    dp_tensor *targets[] = {target.get()};

    std::atomic<uint64_t> finished = dp_module_version(net.get());
    std::atomic<bool> stop = false;
    Answers expected = {{finished, expected_answer(net.get())}};
    std::array<std::future<Answers>, 4> clients;
    {
        StopOnExit guard{stop};
        auto serve = [&] {
            return ask(pool.get(), finished, stop);
        };
        for (auto &client : clients) {
            client = std::async(std::launch::async, serve);
        }
        for (int step = 0; step < 500; step++) {
            check(dp_train_step(trainer.get(), inputs, targets));
            expected[dp_module_version(net.get())] = expected_answer(net.get());
            finished = dp_module_version(net.get());
        }
    }

    size_t checked = 0;
    bool right = std::abs(expected.at(finished) - 3) < 0.01F;
    for (auto &client : clients) {
        for (auto [version, answer] : client.get()) {
            right = right && std::abs(answer - expected.at(version)) < 1e-5F;
            checked++;
        }
    }
    std::printf("%zu answers checked: %s\n", checked, right ? "right" : "wrong");
    return right;
}

} // namespace

int main() {
    try {
        return run() ? 0 : 1;
    } catch (const std::exception &error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
