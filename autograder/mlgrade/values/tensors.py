"""Codecs for torch's tensors and JAX's arrays."""

import sys
from importlib import import_module
from typing import Any

import numpy as np

from mlgrade.values.codec import Codec, CodecError, Parts, WireError, check_size

# numpy lacks these, so they travel as integers of the same width.
_NOT_IN_NUMPY = ("bfloat16", "float8")


def is_tensor(value: Any) -> bool:
    """Whether this is a dense tensor of torch's."""
    torch = sys.modules.get("torch")
    return torch is not None and type(value) is torch.Tensor and not value.is_sparse


def tensor_like(tensor: Any, array: Any) -> Any:
    """An array's entries, with a tensor's dtype and `requires_grad`."""
    made = import_module("torch").tensor(np.array(array), dtype=tensor.dtype)
    return made.requires_grad_(tensor.requires_grad)


def _name(dtype: Any) -> str:
    return str(dtype).removeprefix("torch.")


def _dtype(name: str) -> Any:
    torch = import_module("torch")
    found = vars(torch).get(name)  # `getattr` would import some of torch's modules by their names
    if not isinstance(found, torch.dtype):
        raise WireError("the message holds an unknown dtype")
    return found


def _values(tensor: Any) -> Any:
    """A dense tensor's entries, as an array that shares nothing with it."""
    check_size(tensor.numel() * tensor.element_size())
    copy = tensor.detach().cpu().clone().resolve_conj().resolve_neg()
    if _name(copy.dtype).startswith(_NOT_IN_NUMPY):
        copy = copy.view(_dtype(f"int{8 * copy.element_size()}"))
    return copy.numpy()


def _encode(tensor: Any) -> Parts:
    layout, sparse = _name(tensor.layout), None
    if tensor.is_quantized or tensor.is_nested or layout not in ("strided", "sparse_coo"):
        raise CodecError("a tensor that is quantized, nested or compressed")
    entries = tensor
    if layout == "sparse_coo":
        merged = tensor.detach().coalesce()
        entries, sparse = merged.values(), (_values(merged.indices()), tuple(tensor.shape))
    data = (_name(tensor.dtype), _values(entries), sparse, tensor.requires_grad, tensor.is_leaf)
    return data, [tensor.grad if tensor.is_leaf else None]


def _decode(data: Any, items: list[Any]) -> Any:
    torch = import_module("torch")
    dtype, array, sparse, requires_grad, is_leaf = data
    tensor = torch.from_numpy(array).clone()
    if dtype.startswith(_NOT_IN_NUMPY):
        tensor = tensor.view(_dtype(dtype))
    if sparse:
        indices, shape = torch.from_numpy(sparse[0]), sparse[1]
        tensor = torch.sparse_coo_tensor(indices, tensor, shape, check_invariants=True).coalesce()
    tensor.requires_grad_(requires_grad)
    if is_leaf:
        tensor.grad = items[0]
        return tensor
    with torch.enable_grad():  # the graph stays behind, and one step stands for it
        return tensor.clone()


def _decode_parameter(data: Any, items: list[Any]) -> Any:
    tensor = _decode(data, [None])
    parameter = import_module("torch").nn.Parameter(tensor.detach(), tensor.requires_grad)
    parameter.grad = items[0]
    return parameter


def _update(tensor: Any, data: Any, items: list[Any]) -> None:
    fresh = _decode(data, [None])
    if tensor.is_sparse or (tensor.shape, tensor.dtype) != (fresh.shape, fresh.dtype):
        tensor.data = fresh.data
    elif _values(tensor).tobytes() != data[1].tobytes():
        tensor.data.copy_(fresh.data)  # in place, so that its views see the change
    if tensor.is_leaf:
        tensor.requires_grad_(fresh.requires_grad)
        tensor.grad = items[0]


def _plain(tensor: Any) -> Any:
    check_size(tensor.numel() * tensor.element_size())
    dense = tensor.detach().to_dense()
    return _values(dense.float() if _name(dense.dtype).startswith(_NOT_IN_NUMPY) else dense)


def _show(tensor: Any) -> str:
    if tensor.numel() > 48 or tensor.ndim > 2:
        return f"a {_name(tensor.dtype)} tensor of shape {tuple(tensor.shape)}"
    return f"tensor({np.array2string(_plain(tensor), precision=4, separator=', ', prefix=' ' * 7)})"


def _tensor(name: str, decode: Any) -> Codec:
    return Codec(
        name,
        _encode,
        decode,
        "torch",
        update=_update,
        plain=_plain,
        snapshot=lambda tensor: _encode(tensor)[0],  # `backward` is meant to fill in `.grad`
        show=_show,
    )


def _encode_jax(value: Any) -> Parts:
    check_size(value.nbytes)
    array = np.asarray(value)
    narrow = array.dtype.name.startswith(_NOT_IN_NUMPY)
    return (array.dtype.name, array.view(f"i{array.itemsize}") if narrow else array), ()


def _decode_jax(data: Any, _: Any) -> Any:
    jnp, (name, array) = import_module("jax.numpy"), data
    if name.startswith(_NOT_IN_NUMPY):
        array = array.view(vars(jnp)[name])
    # Unless it is told otherwise JAX rounds to 32 bits, and then only numpy can hold the value.
    fits = import_module("jax.dtypes").canonicalize_dtype(array.dtype) == array.dtype
    return jnp.asarray(array) if fits else array


def _plain_jax(value: Any) -> Any:
    return np.array(value, np.float32 if value.dtype.name.startswith(_NOT_IN_NUMPY) else None)


def _jax_key_data(key: Any) -> Any:
    return np.array(import_module("jax.random").key_data(key))


CODECS = (
    _tensor("torch.Tensor", _decode),
    _tensor("torch.Parameter", _decode_parameter),
    Codec(
        "torch.Size",
        lambda size: (tuple(size), ()),
        lambda sizes, _: import_module("torch").Size(sizes),
        "torch",
        plain=tuple,
    ),
    Codec("torch.dtype", lambda x: (_name(x), ()), lambda x, _: _dtype(x), "torch", plain=str),
    Codec("jaxlib.ArrayImpl", _encode_jax, _decode_jax, "jax", plain=_plain_jax),
    Codec(
        "jax.PRNGKeyArray",
        lambda key: ((_jax_key_data(key), str(import_module("jax.random").key_impl(key))), ()),
        lambda data, _: import_module("jax.random").wrap_key_data(data[0], impl=data[1]),
        "jax",
        plain=_jax_key_data,
    ),
)
