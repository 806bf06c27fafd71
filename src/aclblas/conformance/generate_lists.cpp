// Writes the project's own test lists into a folder. The build runs it.

#include <array>
#include <cstdio>

#include "aclblas/conformance/list_writer.h"

namespace tilewright::conformance {
namespace {

using Shape = std::array<int, 4>;  // m, n, k and the batch count.

constexpr std::array kTransposes = {"NN", "NT", "NC", "TN", "TT", "TC", "CN", "CT", "CC"};
constexpr std::array kAlphas = {"0;0",   "1;0",     "-1;0",      "0;1",    "0;-1",
                                "0.5;0", "1.5;0.3", "-0.7;-1.1", "0.001;2"};
constexpr std::array kBetas = {"0;0", "1;0", "-1;0", "0;1", "0.5;0", "0.3;0.7", "-1.3;0.1", "2;-3"};
constexpr const char* kUnit = "RANDOM_NORM_1";
constexpr const char* kNan = "VALUE_NORM_NAN";

Cells cells(const Shape& shape) {
  return Cells(shape[0], shape[1], shape[2], shape[3]).scalars("1.5;0.3", "0.3;-0.7");
}

// Every draw is a statement of its own, since C++ leaves the order of arguments open.
void draw_transposes_and_padding(ListWriter& list, Cells& row) {
  row.transposes(list.one_of(kTransposes));
  std::array<int, 3> padding{};
  for (int& rows : padding) rows = list.between(0, 1) == 0 ? 0 : list.between(1, 17);
  row.padded(padding[0], padding[1], padding[2]);
}

// Of at most `budget` multiply-adds.
Shape draw_shape(ListWriter& list, int max_log2, int max_batch_log2, double budget) {
  for (;;) {
    const Shape shape = {list.side(max_log2), list.side(max_log2), list.side(max_log2),
                         list.side(max_batch_log2)};
    if (1.0 * shape[0] * shape[1] * shape[2] * shape[3] <= budget) return shape;
  }
}

Cells draw_case(ListWriter& list, const Shape& shape) {
  Cells row = cells(shape);
  draw_transposes_and_padding(list, row);
  row.set("alpha", kAlphas[list.between(1, kAlphas.size() - 1)]);
  row.set("beta", list.one_of(kBetas));
  if (row["beta"] == "0;0") row.set("c_fill", kNan);
  return row;
}

void add_sweeps(ListWriter& list) {
  for (const char* pair : kTransposes) {
    list.add("TC_L0", "small_output", cells({7, 5, 9, 2}).transposes(pair));
    list.add("TC_L0", "plain_product",
             cells({48, 32, 40, 3}).transposes(pair).scalars("1;0", "0;0"));
  }
  for (const int side : {0,  1,  2,  3,  5,  7,   8,   13,  15,  16,  17, 31,
                         32, 33, 63, 64, 65, 127, 128, 129, 255, 256, 257}) {
    list.add("TC_SQ", "square", cells({side, side, side, 2}));
  }
  for (const char* alpha : kAlphas) {
    for (const char* beta : kBetas) {
      const Shape shape =
          list.one_of(std::array<Shape, 3>{{{9, 11, 13, 3}, {37, 29, 21, 2}, {64, 48, 80, 2}}});
      list.add("TC_AB", "scalars",
               cells(shape).transposes(list.one_of(kTransposes)).scalars(alpha, beta));
    }
  }
  for (const int batch : {1, 2, 3, 4, 7, 8, 16, 31, 64, 127, 256, 1000, 4097}) {
    list.add("TC_BC", "batch_count", cells({12, 10, 14, batch}));
  }
  for (const char* pair : {"NN", "CT"}) {
    for (const auto& [a, b, c] :
         {std::array{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {3, 5, 7}, {991, 487, 223}}) {
      list.add("TC_LD", "leading_dimensions",
               cells({33, 27, 19, 3}).transposes(pair).padded(a, b, c));
    }
  }
  for (const Shape& shape : {Shape{96, 96, 96, 2},
                             {100, 130, 70, 2},
                             {191, 65, 127, 1},
                             {64, 200, 257, 1},
                             {300, 17, 111, 2},
                             {19, 280, 150, 2},
                             {50, 40, 1100, 1},
                             {160, 176, 8, 4}}) {
    for (const char* pair : kTransposes) list.add("TC_CV", "medium", cells(shape).transposes(pair));
  }
}

void add_fills(ListWriter& list) {
  const auto add = [&](const char* description, const Shape& shape, const char* a, const char* b,
                       const char* c) {
    list.add("TC_FL", description, cells(shape).fills(a, b, c));
  };
  add("uniform", {64, 64, 64, 2}, "RANDOM_NORM_5_5", "RANDOM_NORM_5_5", "RANDOM_NORM_5_5");
  add("normal", {64, 64, 64, 2}, "RANDOM_GAUSS_1", "RANDOM_GAUSS_1", "RANDOM_GAUSS_1");
  add("zero_and_alternating", {32, 32, 32, 2}, "VALUE_NORM_0", "RANDOM_ALTER", kUnit);
  // With a cycle of seven values down 35 rows, most rows hold no value that can overflow.
  add("extreme", {35, 24, 16, 2}, "RANDOM_EXTREME", kUnit, kUnit);
  add("infinity", {24, 24, 24, 2}, "VALUE_NORM_INF", kUnit, kUnit);
  add("nan", {24, 24, 24, 2}, kUnit, kNan, kUnit);
}

void add_edges(ListWriter& list) {
  const auto base = [] { return cells({8, 6, 4, 2}); };
  const auto accept = [&](std::string_view description, const Cells& row) {
    list.add("TC_ED", description, row);
  };
  const auto refuse = [&](std::string_view description, Cells row) {
    accept(description, row.expect("INVALID_VALUE"));
  };
  for (const std::string size : {"m", "n", "k", "batchCount"}) {
    accept(size + "_zero", base().set(size, 0));
    refuse(size + "_negative", base().set(size, -1));
  }
  for (const std::string pointer : {"alpha", "beta", "aarray", "barray", "carray"}) {
    refuse(pointer + "_null", base().set(pointer + "_null", "true"));
  }
  refuse("transa_invalid", base().set("transA", "INVALID"));
  refuse("transb_invalid", base().set("transB", "INVALID"));
  refuse("transa_next_value", base().set("transA", 114));
  for (const char* pair : {"NN", "TC"}) {
    refuse("lda_short", base().transposes(pair).padded(-1, 0, 0));
    refuse("ldb_short", base().transposes(pair).padded(0, -1, 0));
  }
  refuse("ldc_short", base().padded(0, 0, -1));
  refuse("ldc_zero_when_empty", base().set("m", 0).set("ldc", 0));
  refuse("null_array_when_empty", base().set("m", 0).set("aarray_null", "true"));
  refuse("null_array_when_k_zero", base().set("k", 0).set("barray_null", "true"));
  accept("k_zero_beta_zero_clears_nan", base().set("k", 0).set("beta", "0;0").set("c_fill", kNan));
  accept("k_zero_beta_one_keeps_infinity",
         base().set("k", 0).set("beta", "1;0").set("c_fill", "VALUE_NORM_INF"));
  accept("alpha_zero_ignores_inputs", base().set("alpha", "0;0").fills(kNan, kNan, kUnit));
  accept("beta_zero_ignores_c", base().set("beta", "0;0").set("c_fill", kNan));
  accept("all_sizes_zero", cells({0, 0, 0, 0}));
}

void add_large(ListWriter& list) {
  const std::vector<Shape> named = {{256, 256, 256, 32}, {512, 512, 512, 16}, {1024, 1024, 1024, 8},
                                    {2048, 8, 2048, 1},  {8, 2048, 2048, 1},  {1500, 1500, 4, 1},
                                    {96, 96, 4096, 1},   {4, 4, 4, 70'000}};
  for (const Shape& shape : named)
    list.add("TC_PF", "plain_product", cells(shape).scalars("1;0", "0;0"));
  for (std::size_t count = named.size(); count < 200;) {
    const Shape shape = draw_shape(list, 10, 6, 1.5e8);
    if (1.0 * shape[0] * shape[1] * shape[2] * shape[3] < 1e7) continue;
    list.add("TC_PF", "large", draw_case(list, shape));
    ++count;
  }
}

// The ten categories and their sizes are those of the vendor's design for CgemmBatched.
ListWriter cgemm_batched_list() {
  ListWriter list;
  add_sweeps(list);
  add_fills(list);
  add_edges(list);
  for (int i = 0; i < 755; ++i)
    list.add("TC_EX", "drawn", draw_case(list, draw_shape(list, 8, 4, 4e6)));
  add_large(list);
  list.add_named("NullHandle", "handle_null", cells({8, 8, 8, 2}).expect("HANDLE_IS_NULLPTR"));
  list.add_named("KZeroIgnoresNonFiniteAlpha", "k_zero",
                 cells({8, 8, 0, 2}).set("alpha", "nan;inf"));
  return list;
}

struct Variant {
  const char* entry;
  const char* a_type = "";
  const char* b_type = "";
  const char* c_type = "";
  const char* compute_type = "";
};

std::vector<Variant> variants() {
  std::vector<Variant> all = {{"Sgemm"},
                              {"Cgemm"},
                              {"SgemmEx"},
                              {"SgemmBatched"},
                              {"SgemmStridedBatched"},
                              {"CgemmStridedBatched"},
                              {"GemmEx", "FP32", "FP32", "FP32"}};
  for (const char* entry : {"GemmEx", "GemmBatchedEx", "GemmStridedBatchedEx"}) {
    all.insert(all.end(), {{entry, "FP16", "FP16", "FP16", "COMPUTE_16F"},
                           {entry, "FP16", "FP16", "FP16"},
                           {entry, "BF16", "BF16", "BF16"}});
    for (const char* a : {"FP8_E4M3", "FP8_E5M2"}) {
      for (const char* b : {"FP8_E4M3", "FP8_E5M2"}) all.push_back({entry, a, b, "FP16"});
    }
  }
  for (const char* input : {"FP32", "FP16", "BF16", "FP8_E4M3", "FP8_E5M2"}) {
    all.push_back({"GemmStridedBatchedEx", input, input, "FP32"});
  }
  all.push_back({"GemmStridedBatchedEx", "COMPLEX64", "COMPLEX64", "COMPLEX64"});
  all.push_back({"GemmStridedBatchedEx", "INT8", "INT8", "INT32", "COMPUTE_32I"});
  return all;
}

// The rule for narrow types bounds each element's relative error, which no sum in FP32 can promise
// where terms cancel. So their data either has one sign, or is whole numbers with exact sums.
void draw_narrow_data(ListWriter& list, Cells& row) {
  const bool integer = row["Atype"] == "INT8";
  if (integer || list.between(0, 2) == 0) {
    const char* fill = integer ? "RANDOM_INT_128_127" : "RANDOM_INT_4";
    row.fills(fill, fill, fill).set("alpha", list.between(-2, 2));
    row.set("beta", list.between(-2, 2));
  } else if (list.between(0, 1) == 0) {
    row.fills("RANDOM_NORM_0_2", "RANDOM_NORM_0_2", "RANDOM_NORM_0_2").scalars("0.7", "1.3");
  } else {
    row.fills("RANDOM_NORM_0_2", "RANDOM_NORM_2_0", kNan).scalars("1", "0");
  }
}

ListWriter other_entries_list() {
  ListWriter list(
      {"entry", "Atype", "Btype", "Ctype", "computeType", "strideA", "strideB", "strideC"});
  for (const Variant& variant : variants()) {
    const std::string entry = variant.entry, type = variant.a_type;
    for (int i = 0; i < 12; ++i) {
      Shape shape = i == 0 ? Shape{256, 136, 320, 2} : draw_shape(list, 8, 3, 2e6);
      if (i == 1) shape[2] = 0;
      if (!entry.contains("Batched")) shape[3] = 1;
      Cells row = draw_case(list, shape);
      row.set("entry", entry)
          .set("Atype", type)
          .set("Btype", variant.b_type)
          .set("Ctype", variant.c_type)
          .set("computeType", variant.compute_type);
      if (i == 0) row.padded(0, 0, 0);
      if (entry[0] != 'C' && type != "COMPLEX64")
        row.scalars("-1.5", row["beta"] == "0;0" ? "0" : "0.3");
      if (!type.empty() && type != "FP32" && type != "COMPLEX64") draw_narrow_data(list, row);
      if (entry.contains("Strided") && i > 1) {
        row.spaced(list.between(0, 9), entry.ends_with("Ex") && i % 3 == 0 ? -1 : 1);
        if (!entry.ends_with("Ex") && i % 3 != 2) row.set(i % 3 == 0 ? "strideA" : "strideB", 0);
      }
      list.add(entry, "drawn", row);
    }
  }
  return list;
}

}  // namespace
}  // namespace tilewright::conformance

int main(int argc, char** argv) {
  using namespace tilewright::conformance;
  try {
    const std::string folder = argc > 1 ? argv[1] : ".";
    cgemm_batched_list().save(folder + "/cgemm_batched.csv");
    other_entries_list().save(folder + "/other_entries.csv");
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
