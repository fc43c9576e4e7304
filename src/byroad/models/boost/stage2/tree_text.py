"""LightGBM's trees as text that is safe to load.

LightGBM trusts a model's text: a wrong child or feature number can crash the process or loop for
ever. So only what prediction needs is kept, and all of that is checked.
"""

import re

import numpy as np

from byroad.support.arrays import Floats, Ints, ranges, starts_of

_WHOLE, _NUMBER = r"-?\d{1,10}+", r"-?(?:\d{1,30}+(?:\.\d{1,30}+)?+(?:e[-+]\d{1,3}+)?+|inf)"


def _line(key: str, item: str) -> str:
    return rf"{key}=(?P<{key}>(?:{item}(?: {item})*+)?+)\n"


_UNUSED = re.compile(
    r"^(?:tree_sizes|monotone_constraints|split_gain|leaf_weight|internal_value|internal_weight|shrinkage)=.*\n",
    re.MULTILINE,
)
_HEAD = re.compile(
    r"tree\nversion=v4\nnum_class=1\nnum_tree_per_iteration=1\nlabel_index=0\nmax_feature_idx=(?P<last>\d{1,5})\n"
    r"(?:objective=(?:regression|regression_l1|huber|fair|quantile|poisson|gamma|tweedie)\n)?(?:average_output\n)?"
    r"feature_names=(?P<names>[f\d ]+)\nfeature_infos=(?P<infos>[none ]+)\n\n",
    re.ASCII,
)
_TREE = re.compile(
    r"Tree=\d+\nnum_leaves=(?P<leaves>[1-9]\d{0,4})\nnum_cat=(?P<sets>\d{1,5})\n"
    + _line("split_feature", _WHOLE)
    + _line("threshold", _NUMBER)
    + _line("decision_type", r"\d\d?+")
    + _line("left_child", _WHOLE)
    + _line("right_child", _WHOLE)
    + _line("leaf_value", _NUMBER)
    + _line("leaf_count", _WHOLE)
    + _line("internal_count", _WHOLE)
    + f"(?:{_line('cat_boundaries', _WHOLE)}{_line('cat_threshold', _WHOLE)})?"
    + r"is_linear=0\n\n\n",
    re.ASCII,
)
_END = "end of trees\n"


def bare_trees(text: str) -> str:
    """Cut the text of a regression `Booster.model_to_string()` down to what predictions and contributions need."""
    text = _UNUSED.sub("", text[: text.index(f"\n{_END}") + 1]) + _END
    features = int(text.partition("max_feature_idx=")[2].partition("\n")[0]) + 1
    names, infos = _feature_lines(features)
    return re.sub(r"feature_names=.*\nfeature_infos=.*", f"feature_names={names}\nfeature_infos={infos}", text, count=1)


def check_trees(text: str, n_features: int | None = None) -> None:
    """Raise ValueError unless `text` is what `bare_trees` gives for well-formed trees."""
    head = _HEAD.match(text)
    if head is None:
        raise ValueError("its trees have no proper heading")
    features = int(head["last"]) + 1
    _require(n_features in (None, features) and head.group("names", "infos") == _feature_lines(features))
    trees, at = [], head.end()
    while tree := _TREE.match(text, at):
        trees.append(tree)
        at = tree.end()
    _require(bool(trees) and text[at:] == _END)

    leaves, sets = (np.array([int(tree[key]) for tree in trees]) for key in ("leaves", "sets"))
    splits = leaves - 1
    feature = _numbers(trees, "split_feature", splits)
    _require(((feature >= 0) & (feature < features)).all() and np.isfinite(_numbers(trees, "leaf_value", leaves)).all())
    _require(
        (_numbers(trees, "leaf_count", leaves) >= 0).all() and (_numbers(trees, "internal_count", splits) > 0).all()
    )
    _check_branches(np.stack([_numbers(trees, side, splits) for side in ("left_child", "right_child")]), splits)
    _check_category_sets(trees, splits, sets)


def _feature_lines(count: int) -> tuple[str, str]:
    return " ".join(f"f{at}" for at in range(count)), " ".join(["none"] * count)


def _numbers(trees: list[re.Match[str]], key: str, counts: Ints) -> Floats:
    """Join one line of every tree, each of which must have as many numbers as `counts` says."""
    lines = [tree[key] or "" for tree in trees]
    _require(np.array_equal([line.count(" ") + bool(line) for line in lines], counts))
    return np.array(" ".join(lines).split(), float)


def _check_branches(children: Floats, splits: Ints) -> None:
    """A child is a later split, or leaf ~child. Every split but the root, and every leaf, has one parent."""
    own, count = ranges(np.zeros_like(splits), splits), np.repeat(splits, splits)
    _require(np.where(children < 0, -children <= count + 1, (children > own) & (children < count)).all())
    slots = np.repeat(starts_of(2 * splits + 1)[:-1], splits) + count + 1 + children
    _require((np.bincount(slots.astype(int).ravel()) <= 1).all())


def _check_category_sets(trees: list[re.Match[str]], splits: Ints, sets: Ints) -> None:
    """A split on a category has the number of a set as its threshold; boundaries cut the sets from a list of words."""
    kinds, thresholds = _numbers(trees, "decision_type", splits), _numbers(trees, "threshold", splits)
    is_valid_set = (thresholds >= 0) & (thresholds < np.repeat(sets, splits))
    _require(((kinds < 12) & (is_valid_set | (kinds % 2 == 0))).all())
    trees, counts = [tree for tree, count in zip(trees, sets, strict=True) if count], sets[sets > 0] + 1
    boundaries = _numbers(trees, "cat_boundaries", counts)
    words = boundaries[starts_of(counts)[1:] - 1].astype(int)
    _require(((boundaries >= 0) & (boundaries <= np.repeat(words, counts))).all())
    _numbers(trees, "cat_threshold", words)


def _require(holds: bool | np.bool_) -> None:
    if not holds:
        raise ValueError("its trees don't hold together")
