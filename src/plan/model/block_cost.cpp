#include "plan/model/block_cost.h"

#include "plan/buffers.h"
#include "plan/unit_flag.h"

namespace tilewright {
namespace {

// A length as whole steps and a rest.
struct Steps {
  Steps(std::int64_t length, std::int64_t most)
      : step(std::min(length, most)),
        count(length <= most ? 1 : length / most),
        rest(length - count * step) {}

  double whole() const { return static_cast<double>(count); }
  double all() const { return static_cast<double>(count + (rest > 0 ? 1 : 0)); }

  // Calls visit(size, how many).
  template <typename Visit>
  void for_each(Visit visit) const {
    visit(step, whole());
    if (rest > 0) visit(rest, 1.0);
  }

  std::int64_t step, count, rest;
};

// The multiplications of one chunk.
struct Products {
  double cube = 0, mte1 = 0, cycles = 0, count = 0;
  double first_move = 0, first_mmad = 0, last_mmad = 0;
};

class BlockModel {
 public:
  BlockModel(const Problem& problem, const Chip& chip, const CubePass& pass, const BlockMap& map,
             Extents size)
      : problem_(problem),
        chip_(chip),
        pass_(pass),
        map_(map),
        size_(size),
        items_(std::min(map.block_items, map.items)),
        group_(pass.groups_items ? static_cast<double>(items_) : 1),
        chunks_(size.k, pass.l1_k),
        rows_(merged(&Extents::m), pass.tile.m),
        cols_(merged(&Extents::n), pass.tile.n) {}

  BlockCost cost(bool partial) const {
    BlockCost cost = {.chunks = chunks_.all()};
    const LastCopy last_copy = add_loads(cost);
    const Products whole = products(chunks_.step);
    const Products last = chunks_.rest > 0 ? products(chunks_.rest) : whole;
    const auto over_chunks = [&](double Products::* part) {
      return (cost.chunks - 1) * whole.*part + last.*part;
    };
    const double bias_moves = problem_.bias_type ? add_bias(cost) : 0;
    cost.cube = over_chunks(&Products::cube);
    cost.mte1 = over_chunks(&Products::mte1) + bias_moves;
    cost.compute = over_chunks(&Products::cycles) + bias_moves;
    cost.first_move = std::min(whole.first_move, whole.first_mmad);
    // The moves run two steps ahead of the multiplications.
    cost.holds_l1 = cost.mte1 + (cost.compute - cost.mte1) * std::max(1 - 2 / whole.count, 0.0);
    cost.last_compute = cost.chunks == 1 ? cost.compute : last.cycles;
    // A short last chunk arrives before the one ahead of it is through, or after HBM has finished.
    if (chunks_.rest > 0)
      cost.last_compute += std::max(whole.cycles - last_copy.cycles, 0.0) + last_copy.on_hits;
    add_stores(cost, partial, whole.first_mmad, last.last_mmad);
    if (chunks_.rest > 0 && pass_.l1_copies == 2 && pass_.resident == Resident::neither)
      add_limp(cost, whole, last, last_copy.cycles);
    return cost;
  }

 private:
  std::int64_t merged(std::int64_t Extents::* axis) const {
    if (map_.merge == 1) return size_.*axis;
    return (items_ - 1) * item_pitch(problem_, size_.m, size_.n).*axis + size_.*axis;
  }

  // The last chunk's copy of an operand that streams.
  struct LastCopy {
    double cycles = 0;
    double on_hits = 0;  // Of those, for sectors that the other chunks of its rows have brought.
  };

  template <typename PartOf>
  LastCopy add_operand(Loads& loads, bool resident, PartOf part_of) const {
    const Part first = part_of(resident ? size_.k : chunks_.step);
    loads.first = copy_of(chip_, Path::gm_to_l1, first);
    const double count = resident ? 1 : chunks_.whole();
    loads.cycles = count * loads.first.cycles;
    loads.l2_bytes = count * loads.first.l2_bytes;
    if (resident) return {};
    loads.first_share = static_cast<double>(chunks_.step) / static_cast<double>(size_.k);
    if (chunks_.rest == 0) return {loads.first.cycles};

    const Part last = part_of(chunks_.rest);
    const Copy rest = copy_of(chip_, Path::gm_to_l1, last);
    loads.cycles += rest.cycles;
    loads.l2_bytes += rest.l2_bytes;
    if (last.cols == first.cols) return {rest.cycles};
    const auto bytes = [](const Part& part) {
      return static_cast<double>(part.items * part.rows * part.cols * part.element_bytes);
    };
    return {rest.cycles,
            rest.cycles * std::min((loads.first.l2_bytes - bytes(first)) / bytes(last), 1.0)};
  }

  // An operand whose lines run across K has the rest of its last fractal along K zeroed.
  double zeroing(std::int64_t side, bool k_is_contiguous) const {
    const DType type = problem_.a_type;
    if (k_is_contiguous || size_.k % fractal_width(type) == 0) return 0;
    const PanelSize padded = padded_panel(type, side, size_.k, false);
    const double cycles = copy_interval_cycles(
        chip_, Path::gm_to_l1,
        static_cast<double>(padded.side * (padded.k - size_.k) * size_of(type)));
    return cycles +
           (padded.side - side >= fractal_width(type) ? chip_.min_cycles.copy_interval : 0);
  }

