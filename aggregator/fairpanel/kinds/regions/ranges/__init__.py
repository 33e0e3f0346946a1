"""Regions on one axis: spans of text, and ranges of time.

People split, join and trim such regions, so whole ones match poorly. After `alignment` of ends that
lie near each other, overlapping regions are sorted into `strands` and cut into `pieces` at every
end. The panel votes on each piece, and those that it marks are joined into `runs`.
"""

from fairpanel.kinds.regions.ranges.taxonomy import HtmlTaxonomy, TextTaxonomy
from fairpanel.kinds.regions.ranges.text import HtmlSpans, ParagraphSpans, TextSpans
from fairpanel.kinds.regions.ranges.times import AudioRanges, FrameRanges, SeriesRanges

# Without a config, the first that recognises a `Labels` result takes it.
RANGES = (
    SeriesRanges, AudioRanges, FrameRanges, HtmlSpans, ParagraphSpans, TextSpans,
    HtmlTaxonomy, TextTaxonomy,
)  # fmt: skip

__all__ = ["RANGES", "TextSpans"]
