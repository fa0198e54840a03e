"""The few kinds of panel that the dashboards are built from. Queries are given as {legend: PromQL}."""

from collections.abc import Mapping, Sequence
from itertools import count
from string import ascii_uppercase
from typing import TypeVar

from grafana_foundation_sdk.builders import bargauge, prometheus, stat, timeseries
from grafana_foundation_sdk.builders import common as options
from grafana_foundation_sdk.builders import dashboard as builders
from grafana_foundation_sdk.models import common
from grafana_foundation_sdk.models import dashboard as models

Panel = stat.Panel | timeseries.Panel | bargauge.Panel
AnyPanel = TypeVar("AnyPanel", stat.Panel, timeseries.Panel, bargauge.Panel)

_DATASOURCE = common.DataSourceRef(type_val="prometheus", uid="${datasource}")
_TAG = "lurewatch"


def dashboard(audience: str, since: str, rows: Mapping[str, Sequence[Panel]]) -> models.Dashboard:
    """The widths of the panels on each line must add up to 24."""
    siblings = builders.DashboardLink("lurewatch").type(models.DashboardLinkType.DASHBOARDS).tags([_TAG])
    board = (
        builders.Dashboard(f"lurewatch for {audience}")
        .uid(f"lurewatch-{audience}")
        .tags([_TAG])
        .time(f"now-{since}", "now")
        .refresh("30s")
        .tooltip(models.DashboardCursorSync.CROSSHAIR)
        .link(siblings.keep_time(True))
        .with_variable(builders.DatasourceVariable("datasource").label("Prometheus").type("prometheus"))
    )
    ids = count(1)
    for title, panels in rows.items():
        board.with_row(builders.Row(title).id(next(ids)))
        for panel in panels:
            board.with_panel(panel.id(next(ids)))
    return board.build()


def figure(
    title: str,
    meaning: str,
    query: str,
    unit: str = "short",
    *,
    warn_from: float | None = None,
    unknown: str = "not yet known",
) -> stat.Panel:
    not_a_number = models.DashboardSpecialValueMapOptions(
        models.SpecialValueMatch.NULL_AND_NAN, models.ValueMappingResult(unknown, "text")
    )
    return (
        _described(stat.Panel(), title, meaning, {title: query}, unit, instant=True)
        .span(4)
        .height(4)
        .graph_mode(common.BigValueGraphMode.NONE)
        .reduce_options(options.ReduceDataOptions().calcs(["last"]))
        .thresholds(_colours("text", warn_from))
        .mappings([models.SpecialValueMap(not_a_number)])
    )


def state(title: str, meaning: str, query: str, words: Mapping[int, tuple[str, str]]) -> stat.Panel:
    """`words` gives the text and colour for each value."""
    results = {str(value): models.ValueMappingResult(*shown) for value, shown in words.items()}
    return figure(title, meaning, query).mappings([models.ValueMap(results)])


def simulation_mark() -> stat.Panel:
    return state(
        "Data",
        "Figures from a simulated stream say nothing about a real network.",
        "max(lurewatch_simulated)",
        {0: ("Real", "green"), 1: ("SIMULATED", "orange")},
    ).color_mode(common.BigValueColorMode.BACKGROUND)


def graph(title: str, meaning: str, queries: Mapping[str, str], unit: str = "short") -> timeseries.Panel:
    legend = (
        options.VizLegendOptions()
        .show_legend(True)
        .display_mode(common.LegendDisplayMode.LIST)
        .placement(common.LegendPlacement.BOTTOM)
    )
    return (
        _described(timeseries.Panel(), title, meaning, queries, unit, instant=False)
        .span(8)
        .height(8)
        .axis_soft_min(0)
        .fill_opacity(8)
        .legend(legend)
        .tooltip(options.VizTooltipOptions().mode(common.TooltipDisplayMode.MULTI))
    )


def bands(title: str, meaning: str, metric: str) -> bargauge.Panel:
    # Unaggregated, the series come back in the order of their labels.
    return (
        _described(bargauge.Panel(), title, meaning, {"{{band}}": metric}, "short", instant=True)
        .span(8)
        .height(8)
        .min(0)
        .orientation(common.VizOrientation.VERTICAL)
        .display_mode(common.BarGaugeDisplayMode.BASIC)
        .reduce_options(options.ReduceDataOptions().calcs(["last"]))
        .thresholds(_colours("blue"))
    )


def _described(
    panel: AnyPanel, title: str, meaning: str, queries: Mapping[str, str], unit: str, *, instant: bool
) -> AnyPanel:
    for name, (legend, query) in zip(ascii_uppercase, queries.items(), strict=False):
        target = prometheus.Dataquery().ref_id(name).expr(query).legend_format(legend)
        panel.with_target(target.instant() if instant else target.range())
    return panel.title(title).description(meaning).datasource(_DATASOURCE).unit(unit)


def _colours(usual: str, warn_from: float | None = None) -> builders.ThresholdsConfig:
    steps = [models.Threshold(None, usual)]
    if warn_from is not None:
        steps.append(models.Threshold(warn_from, "orange"))
    return builders.ThresholdsConfig().mode(models.ThresholdsMode.ABSOLUTE).steps(steps)