  LastCopy add_loads(BlockCost& cost) const {
    const Inputs resident = residence_of(pass_), shared = shared_in_groups(problem_, pass_);
    const std::int64_t a_items = shared.a ? 1 : items_, b_items = shared.b ? 1 : items_;
    const LastCopy a = add_operand(cost.a, resident.a, [&](std::int64_t k) {
      return part_of_a(problem_, map_.shape.m, size_.m, k, a_items);
    });
    const LastCopy b = add_operand(cost.b, resident.b, [&](std::int64_t k) {
      return part_of_b(problem_, size_.n, k, b_items);
    });
    cost.a.cycles +=
        zeroing((a_items - 1) * pad_rows(size_.m) + size_.m, problem_.trans_a == Transpose::no);
    cost.b.cycles +=
        zeroing((b_items - 1) * pad_rows(size_.n) + size_.n, problem_.trans_b != Transpose::no);
    cost.load_latency = cost.b.first.latency;
    return {a.cycles + b.cycles, a.on_hits + b.on_hits};
  }

  // With two slots, a chunk loads while the one before it is multiplied. Around a short one, those
  // two are ill matched in both directions. A slot is free a step before its last product ends.
  static void add_limp(BlockCost& cost, const Products& whole, const Products& last,
                       double last_load) {
    const double loads = cost.a.cycles + cost.b.cycles;
    const double whole_load = (loads - last_load) / (cost.chunks - 1);
    cost.least_period =
        std::max({cost.least_period, cost.compute + whole_load - last.cycles - whole.last_mmad,
                  loads + whole.cycles - whole.last_mmad - last_load});
  }

  // Returns the cycles of its moves to the table.
  double add_bias(BlockCost& cost) const {
    const Copy copy = copy_of(chip_, Path::gm_to_l1,
                              {1, size_.n, 1, problem_.n, size_of(*problem_.bias_type), items_});
    cost.bias_cycles = copy.cycles;
    cost.load_latency = copy.latency;
    return group_ * rows_.all() * cols_.all() *
           copy_cycles(chip_, Path::l1_to_table,
                       static_cast<double>(cols_.step * kAccumulatorBytes));
  }

  Products products(std::int64_t chunk) const {
    Products sum;
    const Steps steps(chunk, pass_.tile.k);
    rows_.for_each([&](std::int64_t m, double rows) {
      cols_.for_each([&](std::int64_t n, double cols) {
        steps.for_each([&](std::int64_t k, double ks) {
          const auto line =
              static_cast<double>(round_up(k * size_of(problem_.a_type), kFractalRowBytes));
          const double move =
              copy_cycles(chip_, Path::l1_to_l0a, line * static_cast<double>(pad_rows(m))) +
              copy_cycles(chip_, Path::l1_to_l0b, line * static_cast<double>(pad_rows(n)));
          const double mmad = mmad_cycles(chip_, problem_.a_type, problem_.hf32, m, n, k);
          if (sum.count == 0) {
            sum.first_move = move;
            sum.first_mmad = mmad;
          }
          const double count = group_ * rows * cols * ks;
          sum.count += count;
          sum.cube += count * mmad;
          sum.mte1 += count * move;
          sum.cycles += count * std::max(move, mmad);
          sum.last_mmad = mmad;
        });
      });
    });
    return sum;
  }

  void add_stores(BlockCost& cost, bool partial, double first_mmad, double last_mmad) const {
    const Extents whole = partial ? map_.largest() : map_.shape;
    const std::int64_t element_bytes = partial ? kAccumulatorBytes : size_of(problem_.out_type);
    const double merge = map_.merge > 1 ? static_cast<double>(items_) : 1;
    double largest = 0;
    Steps(size_.m, pass_.tile.m).for_each([&](std::int64_t m, double rows) {
      Steps(size_.n, pass_.tile.n).for_each([&](std::int64_t n, double cols) {
        const Copy copy =
            copy_of(chip_, Path::l0c_to_gm,
                    {m, n, whole.m, whole.n, element_bytes, pass_.groups_items ? items_ : 1});
        largest = std::max(largest, copy.cycles);
        cost.store.cycles += merge * rows * cols * copy.cycles;
        cost.store.l2_bytes += merge * rows * cols * copy.l2_bytes;
        cost.store.sector_bytes += merge * rows * cols * copy.sector_bytes;
        cost.store.latency = copy.latency;
      });
    });

    const bool has_flag = uses_unit_flag(pass_);
    const double turns = cost.chunks > 1 || map_.merge > 1 ? 1 : rows_.all() * cols_.all();
    const double store = cost.store.cycles;
    cost.store_overlap = has_flag ? last_mmad : 0;
    cost.least_period = (cost.compute + store +
                         turns * (cost.store.latency - (has_flag ? first_mmad + last_mmad : 0))) /
                        static_cast<double>(accumulator_copies(problem_, chip_, pass_));
    cost.last_store = std::max(
        turns > 1 ? largest : store,
        std::max(store, cost.least_period) * (turns > 1 ? 1 : 0) - cost.compute * (1 - 1 / turns));
  }

  const Problem& problem_;
  const Chip& chip_;
  const CubePass& pass_;
  const BlockMap& map_;
  const Extents size_;
  const std::int64_t items_;
  const double group_;  // Products of the tile's shape that lie side by side.
  const Steps chunks_, rows_, cols_;
};

}  // namespace

BlockCost block_cost(const Problem& problem, const Chip& chip, const CubePass& pass,
                     const BlockMap& map, Extents size, bool partial) {
  return BlockModel(problem, chip, pass, map, size).cost(partial);
}

}  // namespace tilewright
