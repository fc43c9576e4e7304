"""A binary min-heap of nodes in preallocated arrays, for kernels."""

from byroad.support.arrays import Floats, Ints
from byroad.support.kernels import subkernel


@subkernel
def push(keys: Floats, nodes: Ints, size: int, key: float, node: int) -> int:
    """Add a node, and give the new size."""
    at = size
    while at > 0 and keys[(at - 1) >> 1] > key:
        parent = (at - 1) >> 1
        keys[at], nodes[at] = keys[parent], nodes[parent]
        at = parent
    keys[at], nodes[at] = key, node
    return size + 1


@subkernel
def pop(keys: Floats, nodes: Ints, size: int) -> int:
    """Remove the top, which is at index 0, and give the new size."""
    size -= 1
    key, node, at = keys[size], nodes[size], 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        child += keys[child + 1] < keys[child]  # may read the slot just freed, whose key then stops the loop
        if keys[child] >= key:
            break
        keys[at], nodes[at] = keys[child], nodes[child]
        at = child
    keys[at], nodes[at] = key, node
    return size
