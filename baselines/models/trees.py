"""Extremely randomised trees, kept as plain arrays, since scikit-learn saves only by pickling."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.tree import ExtraTreeClassifier

TREES, FEATURES_PER_SPLIT, DEPTH = 65, 64, 15  # From Table 1 of QUT's paper.


class Forest(NamedTuple):
    """The nodes of all the trees, end to end. A leaf is its own child, and has class shares."""

    roots: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    children: np.ndarray
    shares: np.ndarray  # These three are a sparse matrix of nodes by classes.
    share_classes: np.ndarray
    share_starts: np.ndarray

    def probabilities(self, features: np.ndarray, classes: int) -> np.ndarray:
        nodes = np.tile(self.roots, (len(features), 1))
        for _ in range(DEPTH):
            values = np.take_along_axis(features, self.feature[nodes], 1)
            goes_right = values > self.threshold[nodes]
            nodes = self.children[nodes, goes_right.astype(int)]
        shares = (self.shares, self.share_classes, self.share_starts)
        leaves = sparse.csr_array(shares, (len(self.feature), classes))
        total: Any = sum(leaves[tree] for tree in nodes.T)
        return np.asarray(total.toarray() / len(self.roots))


def grow_tree(features: np.ndarray, labels: np.ndarray, seed: int) -> ExtraTreeClassifier:
    tree = ExtraTreeClassifier(
        criterion="entropy",
        max_depth=DEPTH,
        max_features=min(FEATURES_PER_SPLIT, features.shape[1]),
        random_state=seed,
    )
    return tree.fit(features, labels)


def grow_forest(features: np.ndarray, labels: np.ndarray, seed: int, threads: int) -> Forest:
    """Grows trees singly, since a whole forest's dense leaves take gigabytes with 500 classes."""

    def grow(number: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, sparse.csr_array]:
        fitted = grow_tree(features, labels, seed * TREES + number)
        tree, is_leaf = fitted.tree_, fitted.tree_.children_left < 0
        children = np.stack([tree.children_left, tree.children_right], 1)
        children[is_leaf] = np.flatnonzero(is_leaf)[:, None]
        shares = np.zeros((tree.node_count, labels.max() + 1), np.float32)
        shares[:, fitted.classes_] = tree.value[:, 0] * is_leaf[:, None]
        return tree.feature.clip(0), tree.threshold.copy(), children, sparse.csr_array(shares)

    with warnings.catch_warnings(), ThreadPoolExecutor(threads) as pool:
        warnings.filterwarnings("ignore", "The number of unique classes")  # Each tree would warn.
        feature, threshold, children, shares = zip(*pool.map(grow, range(TREES)), strict=True)
    roots = np.cumsum([0, *map(len, feature[:-1])])
    leaves = sparse.vstack(shares, format="csr")
    return Forest(
        roots,
        np.concatenate(feature),
        np.concatenate(threshold),
        np.concatenate([nodes + root for nodes, root in zip(children, roots, strict=True)]),
        leaves.data,
        leaves.indices,
        leaves.indptr,
    )
