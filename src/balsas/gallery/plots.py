"""The speaker tree, with its root on the left."""

from pathlib import Path

from matplotlib.collections import LineCollection

from balsas.core.branch import Branch
from balsas.formats.figures import check_picture, drawing

_MOST_ROWS = 400  # a larger tree shows its upper levels
_LABEL_CHARACTERS = 40


def plot_tree(path: Path, tree: Branch[str]) -> None:
    check_picture(path)
    depth = next(d for d in range(tree.depth, 0, -1) if _rows(tree, d) <= _MOST_ROWS or d == 1)
    labels: list[tuple[int, str]] = []
    lines: list[list[tuple[float, float]]] = []

    def place(node: Branch[str] | str, level: int) -> float:
        """Lay out a node and its subtree, and return its vertical position."""
        if isinstance(node, str) or level == depth:
            text = node if isinstance(node, str) else f"[{len(node.leaves())} speakers]"
            labels.append((level, text[:_LABEL_CHARACTERS]))
            return len(labels) - 1
        rows = [place(child, level + 1) for child in node.children]
        lines.append([(level, rows[0]), (level, rows[-1])])
        lines.extend([(level, row), (level + 1, row)] for row in rows)
        return (rows[0] + rows[-1]) / 2

    place(tree, 0)
    with drawing(path, 8.3, 0.8 + 0.15 * len(labels)) as figure:
        axes = figure.subplots()
        axes.add_collection(LineCollection(lines, colors="black", linewidths=0.7))
        for row, (level, text) in enumerate(labels):
            axes.text(level + 0.01 * depth, row, text, va="center", size=8, in_layout=False)
        axes.set(xlim=(-0.02 * depth, 1.5 * depth), ylim=(len(labels), -1))
        axes.set_title(f"{len(tree.leaves())} speakers, depth {tree.depth}", loc="left")
        axes.axis("off")


def _rows(node: Branch[str] | str, depth: int) -> int:
    if isinstance(node, str) or not depth:
        return 1
    return sum(_rows(child, depth - 1) for child in node.children)
