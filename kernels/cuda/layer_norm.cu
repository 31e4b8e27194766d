#include "kernels/cuda/layer_norm.cuh"

namespace {

// The first half of reading what is normalised, which can be in flight for several pieces.
template <typename Pieces> struct terms {
    dp_packed<typename Pieces::element> x;
    dp_packed<typename Pieces::element> addend;
};

template <typename Pieces>
__device__ __forceinline__ terms<Pieces> load_terms(const dp_layer_norm_args &args,
                                                    dp_piece piece) {
    terms<Pieces> loaded = {Pieces::load(args.x, piece.index, piece.lanes), {}};
    if (args.addend != nullptr) {
        loaded.addend = Pieces::load(args.addend, piece.index, piece.lanes);
    }
    return loaded;
}

// The second half: their sum, as memory would hold it.
template <typename Pieces>
__device__ __forceinline__ dp_packed<typename Pieces::element>
add_terms(const dp_layer_norm_args &args, dp_piece piece, const terms<Pieces> &loaded) {
    if (args.addend == nullptr) {
        return loaded.x;
    }
    const dp_octet addend = dp_widen(loaded.addend);
    dp_octet sum = dp_widen(loaded.x);
    if (args.dropout.probability > 0) {
        dp_drop(args.dropout, piece.index, sum);
    }
    DP_EACH_LANE (lane) {
        sum.at[lane] += addend.at[lane];
    }
    return dp_pack<typename Pieces::element>(sum);
}

template <typename Pieces>
__global__ void __launch_bounds__(dp_row_threads, 2)
    forward(const __grid_constant__ dp_layer_norm_args args) {
    const int64_t row = dp_row_team::first_row();
    dp_row_team team;
    dp_await_inputs();
    terms<Pieces> kept[Pieces::kept] = {};
    Pieces::each_kept(args, row,
                      [&](int i, dp_piece piece) { kept[i] = load_terms<Pieces>(args, piece); });
    Pieces::each_kept(args, row,
                      [&](int i, dp_piece piece) { kept[i].x = add_terms(args, piece, kept[i]); });
    const auto each_piece = [&](auto visit) {
        Pieces::each_kept(args, row,
                          [&](int i, dp_piece piece) { visit(piece, dp_widen(kept[i].x)); });
        Pieces::each_later(args, row, [&](dp_piece piece) {
            visit(piece, dp_widen(add_terms(args, piece, load_terms<Pieces>(args, piece))));
        });
    };

    // The second pass also wins back the bits that a large mean cost the first.
    const float share = 1 / static_cast<float>(args.columns);
    float2 sums = {};
    each_piece([&](dp_piece, const dp_octet &x) {
        DP_EACH_LANE (lane) {
            sums.x += x.at[lane];
        }
    });
    const float rough_mean = args.uncentred ? 0 : team.sum(sums.x).x * share;
    sums = {};
    each_piece([&](dp_piece piece, const dp_octet &x) {
        DP_EACH_LANE (lane) {
            const float distance =
                Pieces::whole || lane < piece.lanes ? x.at[lane] - rough_mean : 0;
            sums = {sums.x + distance, fmaf(distance, distance, sums.y)};
        }
    });
    sums = team.sum(sums.x, sums.y);
    const float rest = args.uncentred ? 0 : sums.x * share;
    const float variance = sums.y * share - rest * rest;
    const dp_statistics statistics =
        dp_statistics_of(rough_mean + rest, variance < 0 ? 0 : variance, args.epsilon);
    if (threadIdx.x == 0 && row < args.rows) {
        args.saved[row] = statistics;
    }

    each_piece([&](dp_piece piece, dp_octet x) {
        const dp_octet weight = Pieces::load_vector(args.weight, piece, 1);
        const dp_octet bias = Pieces::load_vector(args.bias, piece, 0);
        if (args.sum != nullptr) {
            Pieces::store(args.sum, piece, x);
        }
        DP_EACH_LANE (lane) {
            x.at[lane] =
                fmaf(dp_standardize(statistics, x.at[lane]), weight.at[lane], bias.at[lane]);
        }
        Pieces::store(args.y, piece, x);
    });
}

} // namespace

dp_status dp_cuda_layer_norm_forward(const dp_queue *queue, const dp_layer_norm_args *args) {
    return dp_with_row_pieces(*args, dp_row_threads, [&](auto pieces) {
        using Pieces = decltype(pieces);
        return dp_launch(queue, forward<Pieces>, dp_row_grid(args->rows, Pieces::team_for(*args)),
                         *args);
    });
}
