#include "tilewright/chip.h"

#include <gmock/gmock.h>

#include <cstdlib>
#include <fstream>
#include <random>
#include <set>

#include "chip/costs.h"
#include "tilewright/error.h"

namespace tilewright {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::string_view kToml = R"(chip_version = 1
name = "Half"
base = "ascend950pr"
cube_cores = 16  # of 32

[bytes]
l0c = 131_072
)";

constexpr std::string_view kIni = R"(# A made-up part.
[version]
SoC_version=Ascend910B7
Short_SoC_version=Ascend910B
NpuArch=2201

[SoCInfo]
cube_core_cnt=10
vector_core_cnt=20
memory_size=
l2_size=1048576

[AICoreSpec]
cube_freq=1000
l0_a_size=32768
l0_b_size=16384
l0_c_size=65536
l1_size=262144
bt_size=512
ub_size=196608

[AICoreMemoryRates]
ddr_rate=40
l2_rate=90
l1_to_l0_a_rate=512
l1_to_l0_b_rate=256

[VectorCoreSpec]
ub_size=4096
)";

std::string replaced(std::string_view original, std::string_view from, std::string_view to) {
  std::string text(original);
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string as_windows_saves(std::string_view text) {
  return "\xEF\xBB\xBF" + replaced(text, "\n", "\r\n");
}

std::string written(const std::string& name, std::string_view text) {
  std::string path = testing::TempDir() + "tilewright_chip_" + name;
  std::ofstream(path, std::ios::binary) << text;
  return path;
}

TEST(BuiltinChips, HaveTheirPublishedPeaks) {
  const std::pair<const char*, double> peaks[] = {
      {"Ascend950PR", 432.5}, {"Ascend950PR_957b", 378.5}, {"Ascend950DT", 432.5},
      {"Ascend910B1", 363.7}, {"Ascend910B2", 353.9},      {"Ascend910B3", 294.9},
      {"Ascend910B4", 245.8}, {"Ascend910_9382", 353.9},   {"A3", 363.7}};
  for (const auto& [name, tflops] : peaks) {
    EXPECT_NEAR(load_chip(name).peak_tflops(DType::fp16), tflops, 0.05) << name;
  }
  EXPECT_NEAR(load_chip("Ascend950DT").peak_tflops(DType::fp32), 27.0, 0.05);
  EXPECT_NEAR(load_chip("Ascend950DT").peak_tflops(DType::fp32, true), 216.3, 0.05);
}

TEST(BuiltinChips, OnlyThe950HasFp8) {
  for (const auto& [chip, aliases] : builtin_chips()) {
    EXPECT_EQ(chip.supports(DType::fp8_e5m2), chip.name.starts_with("Ascend950")) << chip.name;
    EXPECT_EQ(chip.vector_cores, 2 * chip.cube_cores) << chip.name;
  }
}

TEST(BuiltinChips, EveryNameFindsItsOwnChipInAnyCase) {
  std::set<std::string> seen;
  for (auto [chip, names] : builtin_chips()) {
    names.push_back(chip.name);
    for (const std::string& name : names) {
      EXPECT_TRUE(seen.insert(name).second) << name;
      EXPECT_EQ(load_chip(replaced(name, "Ascend", "aSCEND")), chip);
      EXPECT_EQ(load_chip(replaced(name, "Ascend", "")), chip);
    }
  }
  EXPECT_THAT([] { load_chip("Ascend1000"); },
              ThrowsMessage<Error>(AllOf(HasSubstr("'Ascend1000'"), HasSubstr("Ascend910B4"))));
}

TEST(DefaultChip, FollowsTheEnvironment) {
  setenv("TILEWRIGHT_CHIP", "ascend910b3", 1);
  EXPECT_EQ(default_chip().cube_cores, 20);
  setenv("TILEWRIGHT_CHIP", "nothing", 1);
  EXPECT_THAT(default_chip, ThrowsMessage<Error>(HasSubstr("TILEWRIGHT_CHIP: unknown chip")));
  unsetenv("TILEWRIGHT_CHIP");
  EXPECT_EQ(default_chip().name, "Ascend950PR");
}

TEST(ChipToml, ChangesOnlyWhatItStates) {
  Chip expected = load_chip("Ascend950PR");
  expected.name = "Half";
  expected.cube_cores = 16;
  expected.bytes.l0c = 131072;
  EXPECT_EQ(chip_from_toml(kToml, "half.toml"), expected);
  EXPECT_EQ(load_chip(written("windows.TOML", as_windows_saves(kToml))), expected);
  EXPECT_EQ(chip_from_toml(replaced(kToml, "= 16", "= 16.0"), "half.toml"), expected);
  EXPECT_EQ(chip_from_toml("base = 'A3'", "a.b/mine.toml").name, "mine");
}

TEST(ChipToml, ReadsBackWhatItWrites) {
  for (auto [chip, aliases] : builtin_chips()) {
    chip.name += " \"昇腾\" 'a\\b'";
    chip.achieved.hbm = 1.0 / 3;
    EXPECT_EQ(chip_from_toml(to_toml(chip), "written.toml"), chip) << to_toml(chip);
  }
}

TEST(ChipToml, RefusesWhatItCannotUse) {
  const std::array<const char*, 3> faults[] = {
      {"cube_cores", "cube_core", "c.toml:4: unknown key 'cube_core'; expected one of"},
      {"l0c", "l0_c", "c.toml:7: unknown key 'bytes.l0_c'; expected one of l1, l0a"},
      {"[bytes]", "[memory]", "unknown key 'memory'"},
      {"cube_cores", "'bytes.l1'", "unknown key 'bytes.l1'"},
      {"= 16", "= 0", "cube_cores is 0, but must be from 1 to 4096"},
      {"= 16", "= 16.5", "c.toml:4: cube_cores must be a whole number"},
      {"= 16", "= true", "cube_cores must be a whole number"},
      {"= 16", "= '16'", "cube_cores must be a whole number"},
      {"cube_cores = 16", "clock_mhz = nan", "clock_mhz is nan"},
      {"131_072", "128", "bytes.l0c is 128, but must be from 2048"},
      {"= 16", "=", "c.toml:4: "},
      {"version = 1", "version = 2\nnew_key = 1", "chip_version is 2"},
      {"ascend950pr", "H100", "base 'H100' is not a built-in chip"},
      {"base =", "#", "arch is missing"},
      {"\"Half\"", "\"\"", "the name must be"}};
  for (const auto& fault : faults) {
    EXPECT_THAT([&] { chip_from_toml(replaced(kToml, fault[0], fault[1]), "c.toml"); },
                ThrowsMessage<Error>(HasSubstr(fault[2])));
  }
}

TEST(ChipToml, SurvivesTheDeepestKeys) {
  for (const std::size_t depth : {8'000, 500'000}) {
    std::string text;
    for (std::size_t i = 0; i < depth; ++i) text += "a.";
    EXPECT_THROW(chip_from_toml(text + "a = 1", "deep.toml"), Error);
  }
}

TEST(PlatformIni, TakesSizesFromTheFileButNotItsWrongRates) {
  const Chip chip = chip_from_platform_ini(kIni, "p.ini");
  EXPECT_EQ(chip.name, "Ascend910B7");
  EXPECT_EQ(chip.cube_cores, 10);
  EXPECT_EQ(chip.vector_cores, 20);
  EXPECT_EQ(chip.clock_mhz, 1000);
  EXPECT_EQ(chip.bytes,
            (Chip::Bytes{262144, 32768, 16384, 65536, 512, 188160, 1048576, 64LL << 30}));
  EXPECT_EQ(chip.bytes_per_cycle.gm_to_l1, 90);
  EXPECT_EQ(chip.bytes_per_cycle.l1_to_l0a, 256);
  EXPECT_EQ(chip.bytes_per_cycle.l1_to_l0b, 128);
  EXPECT_EQ(chip.hbm_tb_per_s, 1.76);
  EXPECT_FALSE(chip.supports(DType::fp8_e4m3));
}

TEST(PlatformIni, RatesHbmByNameAndElseByDdrRate) {
  EXPECT_EQ(chip_from_platform_ini(replaced(kIni, "B7", "B4"), "p.ini").hbm_tb_per_s, 0.88);
  const Chip unknown_950 = chip_from_platform_ini(replaced(kIni, "2201", "3510"), "p.ini");
  EXPECT_NEAR(unknown_950.hbm_tb_per_s, 2.112, 1e-9);
  EXPECT_EQ(unknown_950.bytes.ub, 196608);
}

TEST(PlatformIni, ReadsTheSameChipHoweverItIsSaved) {
  const std::string variants[] = {
      as_windows_saves(kIni),
      replaced(kIni, "=", " = "),
      replaced(kIni, "\n", "  # checked\n"),
      replaced(kIni, "\n", "\n  "),
      replaced(kIni, "NpuArch=2201", ""),
      replaced(kIni, "bt_size=512", "bt_size=512\nbt_size=64"),
      replaced(kIni, "bt_size", "7=Intrinsic_vconv|" + std::string(800, 'x') + "\nbt_size")};
  for (const std::string& text : variants) {
    EXPECT_EQ(load_chip(written("variant.ini", text)), chip_from_platform_ini(kIni, "p.ini"));
  }
}

TEST(PlatformIni, RefusesWhatItCannotUse) {
  const std::array<const char*, 3> faults[] = {
      {"l1_size=262144", "", "p.ini: [AICoreSpec] l1_size is missing"},
      {"262144", "256K", "l1_size is '256K'"},
      {"196608", "-9223372036854775808", "ub_size is '-9223372036854775808'"},
      {"cnt=10", "cnt=0", "cube_cores is 0"},
      {"2201", "2002", "NpuArch is 2002"},
      {"NpuArch=", "NpuArch ", "p.ini:5: expected"}};
  for (const auto& fault : faults) {
    EXPECT_THAT([&] { chip_from_platform_ini(replaced(kIni, fault[0], fault[1]), "p.ini"); },
                ThrowsMessage<Error>(HasSubstr(fault[2])));
  }
}

TEST(ChipFiles, SayWhyTheyCannotBeRead) {
  EXPECT_THAT([] { load_chip("absent.toml"); }, ThrowsMessage<Error>(HasSubstr("cannot read")));
  EXPECT_THAT([] { load_chip(written("wide.ini", {"\xFF\xFE[\0v\0", 6})); },
              ThrowsMessage<Error>(HasSubstr("not UTF-8")));
  EXPECT_THAT([] { load_chip(written("huge.ini", std::string(2 << 20, '\n'))); },
              ThrowsMessage<Error>(HasSubstr("at most")));
}

TEST(ChipFiles, DamagedOnesGiveAValidChipOrAnError) {
  constexpr std::string_view kAlphabet = "0123456789-.e_=[]#\"' \n\r\xFF";
  std::mt19937 random(1);
  int accepted = 0;
  for (int i = 0; i < 4000; ++i) {
    std::string text(i % 2 == 0 ? kToml : kIni);
    for (int edit = 0; edit <= i % 3; ++edit) {
      text[random() % text.size()] = kAlphabet[random() % kAlphabet.size()];
    }
    std::optional<Chip> chip;
    try {
      chip = i % 2 == 0 ? chip_from_toml(text, "file") : chip_from_platform_ini(text, "file");
    } catch (const Error& error) {
      ASSERT_THAT(error.what(), testing::StartsWith("file:"));
      continue;
    }
    ASSERT_NO_THROW(validate(*chip));
    ++accepted;
  }
  EXPECT_GT(accepted, 100);
}

TEST(InstructionCosts, CountWholeFractalsAndALeastTime) {
  Chip chip = load_chip("Ascend950PR");
  chip.achieved = {};
  chip.min_cycles.gm_to_l1 = 139;
  EXPECT_EQ(mmad_cycles(chip, DType::fp16, false, 256, 256, 64), 1024);
  EXPECT_EQ(mmad_cycles(chip, DType::int8, false, 241, 241, 33), 512);
  EXPECT_EQ(mmad_cycles(chip, DType::fp32, false, 16, 16, 1), 8);
  EXPECT_EQ(copy_cycles(chip, Path::gm_to_l1, 100'000), 1000);
  EXPECT_EQ(copy_cycles(chip, Path::gm_to_l1, 32), 139);
}

TEST(InstructionCosts, FollowWhatACardAchieves) {
  Chip chip = load_chip("Ascend910B1");
  chip.achieved = {.cube = 0.5, .loads = 0.5, .loads_on_miss = 0.25};
  chip.rows = {.alignment_bytes = 256, .unaligned_bytes = 512, .fractal_cycles = 3};
  EXPECT_EQ(mmad_cycles(chip, DType::fp16, false, 256, 256, 64), 2048);
  EXPECT_EQ(copy_cycles(chip, Path::gm_to_l1, 110'000), 2000);
  EXPECT_EQ(miss_slowdown(chip, 0.5), 2.5);

  EXPECT_EQ(strided_bytes(chip, 10, 512, 768), 5120);
  EXPECT_EQ(strided_bytes(chip, 10, 512, 640), 5120 + 5 * 512);  // Every other row is aligned.
  EXPECT_EQ(strided_bytes(chip, 1, 512, 514), 512);

  EXPECT_EQ(fractal_load_cycles(chip, 10, 65535), 30);
  EXPECT_EQ(fractal_load_cycles(chip, 10, 65536), 10 * chip.min_cycles.copy_interval);
}

}  // namespace
}  // namespace tilewright
