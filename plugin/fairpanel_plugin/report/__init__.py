"""The report: `content` computes its figures, `page` renders them, `publish` delivers them.

There are two editions. The private one is for the manager's page. The public one is computed
apart, from merged groups, so no template can show a figure that it should have withheld.
"""
