"""Copies between global memory and tiles, and from tile to tile. None clips at a tensor's edge."""

import struct
from collections.abc import Sequence

from tilewright._core import tile as native
from tilewright._core.tile import AccToVecMode, MemorySpace, Phase, PipeType, TensorLayout

from ._tensors import Tensor
from ._tiles import Tile, reinterpret, set_validshape
from ._types import AtomicType, DataType, FillPadMode, ReluPreMode, UnsupportedError

_LAST_TWO_AXES = (-2, -1)
# An integer below this would be the bits of a subnormal number, so it means itself.
_LEAST_BIT_PATTERN = 1 << 23


def _axes(order: Sequence[int] | None) -> Sequence[int]:
    if order is None:
        return _LAST_TWO_AXES
    if len(order) != 2:
        raise UnsupportedError(f"order={list(order)} is not supported: name two axes")
    return order


def _scale(scale: float | Tile | None) -> float | native.Tile | None:
    if isinstance(scale, Tile):
        return scale._native
    if isinstance(scale, int) and abs(scale) >= _LEAST_BIT_PATTERN:
        return float(struct.unpack("f", struct.pack("I", scale & 0xFFFF_FFFF))[0])
    return scale


def _store_options(
    atomic: AtomicType, phase: Phase | None, relu: ReluPreMode | None, scale: float | Tile | None
) -> tuple[bool, Phase | None, bool, float | native.Tile | None]:
    return atomic is AtomicType.AtomicAdd, phase, relu is not None, _scale(scale)


def _load_scales(
    tile: Tile, tensor: Tensor, offsets: Sequence[int], order: Sequence[int] | None
) -> None:
    """MX scales lie in pairs along k, with the two of a pair on the tensor's last axis."""
    last = len(tensor.shape) - 1
    rows, cols = order or (last - 2, last - 1)
    is_left = tile._native.layout is TensorLayout.ZZ
    along_k = cols if is_left else rows
    for pair in range((tile.valid_shape[is_left] + 1) // 2):
        two = slice(2 * pair, 2 * pair + 2)
        start = [at + pair * (axis == along_k) for axis, at in enumerate(offsets)]
        window = tile._window(slice(None), two) if is_left else tile._window(two, slice(None))
        axes = (rows, last) if is_left else (last, cols)
        native.load(window._native, tensor._native, start, axes, False)


def load(
    dst_tile: Tile,
    src_tensor: Tensor,
    offsets: Sequence[int],
    *,
    order: Sequence[int] | None = None,
) -> None:
    """Fills the valid area of a tile in L1 or UB, on pipe MTE2.

    `offsets` has an entry for each axis. `order` names the axes along the tile's rows and columns,
    by default the last two; a descending pair transposes.
    """
    if dst_tile.dtype is DataType.FP8E8M0 and len(offsets) > 2 and src_tensor.shape[-1] == 2:
        _load_scales(dst_tile, src_tensor, offsets, order)
    else:
        native.load(dst_tile._native, src_tensor._native, offsets, _axes(order), False)


def load_tile(
    dst_tile: Tile,
    src_tensor: Tensor,
    tile_offsets: Sequence[int],
    *,
    order: Sequence[int] | None = None,
) -> None:
    """As `load`, with the offsets along the two axes counted in tiles."""
    native.load(dst_tile._native, src_tensor._native, tile_offsets, _axes(order), True)


def store(
    dst_tensor: Tensor,
    src_tile: Tile,
    offsets: Sequence[int],
    *,
    relu_pre_mode: ReluPreMode | None = None,
    scale: float | Tile | None = None,
    order: Sequence[int] | None = None,
    atomic: AtomicType = AtomicType.AtomicNone,
    phase: Phase | None = None,
) -> None:
    """Writes the valid area of a tile in UB (pipe MTE3) or L0C (pipe FIX, which converts it)."""
    how = _store_options(atomic, phase, relu_pre_mode, scale)
    native.store(dst_tensor._native, src_tile._native, offsets, _axes(order), False, *how)


def store_tile(
    dst_tensor: Tensor,
    src_tile: Tile,
    tile_offsets: Sequence[int],
    *,
    relu_pre_mode: ReluPreMode | None = None,
    scale: float | Tile | None = None,
    order: Sequence[int] | None = None,
    atomic: AtomicType = AtomicType.AtomicNone,
    phase: Phase | None = None,
) -> None:
    """As `store`, with the offsets along the two axes counted in tiles."""
    how = _store_options(atomic, phase, relu_pre_mode, scale)
    native.store(dst_tensor._native, src_tile._native, tile_offsets, _axes(order), True, *how)


def _as_written_by(src: Tile, dst: Tile) -> Tile:
    """UB gives L1 its fractals as they are, so NZ into ZN transposes. Offsets count as in UB."""
    layouts = {src._native.layout, dst._native.layout}
    path = src.type.target_memory, dst.type.target_memory
    if path != (MemorySpace.Vec, MemorySpace.Mat) or layouts != {TensorLayout.NZ, TensorLayout.ZN}:
        return dst
    turned = reinterpret(dst, shape=dst.shape[::-1], layout=src._native.layout)
    set_validshape(turned, dst.valid_shape[::-1])
    return turned


def move(
    dst_tile: Tile,
    src_tile: Tile,
    offset: Sequence[int] | None = None,
    *,
    acc_to_vec_mode: AccToVecMode | None = None,
    relu_pre_mode: ReluPreMode | None = None,
    scale: float | Tile | None = None,
    phase: Phase | None = None,
) -> None:
    """Copies a tile and converts its layout. The two memories choose the pipe.

    With an offset it extracts from a source at least as large, or inserts a smaller one.
    """
    fixpipe = (phase, relu_pre_mode is not None, _scale(scale))
    native.move(
        _as_written_by(src_tile, dst_tile)._native,
        src_tile._native,
        offset,
        acc_to_vec_mode,
        *fixpipe,
    )
    if dst_tile.type.target_memory is MemorySpace.Scaling:
        # PyPTO Pro asks for nothing between this and the store that reads the scales.
        native.barrier(PipeType.FIX)


def insert(
    dst_tile: Tile,
    src_tile: Tile,
    offset: Sequence[int],
    *,
    relu_pre_mode: ReluPreMode | None = None,
    scale: float | Tile | None = None,
    phase: Phase | None = None,
) -> None:
    """Puts a tile into a larger one."""
    move(dst_tile, src_tile, offset, relu_pre_mode=relu_pre_mode, scale=scale, phase=phase)


def fillpad(out: Tile, src: Tile, *, mode: FillPadMode = FillPadMode.NORMAL) -> None:
    """Copies the source's valid area, and writes the destination's `pad` around it."""
    if mode is not FillPadMode.EXPAND and out.shape != src.shape:
        raise ValueError(f"fillpad of {src} into the other shape of {out} needs FillPadMode.EXPAND")
    if mode is FillPadMode.INPLACE and out._native.address != src._native.address:
        raise ValueError(f"FillPadMode.INPLACE needs one address, but has {src} and {out}")
    native.fillpad(out._native, src._native)
