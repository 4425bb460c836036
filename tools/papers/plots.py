"""The two pictures of docs/papers.md."""

import published
from ensembles import METHODS, Trials, by_parts
from matplotlib.figure import Figure
from transforms import GROWTHS, Costs, percent_saved

_DPI = 80


def accuracy(trials: Trials) -> Figure:
    """Each method's accuracy by tenths of each stream, like the paper's figure 3."""
    figure = Figure((4 * len(trials), 3.6), _DPI, layout="constrained")
    panels = figure.subplots(1, len(trials), squeeze=False)[0]
    for axes, (stream, runs) in zip(panels, trials.items(), strict=True):
        for method, marker in zip(METHODS, "os^xv", strict=True):
            axes.plot(range(1, 11), by_parts(runs[method]), marker=marker, fillstyle="none", label=method)
        axes.set(title=stream, xlabel="Tenth of the stream", xticks=range(1, 11))
    panels[0].set_ylabel("Accuracy, %")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=len(METHODS), frameon=False)
    return figure


def memoft(costs: Costs) -> Figure:
    """The time that lazy memoFT saves on RBF by order and inputs, and each tree's times by its size."""
    figure = Figure((12, 3.6), _DPI, layout="constrained")
    *by_order, by_size = figure.subplots(1, len(GROWTHS) + 1)
    for axes, growth in zip(by_order, GROWTHS, strict=True):
        for colour, stream in enumerate(published.EVALUATIONS):
            saved = [percent_saved(costs[growth, stream, order]) for order in published.ORDERS]
            axes.plot(published.ORDERS, saved, f"C{colour}o-", label=stream)
            axes.plot(published.ORDERS, published.PERCENT_SAVED[stream], f"C{colour}:", label=f"{stream}, published")
        axes.set(title=f"Grown with {growth}", xlabel="Order", xticks=published.ORDERS, ylabel="Time saved, %")
        axes.set_ylim(top=100)
    figure.legend(*by_order[0].get_legend_handles_labels(), loc="outside lower left", ncols=6, frameon=False)

    trees = [cost for (_, _, order), each in costs.items() if order == 5 for cost in each]
    attributes = [cost.attributes for cost in trees]
    by_size.plot(attributes, [cost.schema for cost in trees], "C3x", label="Schema method")
    by_size.plot(attributes, [cost.lazy for cost in trees], "C4.", label="Lazy memoFT")
    by_size.set(title="Every tree, at order 5", xlabel="Attributes in the tree", ylabel="Milliseconds", yscale="log")
    by_size.legend(loc="lower right")
    return figure
