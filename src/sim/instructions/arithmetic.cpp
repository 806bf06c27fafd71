// The vector instructions that compute.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "sim/instructions/lanes.h"

namespace tilewright::tile {

using namespace sim;

namespace {

struct Operation {
  const char* name;
  Types types;
  Rate rate = Rate::plain;
};

constexpr auto kUnary = std::to_array<Operation>({
    {"abs", kFloats | types(Element::int8, Element::int16, Element::int32)},
    {"neg", kNumbers & ~kBytes},
    {"relu", kFloats | types(Element::int32)},
    {"exp", kFloats, Rate::slow},
    {"log", kFloats, Rate::slow},
    {"sqrt", kFloats, Rate::slow},
    {"rsqrt", kFloats, Rate::slow},
    {"recip", kFloats, Rate::slow},
    {"bit_not", kIntegers},
});

constexpr auto kBinary = std::to_array<Operation>({
    {"add", kNumbers},
    {"sub", kNumbers},
    {"mul", kNumbers & ~kBytes},
    {"div", (kIntegers & ~kBytes) | kFloats, Rate::slow},
    {"maximum", kNumbers},
    {"minimum", kNumbers},
    {"bit_and", kIntegers},
    {"bit_or", kIntegers},
    {"bit_xor", kIntegers},
    {"shift_left", kIntegers},
    {"shift_right", kIntegers},
});

double evaluate(Unary operation, double x) {
  switch (operation) {
    case Unary::abs: return std::abs(x);
    case Unary::neg: return -x;
    case Unary::relu: return x < 0 ? 0 : x;
    case Unary::exp: return std::exp(x);
    case Unary::log: return std::log(x);
    case Unary::sqrt: return std::sqrt(x);
    case Unary::rsqrt: return 1 / std::sqrt(x);
    default: return 1 / x;
  }
}

Integer evaluate(Unary operation, Integer x) {
  switch (operation) {
    case Unary::abs: return x < 0 ? -x : x;
    case Unary::neg: return -x;
    case Unary::relu: return x < 0 ? 0 : x;
    default: return ~x;
  }
}

double evaluate(Binary operation, double x, double y) {
  switch (operation) {
    case Binary::add: return x + y;
    case Binary::sub: return x - y;
    case Binary::mul: return x * y;
    case Binary::div: return x / y;
    case Binary::maximum: return std::isnan(y) || y > x ? y : x;
    default: return std::isnan(y) || y < x ? y : x;
  }
}

// Only the low 64 bits of a result are ever kept. The card leaves a division by zero undefined.
Integer evaluate(Binary operation, Integer x, Integer y) {
  const auto low = static_cast<std::uint64_t>(x);
  const bool shifts_out = y < 0 || y > 63;
  switch (operation) {
    case Binary::add: return x + y;
    case Binary::sub: return x - y;
    case Binary::mul: return low * static_cast<std::uint64_t>(y);
    case Binary::div: return y == 0 ? -1 : x / y;
    case Binary::maximum: return std::max(x, y);
    case Binary::minimum: return std::min(x, y);
    case Binary::bit_and: return x & y;
    case Binary::bit_or: return x | y;
    case Binary::bit_xor: return x ^ y;
    case Binary::shift_left: return shifts_out ? 0 : low << static_cast<int>(y);
    default: return x >> (shifts_out ? 64 : static_cast<int>(y));
  }
}

template <typename Number>
bool holds(Compare relation, Number x, Number y) {
  switch (relation) {
    case Compare::eq: return x == y;
    case Compare::ne: return x != y;
    case Compare::lt: return x < y;
    case Compare::le: return x <= y;
    case Compare::gt: return x > y;
    default: return x >= y;
  }
}

Values combined(Binary operation, const Values& a, const Values& b) {
  Values result = with_numbers(a.dtype, [&](auto to_numbers) {
    auto numbers = to_numbers(a);
    std::ranges::transform(numbers, to_numbers(b), numbers.begin(),
                           [operation](auto x, auto y) { return evaluate(operation, x, y); });
    return from_numbers(a.dtype, a.shape, numbers);
  });
  result.marks = a.marks;
  result.lower_marks(b);
  return result;
}

// Folds the upper half onto the lower until one line is left, rounding each time as a tree does.
Values reduced(Binary operation, Values values, bool rows) {
  for (std::int64_t length = rows ? values.shape.cols : values.shape.rows; length > 1;) {
    const auto part = [&](std::int64_t first, std::int64_t count) {
      return rows ? values.block({0, first}, {values.shape.rows, count})
                  : values.block({first, 0}, {count, values.shape.cols});
    };
    const std::int64_t pairs = length / 2;
    length -= pairs;
    Values folded = part(0, length);
    folded.paste(combined(operation, part(0, pairs), part(length, pairs)), {});
    values = std::move(folded);
  }
  return values;
}

Shape line_of(Call& call, Shape shape, int dim) {
  if (dim != 0 && dim != 1)
    call.refuse({FaultKind::operands}, "dim is {}, but must be 0 or 1", dim);
  return dim == 0 ? Shape{shape.rows, 1} : Shape{1, shape.cols};
}

}  // namespace

void apply(Unary operation, const Tile& dst, const Tile& src, Location where) {
  const Operation& facts = kUnary.at(static_cast<std::size_t>(operation));
  issue(facts.name, where, [&](Call& call) {
    VectorCall vector(call, dst, facts.types);
    price_lanes(call, vector.to, facts.rate);
    call.submit([operation, to = vector.to, from = vector.like_destination(src)](Step& step) {
      Values values = from.read(step);
      Values result = with_numbers(to.dtype, [&](auto to_numbers) {
        auto numbers = to_numbers(values);
        for (auto& x : numbers) x = evaluate(operation, x);
        return from_numbers(to.dtype, to.extent, numbers);
      });
      result.marks = std::move(values.marks);
      step.write(to, result);
    });
  });
}

void apply(Binary operation, const Tile& dst, const Tile& a, const Source& b, Location where) {
  const Operation& facts = kBinary.at(static_cast<std::size_t>(operation));
  issue(facts.name, where, [&](Call& call) {
    VectorCall vector(call, dst, facts.types);
    const std::array in = {vector.like_destination(a), vector.like_destination(b)};
    price_lanes(call, vector.to, facts.rate);
    call.submit([operation, to = vector.to, in](Step& step) {
      const Values first = in[0].read(step);
      step.write(to, combined(operation, first, in[1].read(step)));
    });
  });
}

void multiply_add(const Tile& dst, const Tile& a, const Source& b, Location where) {
  issue("multiply_add", where, [&](Call& call) {
    VectorCall vector(call, dst, kFloats | types(Element::bf16));
    const std::array in = {vector.like_destination(a), vector.like_destination(b)};
    price_lanes(call, vector.to, Rate::plain);
    call.submit([to = vector.to, in](Step& step) {
      const std::array terms = {step.read(to), in[0].read(step), in[1].read(step)};
      std::vector<double> sums = to_reals(terms[0]);
      const std::vector<double> x = to_reals(terms[1]);
      const std::vector<double> y = to_reals(terms[2]);
      for (std::size_t i = 0; i < sums.size(); ++i) {
        sums[i] = to.dtype == Element::fp32
                      ? std::fma(static_cast<float>(x[i]), static_cast<float>(y[i]),
                                 static_cast<float>(sums[i]))
                      : std::fma(x[i], y[i], sums[i]);
      }
      Values result = from_numbers(to.dtype, to.extent, sums);
      for (const Values& term : terms) result.lower_marks(term);
      step.write(to, result);
    });
  });
}

void cast(const Tile& dst, const Tile& src, Rounding rounding, Location where) {
  issue("cast", where, [&](Call& call) {
    VectorCall vector(call, dst);
    const Region from = vector.operand(src, src.type.dtype, dst.valid);
    if (rounding == Rounding::odd &&
        (from.dtype != Element::fp32 || vector.to.dtype != Element::fp16)) {
      call.refuse({FaultKind::illegal_path}, "rounding to odd is for fp32 to fp16, not {} to {}",
                  from.dtype, vector.to.dtype);
    }
    price_lanes(call, size_of(from.dtype) > size_of(vector.to.dtype) ? from : vector.to,
                Rate::plain);
    call.submit([rounding, to = vector.to, from](Step& step) {
      step.write(to, converted(step.read(from), to.dtype, rounding));
    });
  });
}

void reduce(Binary operation, const Tile& dst, const Tile& src, const Tile& tmp, int dim,
            Location where) {
  issue("reduce", where, [&](Call& call) {
    VectorCall vector(call, dst, kNumbers);
    if (operation != Binary::add && operation != Binary::maximum && operation != Binary::minimum) {
      call.refuse({FaultKind::illegal_path}, "a reduction is by add, maximum or minimum");
    }
    const Region from = vector.operand(src, dst.type.dtype, src.valid);
    const Shape line = line_of(call, src.valid, dim);
    std::optional<Region> scratch;
    if (!call.core.registers) {
      scratch = vector.operand(tmp, tmp.type.dtype, tmp.valid);
      require_apart(call, tmp, *scratch, src, from);
      if (dst.valid != line) {
        call.refuse(
            {FaultKind::operands, "dim = 0 reduces each row, which is the reverse of NumPy", &dst},
            "dim = {} reduces {} to {}, but the valid shape of {} is {}", dim, src.valid, line, dst,
            dst.valid);
      }
    }
    vector.to = call.region(dst, Call::pitch_of(dst), line);
    price_lanes(call, from, Rate::single_issue);
    call.submit([operation, dim, to = vector.to, from, scratch](Step& step) {
      const Values result = reduced(operation, step.read(from), dim == 0);
      if (scratch) {
        Values spoilt = filled(scratch->dtype, scratch->extent, 0);
        spoilt.marks.assign(spoilt.count(), kUnwritten);
        step.write(*scratch, spoilt);
      }
      step.write(to, result);
    });
  });
}

void expand(Binary operation, const Tile& dst, const Tile& src, const Tile& line, int dim,
            Location where) {
  const Operation& facts = kBinary.at(static_cast<std::size_t>(operation));
  issue("expand", where, [&](Call& call) {
    VectorCall vector(call, dst, facts.types);
    const Input whole = vector.like_destination(src);
    const Region one = vector.operand(line, dst.type.dtype, line_of(call, dst.valid, dim));
    price_lanes(call, vector.to, facts.rate);
    call.submit([operation, dim, to = vector.to, whole, one](Step& step) {
      const Values spread = broadcast(step.read(one), to.extent, dim == 0);
      step.write(to, combined(operation, whole.read(step), spread));
    });
  });
}

void arange(const Tile& dst, Scalar start, Scalar step_size, Location where) {
  issue("arange", where, [&](Call& call) {
    const VectorCall vector(call, dst, kNumbers);
    price_lanes(call, vector.to, Rate::plain);
    call.submit([start, step_size, to = vector.to](Step& step) {
      const auto series = [&]<typename Number>(Number first, Number difference) {
        std::vector<Number> numbers(to.extent.rows * to.extent.cols);
        for (std::size_t i = 0; i < numbers.size(); ++i) {
          numbers[i] = first + static_cast<Number>(i) * difference;
        }
        return from_numbers(to.dtype, to.extent, numbers);
      };
      step.write(to, is_integer(to.dtype)
                         ? series(Integer{start.integer}, Integer{step_size.integer})
                         : series(start.real, step_size.real));
    });
  });
}

void compare(Compare relation, const Tile& mask, const Tile& a, const Source& b, Location where) {
  issue("compare", where, [&](Call& call) {
    VectorCall vector(call, mask, types(Element::uint8));
    vector.admit(a, kNumbers);
    vector.to = mask_region(call, mask, a.valid);
    const Region from = vector.operand(a, a.type.dtype, a.valid);
    price_lanes(call, from, Rate::plain);
    call.submit(
        [relation, to = vector.to, from, other = vector.input(b, from.dtype, a.valid)](Step& step) {
          const std::array sides = {step.read(from), other.read(step)};
          Values bits = filled(Element::uint8, to.extent, 0);
          with_numbers(from.dtype, [&](auto to_numbers) {
            const auto x = to_numbers(sides[0]);
            const auto y = to_numbers(sides[1]);
            for_each_mask_bit(from.extent, [&](std::int64_t i, std::int64_t byte, std::byte bit) {
              if (holds(relation, x[i], y[i])) bits.data()[byte] |= bit;
              bits.lower_mark(byte, std::min(sides[0].mark(i), sides[1].mark(i)));
            });
          });
          step.write(to, bits);
        });
  });
}

}  // namespace tilewright::tile
